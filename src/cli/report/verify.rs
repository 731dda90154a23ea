//! The outcome of a verification, as text and as JSON.

use serde_json::{Value, json};

use super::checks::{proof_rows, smoke};
use super::{Show, Style, library, lines, output, row};
use crate::ops::verify::{Proven, Report};
use crate::sys::{Ending, Status, words};
use crate::verify::command::{self, Jit};
use crate::verify::{Lacking, Proof};

pub(super) const TOO_LONG: &str =
    "FAILED: the program did not end.\nhint: if it only needs longer, raise --timeout";
pub(super) const NO_GPU_USE: &str =
    "FAILED: the program never used the GPU, so this proves nothing.";

const PASSED: &str = "Passed: the program opened the GPU, and the driver compiled nothing.";
const CUFFT: &str = "No file was seen to be the cause. cuFFT is loaded, and it has the driver compile code for some \
    transforms, which no rebuild changes.\nhint: `gpusetup warm -- COMMAND` has that done ahead of time";

impl Show for Report<'_> {
    fn json(&self) -> Value {
        match self {
            Self::Smoke(_, proven) => json!(proven),
            Self::Python(Proven { run, proof }) => {
                let libraries: Vec<_> = run.iter().map(|(_, run)| run).collect();
                json!({ "passed": self.status() == Status::FINE, "proof": proof, "libraries": libraries })
            }
            Self::Program(Proven { run, proof }) => command_json(run, proof),
        }
    }

    fn text(&self, _: Style) -> Vec<String> {
        match self {
            Self::Smoke(dir, proven) => {
                [format!("Verifying {}", dir.display())].into_iter().chain(smoke(proven)).collect()
            }
            Self::Python(Proven { run, proof }) => {
                run.iter().flat_map(|(each, run)| library::text(each, run, proof)).collect()
            }
            Self::Program(Proven { run, proof }) => {
                vec![command_table(run, proof), command_verdict(run, proof)]
            }
        }
    }

    fn status(&self) -> Status {
        Report::status(self)
    }
}

pub(super) fn overridden(variable: &str) -> String {
    format!(
        "Not proved: the command changes {variable}, so what the driver compiles cannot be seen.\n\
         hint: set that variable for gpusetup instead, and let the command pass its variables on"
    )
}

/// `None` for a program that was stopped at its time limit.
pub(super) fn exit_code(ending: Ending) -> Option<u8> {
    match ending {
        Ending::Exited(status) => Some(Status::of_child(status).code()),
        Ending::TimedOut(_) => None,
    }
}

pub(super) fn lacking_text(Lacking { path, reason, bake, .. }: &Lacking) -> String {
    let fix = bake.as_ref().map(|command| {
        format!("\nhint: add native code to it:\n    {}", output::printable(command))
    });
    output::printable(&format!("In {path}, {reason}.")) + &fix.unwrap_or_default()
}

fn command_json(report: &command::Report, proof: &Proof) -> Value {
    let status = exit_code(report.ending);
    let compiled = report.compiled.iter().map(|(owner, kernels)| (owner.id(), *kernels));
    json!({
        "passed": report.passed(),
        "proof": proof,
        "status": status,
        "timed_out": status.is_none(),
        "used_gpu": report.used_gpu,
        "driver_jit": report.driver_jit,
        "compiled_kernels": compiled.collect::<Value>(),
        "lacking": report.lacking,
    })
}

fn command_table(report: &command::Report, proof: &Proof) -> String {
    let used_gpu = match report.used_gpu {
        Some(true) => "yes",
        Some(false) => "no",
        None => "unknown: this machine does not show which processes have the GPU open",
    };
    let driver_jit = match report.driver_jit {
        Jit::None => "none",
        Jit::Refused => "needed, and refused",
        Jit::Optional => "refused, and done without; the requests look like cuFFT's own",
        Jit::Compiled => "needed, and done",
        Jit::Unknown => "unknown: none was seen, but the run is no proof",
    };
    let kernels = |count: Option<usize>| match count {
        None => "unknown: its cache is turned off".to_owned(),
        Some(0) => "none".to_owned(),
        Some(count) => format!("{}, now in its cache", words::count(count, "kernel")),
    };
    let mut rows = proof_rows(proof);
    rows.extend([
        row("Program", report.ending.to_string()),
        row("Opened the GPU", used_gpu),
        row("Driver JIT", driver_jit),
    ]);
    rows.extend(
        report
            .compiled
            .iter()
            .map(|(owner, count)| row(&format!("{owner} compiled"), kernels(*count))),
    );
    output::table(&rows)
}

fn command_verdict(report: &command::Report, proof: &Proof) -> String {
    let sm = proof.gpu.sm;
    let mut causes: Vec<_> = report.lacking.iter().map(lacking_text).collect();
    causes.extend(report.cached_ptx.map(|owner| {
        format!("hint: {owner}'s cache holds PTX; `gpusetup warm -- COMMAND` makes that native")
    }));
    let is_cufft = report.has_cufft && causes.is_empty() && report.driver_jit != Jit::Unknown;
    causes.extend(is_cufft.then(|| CUFFT.to_owned()));
    // A known cure takes the place of the general advice.
    let is_cured = !causes.is_empty() && report.lacking.iter().all(|file| file.bake.is_some());
    let failed = |headline: &str, condition: &str| {
        let find = if report.lacking.is_empty() {
            "find the file with `gpusetup inspect`, and "
        } else {
            ""
        };
        let rebuild = format!(
            "hint: {condition}{find}rebuild it with `gpusetup build --arch {sm} -- COMMAND`"
        );
        let said = [format!("FAILED: {headline}.")].into_iter().chain(causes.clone());
        lines(said.chain((!is_cured).then_some(rebuild)))
    };
    let compiling = report.compiled.iter().filter(|(_, kernels)| *kernels > Some(0));
    let compiling: Vec<_> = compiling.map(|(owner, _)| owner.to_string()).collect();
    match (report.driver_jit, report.ending, report.used_gpu) {
        (Jit::Compiled | Jit::Refused, ..) => failed("the program has the driver compile code", ""),
        (_, Ending::TimedOut(_), _) => [vec![TOO_LONG.to_owned()], causes].concat().join("\n"),
        _ if report.has_unusable_code() => {
            failed(&format!("the program has kernels that cannot run on {sm}"), "")
        }
        (_, ending, _) if !ending.succeeded() => failed(
            "the program failed",
            "if it speaks of JIT, \"no kernel image\", or error 209 or 223, ",
        ),
        (Jit::Unknown, ..) => overridden(report.overridden.unwrap_or_default()),
        (.., Some(false)) => NO_GPU_USE.to_owned(),
        (.., None) => String::from(
            "Not proved: the driver compiled nothing, but the program may not have opened the GPU.",
        ),
        (Jit::Optional, ..) => String::from(
            "warning: with JIT allowed it has the driver compile code, most likely for cuFFT\n\
             Passed: the program opened the GPU, and works with JIT off.",
        ),
        _ if !compiling.is_empty() => format!(
            "warning: {} compiled kernels of its own, as it does once for each new operation\n{PASSED}",
            compiling.join(" or ")
        ),
        _ => PASSED.to_owned(),
    }
}
