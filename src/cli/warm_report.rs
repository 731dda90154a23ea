//! The outcome of warming a program, as text and as JSON.

use std::path::PathBuf;

use gpusetup_toolchain::Host;
use serde_json::{Value, json};

use super::output;
use super::verify_report::{self, row, time};
use crate::sys::failure::Status;
use crate::sys::process::Ending;
use crate::sys::words::count;
use crate::verify::caches::{Cache, Owner};
use crate::verify::warm::Run;
use crate::verify::warm::cupy::Counts;
use crate::verify::warm::verdict::{Recurring, Verdict};
use crate::verify::{Lacking, Proof, blame};

fn stale_with(owner: Owner) -> &'static str {
    match owner {
        Owner::Cupy => "another GPU, another CuPy or CUDA, or either of them at another path",
        Owner::Pycuda => "another GPU or nvcc, or changed sources or options",
        Owner::Driver => {
            "another GPU or driver; it also drops old entries when it outgrows CUDA_CACHE_MAXSIZE"
        }
    }
}

pub(super) struct Report<'a> {
    runs: &'a [Run],
    cupy: &'a Counts,
    was_restored: bool,
    proof: &'a Proof,
    /// Each cache that holds something, with the number of its entries.
    caches: Vec<(Owner, PathBuf, usize)>,
    pub verdict: Verdict,
    lacking: Vec<Lacking>,
}

impl<'a> Report<'a> {
    pub(super) fn new(
        runs: &'a [Run],
        cupy: &'a Counts,
        was_restored: bool,
        proof: &'a Proof,
        host: &Host,
    ) -> Self {
        let caches = Owner::ALL.into_iter().filter_map(|owner| {
            let dir = Cache::of(owner, &host.env).dir?;
            let entries = owner.entries(&dir).len();
            (entries > 0).then_some((owner, dir, entries))
        });
        let lacking = runs
            .first()
            .map(|first| blame(&first.watch, &first.traces, first.ending, proof, &host.profiles));
        let lacking = lacking.unwrap_or_default();
        let verdict = Verdict::of(runs, cupy, &lacking, proof);
        Self { runs, cupy, was_restored, proof, caches: caches.collect(), verdict, lacking }
    }

    pub(super) fn json(&self) -> Value {
        let run = |run: &Run| {
            let [cupy, pycuda, driver] = Owner::ALL.map(|owner| run.compiled(owner));
            json!({
                "jit_allowed": true,
                "status": verify_report::exit_code(run.ending),
                "seconds": run.time.as_secs_f64(),
                "used_gpu": run.watch.used_gpu(self.proof),
                "compiled": { "cupy": cupy, "pycuda": pycuda, "driver": driver },
            })
        };
        let cache = |(owner, dir, entries): &(Owner, PathBuf, usize)| {
            json!({
                "of": owner,
                "path": dir.to_string_lossy(),
                "variable": owner.variables().0,
                "entries": entries,
                "stale_with": stale_with(*owner),
            })
        };
        let fields = json!({
            "passed": self.verdict.status == Status::FINE,
            "runs": self.runs.iter().map(run).collect::<Value>(),
            "cupy_ptx": self.cupy,
            "still_compiles": self.verdict.recurring,
            "lacking": self.lacking,
            "caches": self.caches.iter().map(cache).collect::<Value>(),
        });
        verify_report::with_proof(fields, self.proof)
    }

    pub(super) fn text(&self) -> String {
        let labels = ["First run", "Second run"];
        let mut rows: Vec<_> =
            labels.iter().zip(self.runs).map(|(label, run)| row(label, summary(run))).collect();
        let Counts { assembled, for_other_gpus, of_unknown_form, rejected } = self.cupy;
        let entries = [
            (*assembled, format!("assembled for {}", self.proof.gpu.sm)),
            (rejected.len(), "rejected by ptxas".to_owned()),
            (*for_other_gpus, "for other GPUs left alone".to_owned()),
            (*of_unknown_form, "of an unknown form left alone".to_owned()),
        ];
        let entries = entries.iter().filter(|(number, _)| *number > 0);
        let entries: Vec<_> =
            entries.map(|(number, fate)| format!("{} {fate}", count(*number, "kernel"))).collect();
        if !entries.is_empty() {
            rows.insert(1, row("CuPy's PTX", entries.join("; ")));
        }
        let mut parts = vec![output::table(&rows), self.places(), self.conclusion()];
        parts.retain(|part| !part.is_empty());
        parts.join("\n\n")
    }

    fn places(&self) -> String {
        let lines = self.caches.iter().map(|(owner, dir, _)| {
            let (name, stale, variable) = (owner.name(), stale_with(*owner), owner.variables().0);
            let place = output::printable(&dir.to_string_lossy());
            format!("  {name}: {place} ({variable} moves it)\n    stale with {stale}")
        });
        let heading = "To keep the caches, as in an image, copy these folders:".to_owned();
        let is_worth_it = !self.caches.is_empty()
            && self.runs.last().is_some_and(|last| last.failure().is_none());
        if is_worth_it {
            [heading].into_iter().chain(lines).collect::<Vec<_>>().join("\n")
        } else {
            String::new()
        }
    }

    fn conclusion(&self) -> String {
        let headline = match (self.runs, self.verdict.used_gpu) {
            ([.., Run { ending: Ending::TimedOut(_), .. }], _) => Some(verify_report::TOO_LONG),
            ([only], _) if only.failure().is_some() => Some("FAILED: the program failed."),
            ([.., last], _) if last.failure().is_some() => {
                Some("FAILED: the program passed only the first time.")
            }
            (_, Some(false)) => Some(verify_report::NO_GPU_USE),
            (_, None) => Some(
                "Not proved: nothing was compiled, but the program may not have opened the GPU.",
            ),
            _ if self.lacking.iter().any(Lacking::is_unusable) => {
                Some("FAILED: the program has kernels that cannot run on this GPU.")
            }
            _ if self.verdict.status != Status::FINE => None,
            ([_], _) => Some(
                "Warm: the caches hold what CuPy, PyCUDA and the driver compiled. To see what a second run compiles, add --twice.",
            ),
            _ => self
                .verdict
                .recurring
                .is_empty()
                .then_some("Warm: the second run compiled nothing."),
        };
        let restored = self
            .was_restored
            .then_some("note: the new code is unproved, so CuPy's cache has its PTX back");
        let mut lines: Vec<_> = headline.into_iter().chain(restored).map(str::to_owned).collect();
        lines.extend(self.verdict.recurring.iter().map(
            |Recurring { is_error, message, .. }| {
                format!("{}: in every run, {message}", if *is_error { "FAILED" } else { "warning" })
            },
        ));
        lines.extend(self.verdict.overridden.map(verify_report::overridden));
        lines.extend(self.lacking.iter().map(verify_report::lacking_text));
        lines.join("\n")
    }
}

fn summary(run: &Run) -> String {
    let compiled = Owner::ALL.into_iter().filter_map(|owner| {
        let noun = if owner == Owner::Driver { "module" } else { "kernel" };
        let number = run.compiled(owner).filter(|number| *number > 0)?;
        Some(format!("; {} compiled {}", owner.name(), count(number, noun)))
    });
    let failed = run.failure().map(|_| format!("; it {}", run.ending));
    [time(run.time.as_secs_f64())].into_iter().chain(failed).chain(compiled).collect()
}
