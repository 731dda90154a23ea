//! It works, but is it slower than it need be?

use super::Exam;
use crate::doctor::Severity::{Error, Note, Warning};
use crate::doctor::{Live, Power};
use crate::sys::quote;
use crate::sys::words::size;
use crate::verify::caches::driver::{LARGEST, usual_limit};

pub(super) fn check(exam: &mut Exam) {
    let system = &exam.seen.system;
    if exam.machine.is_jetson() {
        if let Some(power) = exam.need("power mode", &system.power) {
            power_mode(exam, power);
        }
        if let Some((least, most)) =
            exam.need("clocks", &system.clock).filter(|(least, most)| least < most)
        {
            let message = "The GPU's clock is not pinned, so short jobs run before it has sped up.";
            let evidence =
                format!("it moves between {} and {} MHz", least / 1_000_000, most / 1_000_000);
            exam.report(("slow.clocks", Note), message, evidence, &[]);
        }
    }
    if exam.has_gpu()
        && let Some(live) = exam.need("driver cache", &exam.seen.live)
    {
        jit_cache(exam, live);
    }
}

/// Mode numbers mean nothing across boards, so the name decides: `MAXN_SUPER`, `MAXN`, `MODE_15W`.
fn rank(name: &str) -> Option<u32> {
    let watts = || name.split('_').find_map(|word| word.strip_suffix('W')?.parse().ok());
    name.contains("MAXN")
        .then(|| 1000 + u32::from(name.contains("SUPER")))
        .or_else(watts)
        .or(name.contains("MAX").then_some(0))
}

fn power_mode(exam: &mut Exam, power: &Power) {
    let current = power.modes.get(&power.current).and_then(|name| Some((rank(name)?, name)));
    let best =
        power.modes.iter().filter_map(|(number, name)| Some((rank(name)?, number, name))).max();
    match (current, best) {
        (Some((rank, name)), Some((best_rank, number, best))) if rank < best_rank => {
            let evidence = format!(
                "nvpmodel's mode is {} ({name}), and the fastest is {number} ({best})",
                power.current
            );
            exam.report(
                ("slow.power-mode", Warning),
                "The board is in a reduced power mode.",
                evidence,
                &[("mode", number.to_string())],
            );
        }
        (None, _) => exam
            .skip("power mode", format!("mode {} has no name that shows its power", power.current)),
        _ => {}
    }
}

fn jit_cache(exam: &mut Exam, live: &Live) {
    let is_on = |name| live.env.get(name).is_some_and(|value| value == "1");
    let named_limit = live.env.get("CUDA_CACHE_MAXSIZE").and_then(|value| value.parse().ok());
    let limit = named_limit.unwrap_or(usual_limit(exam.machine.is_jetson()));
    let enlarge = format!("export CUDA_CACHE_MAXSIZE={LARGEST}");
    let (fault, evidence, command) = match &live.jit_cache {
        _ if is_on("CUDA_FORCE_PTX_JIT") => {
            let message = "The driver is told to ignore native code and compile PTX instead.";
            let fix = [("command", "unset CUDA_FORCE_PTX_JIT".to_owned())];
            return exam.report(("slow.jit-cache", Error), message, "CUDA_FORCE_PTX_JIT=1", &fix);
        }
        _ if is_on("CUDA_CACHE_DISABLE") => {
            ("is off", "CUDA_CACHE_DISABLE=1".to_owned(), "unset CUDA_CACHE_DISABLE".to_owned())
        }
        None => (
            "has no folder",
            "neither HOME nor CUDA_CACHE_PATH is set".to_owned(),
            "export CUDA_CACHE_PATH=\"/var/tmp/cuda-cache-$(id -u)\"".to_owned(),
        ),
        Some(cache) if !cache.is_writable => {
            let dir = quote(&cache.dir);
            (
                "cannot be written",
                format!("no write access to {dir}"),
                format!("sudo mkdir -p {dir} && sudo chown -R \"$(id -u)\" {dir}"),
            )
        }
        _ if limit < usual_limit(true) => {
            ("is too small", format!("CUDA_CACHE_MAXSIZE is {}", size(limit)), enlarge)
        }
        Some(cache) if limit < LARGEST && cache.bytes > limit / 10 * 9 => (
            "is full",
            format!("{} holds {} of {}", cache.dir.display(), size(cache.bytes), size(limit)),
            enlarge,
        ),
        Some(_) => return,
    };
    let message = format!(
        "The driver's cache {fault}, so whatever it JIT-compiles may be compiled again at every start."
    );
    exam.report(("slow.jit-cache", Warning), message, evidence, &[("command", command)]);
}
