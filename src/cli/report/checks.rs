//! A run of checks on the GPU as text: the proof, each check's times, and what failed.

use super::{lines, output, row};
use crate::ops::verify::Proven;
use crate::sys::Answer;
use crate::verify::records::{Check, Results};
use crate::verify::{Method, Proof, smoke};

const ON_SPEED: &str = "\
First: the first call, with loading its kernels and copying its result back. Steady: a later call
whose data stays on the GPU. CPU: the same work on one core. A GPU is slower than NumPy on small
arrays, where starting a kernel costs more than the work, and when each step copies its data.";

pub(super) fn time(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{:.1} us", seconds * 1e6),
        ..1.0 => format!("{:.1} ms", seconds * 1e3),
        _ => format!("{seconds:.1} s"),
    }
}

pub(super) fn proof_rows(proof: &Proof) -> Vec<[String; 2]> {
    let driver = proof.driver.map(|cuda| format!(", driver for CUDA {cuda}")).unwrap_or_default();
    let method = match proof.method {
        Method::JitOff => "JIT and the driver's cache are off; the driver refused a test module",
        Method::WatchedCache => {
            "the driver gets an empty cache, which is watched; compiling a test module did show in it"
        }
    };
    vec![row("GPU", format!("{} ({}){driver}", proof.gpu.name, proof.gpu.sm)), row("Proof", method)]
}

/// Why nothing ran on a machine whose driver gave this answer.
pub(super) fn why_not_run(answer: &Answer) -> String {
    match (&answer.gpu, &answer.error) {
        (Some(gpu), _) => format!("the GPU here, {}, is {}", gpu.name, gpu.sm),
        (None, Some(error)) if answer.has_driver => error.clone(),
        (None, _) => "this machine has no CUDA driver".to_owned(),
    }
}

pub(super) fn smoke(
    Proven { run: smoke::Report { results, unrecorded }, proof }: &Proven<smoke::Report>,
) -> [String; 3] {
    let mut top = proof_rows(proof);
    if let Some((context, first)) =
        results.context_seconds.zip(results.checks.first().and_then(|check| check.times))
    {
        let total = context + first.first_seconds;
        let (ratio, total, context) = (total / context, time(total), time(context));
        top.push(row("Start", format!("first result after {total}, {ratio:.2} times the {context} that a bare context takes")));
    }
    let mut verdict = failures(results);
    if results.passed {
        let count = results.checks.len();
        verdict.push(format!("{ON_SPEED}\n\nPassed: all {count} results match the CPU's, and nothing was JIT-compiled."));
    }
    verdict.extend(unrecorded.iter().map(|why| format!("note: {}: {why}", smoke::UNRECORDED)));
    [output::table(&top), checks_table(results, "CPU"), lines(verdict)]
}

/// `peer` is what the GPU is timed against.
pub(super) fn checks_table(results: &Results, peer: &str) -> String {
    let heading =
        ["", "Check", "First", "Steady", peer, &format!("GPU against {peer}")].map(str::to_owned);
    let rows: Vec<_> =
        [heading.to_vec()].into_iter().chain(results.checks.iter().map(check_row)).collect();
    output::table(&rows)
}

pub(super) fn failures(results: &Results) -> Vec<String> {
    let failed = results
        .checks
        .iter()
        .filter_map(|check| Some(format!("{}: {}", check.name, check.error.as_ref()?)));
    failed.chain(results.problems.clone()).map(|problem| format!("FAILED: {problem}")).collect()
}

fn check_row(check: &Check) -> Vec<String> {
    let mut row = vec![if check.passed { "ok" } else { "FAILED" }.to_owned(), check.name.clone()];
    if let Some(times) = check.times {
        row.extend([times.first_seconds, times.steady_seconds, times.cpu_seconds].map(time));
        let speed = times.cpu_seconds / times.steady_seconds;
        row.push(if speed >= 1.0 {
            format!("{speed:.1} times faster")
        } else {
            format!("{:.1} times slower", 1.0 / speed)
        });
    }
    row
}
