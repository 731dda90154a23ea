//! Do the architectures named in the environment suit this GPU and this nvcc?

use gpusetup_profiles::Sm;

use super::Exam;
use crate::doctor::ARCH_VARIABLES;
use crate::doctor::Severity::Warning;
use crate::sys::quote;

pub(super) fn check(exam: &mut Exam) {
    let Some(sm) = exam.board.sm else { return };
    let Some(live) = exam.need("architectures in the environment", &exam.seen.live) else { return };
    let (mut names, mut evidence) = (Vec::new(), Vec::new());
    for (name, value) in ARCH_VARIABLES.iter().filter_map(|name| live.env.get_key_value(name)) {
        if let Some(fault) = fault(exam, name, value, sm) {
            names.push(*name);
            evidence.push(format!("{name}={} {fault}", quote(value)));
        }
    }
    if !names.is_empty() {
        let message = "The environment will make builds fail, or build for another GPU.";
        exam.report(
            ("arch-flag.stale", Warning),
            message,
            evidence.join("; "),
            &[("variables", names.join(" "))],
        );
    }
}

fn fault(exam: &Exam, name: &str, value: &str, gpu: Sm) -> Option<String> {
    let named = architectures(value, name.starts_with("NVCC_"));
    let toolkit =
        exam.seen.system.toolkit.as_ref().and_then(|toolkit| exam.profiles.toolkit(toolkit.cuda));
    let unknown = toolkit.and_then(|toolkit| {
        Some((named.iter().find(|sm| !toolkit.sms.contains(sm))?, toolkit.cuda))
    });
    // Names such as `native`, `all` and `Ampere` add architectures that we cannot list.
    let has_words = value
        .split([';', ',', ' '])
        .any(|word| word.len() > 2 && word.chars().all(|c| c.is_ascii_alphabetic() || c == '-'));
    if name == "CUDA_COMPUTE_CAP" && value.contains('.') {
        Some("has a dot, which candle refuses".to_owned())
    } else if name == "CUPY_NVCC_GENERATE_CODE" && value == "current" && gpu.major() < 6 {
        Some(format!("gives {gpu} only PTX"))
    } else if let Some((sm, cuda)) = unknown.filter(|_| name != "GPUSETUP_ARCH") {
        Some(format!("names {sm}, which nvcc {cuda} does not know"))
    } else {
        let is_covered = named.is_empty()
            || has_words
            || named.iter().any(|sm| exam.profiles.cubin_runs_on(*sm, gpu));
        (!is_covered).then(|| format!("leaves out this GPU, {gpu}"))
    }
}

/// Every architecture in a value. Among options, a bare number is something else.
fn architectures(value: &str, is_options: bool) -> Vec<Sm> {
    let words = value.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.');
    let words =
        words.filter(|word| !is_options || word.starts_with("sm_") || word.starts_with("compute_"));
    words.filter_map(|word| word.trim_end_matches(['a', 'f']).parse().ok()).collect()
}
