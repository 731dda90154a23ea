//! Is there a GPU, and does its driver give this user a context?

use std::collections::BTreeSet;

use super::Exam;
use crate::doctor::Severity::{Error, Note, Warning};
use crate::doctor::{Finding, Live, explain};
use crate::sys::quote;

pub(super) fn check(exam: &mut Exam) {
    let (machine, live) = (exam.machine, &exam.seen.live);
    let is_jetson = machine.is_jetson()
        || machine.board.as_ref().is_some_and(|board| {
            let name = board.value.to_lowercase();
            ["jetson", "tegra", "nvidia"].iter().any(|word| name.contains(word))
                || !exam.profiles.modules_described_by(&name).is_empty()
        });
    if !is_jetson && !exam.has_gpu() && !live.as_ref().is_ok_and(|live| live.has_driver) {
        let evidence = "no Tegra SoC, no NVIDIA kernel module and no CUDA driver";
        return exam.report(("gpu.none", Note), "No NVIDIA GPU was found.", evidence, &[]);
    }
    if let (None, Some(name)) = (&machine.sm, machine.soc.as_ref().or(machine.gpu.as_ref())) {
        let message = format!("gpusetup does not know the GPU of {}.", name.value);
        exam.report(("gpu.unlisted", Error), message, name.source.to_string(), &[]);
    } else if machine.sm.is_none() && is_jetson {
        unknown_gpu(exam);
    }
    if let Some(library) =
        exam.seen.system.desktop_driver.as_ref().filter(|_| machine.soc.is_some())
    {
        let message = "A desktop driver is installed on this Jetson, and can hide its own.";
        exam.report(
            ("driver-too-old.mismatch", Warning),
            message,
            library.display().to_string(),
            &[],
        );
    }
    match exam.need("GPU access", live) {
        Some(live) if live.has_driver => context(exam, live),
        Some(live) => no_driver(exam, live.gpu_error.as_deref().unwrap_or_default()),
        // Elsewhere the library may lie anywhere, and only the loader knows.
        None if machine.soc.is_some() && machine.driver_library.is_none() => {
            no_driver(exam, "libcuda.so.1 is in none of its usual places");
        }
        None => {}
    }
}

/// A model's name is only text that a vendor chose, so it gives a hint and never the SM.
fn unknown_gpu(exam: &mut Exam) {
    let board = exam.machine.board.as_ref().map(|board| board.value.as_str());
    let likely = board.and_then(|name| exam.profiles.sm_of_board(name));
    let model = board.map(|name| format!("; the model is {name}")).unwrap_or_default();
    exam.report(
        ("gpu.unknown", Error),
        "This is a Jetson, but its GPU cannot be told, so no code was judged.",
        format!("no device tree or driver names its SoC{model}"),
        likely.map(|sm| ("likely_sm", sm.to_string())).as_slice(),
    );
}

fn no_driver(exam: &mut Exam, evidence: &str) {
    if exam.machine.container.is_some() {
        let message = "The machine has a GPU, but this container was started without its driver.";
        exam.report(("container-runtime.no-gpu", Error), message, evidence, &[]);
    } else {
        let message = "The machine has a GPU, but the CUDA driver's library is missing.";
        exam.report(("missing-library.driver", Error), message, evidence, &[]);
    }
}

fn context(exam: &mut Exam, live: &Live) {
    let Some(error) = &live.gpu_error else { return };
    if !live.denied.is_empty() {
        let files =
            live.denied.iter().map(|(path, group)| format!("{} (group {group})", path.display()));
        let evidence = format!("no access to {}; {error}", files.collect::<Vec<_>>().join(", "));
        // Nobody should be told to join root's group.
        let groups: BTreeSet<_> = live
            .denied
            .iter()
            .map(|(_, group)| group.as_str())
            .filter(|group| *group != "root")
            .collect();
        let groups = (!groups.is_empty())
            .then(|| ("groups", quote(groups.into_iter().collect::<Vec<_>>().join(","))));
        let message = "This user may not open the GPU's device files.";
        return exam.report(
            ("device-permission.denied", Error),
            message,
            evidence,
            groups.as_slice(),
        );
    }
    // A PC may have the driver's library and no GPU.
    let severity = if exam.has_gpu() { Error } else { Warning };
    let hiding = live.env.get("CUDA_VISIBLE_DEVICES").filter(|value| !value.starts_with('0'));
    if let Some(value) = hiding.filter(|_| error.ends_with("(100)")) {
        let evidence = format!("CUDA_VISIBLE_DEVICES={}; {error}", quote(value));
        return exam.report(
            ("gpu.hidden", severity),
            "The environment hides the GPU from CUDA.",
            evidence,
            &[],
        );
    }
    let explained = explain(error.as_bytes(), &exam.board, exam.profiles).unwrap_or_default();
    match explained.into_iter().next() {
        Some(finding) => {
            exam.diagnosis.findings.push(Finding { severity, evidence: error.clone(), ..finding });
        }
        None => exam.report(
            ("gpu.unavailable", severity),
            "No context can be made on the GPU.",
            error,
            &[],
        ),
    }
}
