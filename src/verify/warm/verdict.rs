//! What the runs of a program show: whether it is warm, and what it compiles every time.

use gpusetup_machine::Environment;
use serde::Serialize;

use super::Run;
use super::cupy::Counts;
use crate::sys::Status;
use crate::sys::words::count;
use crate::verify::caches::Owner;
use crate::verify::{Lacking, Proof};

/// Something that is compiled in every run.
#[derive(Serialize)]
pub(crate) struct Recurring {
    by: String,
    /// Whether it fails the command.
    pub is_error: bool,
    pub message: String,
}

pub(crate) struct Verdict {
    pub recurring: Vec<Recurring>,
    /// Whether any run opened the GPU or compiled for it; `None` if that cannot be told.
    pub used_gpu: Option<bool>,
    /// A variable of the driver's cache that the command has changed.
    pub overridden: Option<&'static str>,
    pub status: Status,
}

impl Verdict {
    /// `runs` has one run, or two.
    pub(crate) fn of(
        runs: &[Run],
        cupy: &Counts,
        lacking: &[Lacking],
        proof: &Proof,
        env: &Environment,
    ) -> Self {
        let has_compiled = |run: &Run| run.compiled().any(|(_, count)| count > Some(0));
        let used =
            |run: &Run| if has_compiled(run) { Some(true) } else { run.watch.used_gpu(proof) };
        let used_gpu = runs.iter().filter_map(used).max();

        let recurring = match runs.last().filter(|last| last.ending.succeeded()) {
            Some(last) => {
                let is_repeat = runs.len() > 1;
                by_libraries(last, is_repeat, env)
                    .into_iter()
                    .chain(by_driver(last, is_repeat, cupy))
                    .collect()
            }
            None => Vec::new(),
        };
        let has_error = recurring.iter().any(|what: &Recurring| what.is_error)
            || lacking.iter().any(Lacking::is_unusable);
        let overridden = runs.iter().find_map(|run| run.watch.overridden);
        let status = runs.last().and_then(Run::failure).unwrap_or(match used_gpu {
            _ if !has_error && (used_gpu.is_none() || overridden.is_some()) => {
                Status::COULD_NOT_RUN
            }
            used => Status::of_check(used == Some(true) && !has_error),
        });
        Self { recurring, used_gpu, overridden, status }
    }
}

fn by_libraries(last: &Run, is_repeat: bool, env: &Environment) -> Vec<Recurring> {
    let mut all = Vec::new();
    for (owner, compiled) in last.compiled() {
        let Owner::Library(library, cache) = owner else { continue };
        let mut add = |is_error, what: String| {
            all.push(Recurring {
                by: library.name.clone(),
                is_error,
                message: format!("{library} {what}"),
            });
        };
        let is_used = last.watch.has_imported(owner);
        match (compiled, owner.switched_off_by(env)) {
            (None, Some(switch)) if is_used => {
                add(true, format!("compiles everything, since {switch} is set"));
            }
            (None, None) if is_used => {
                add(true, "compiles everything, since it has no folder for its cache".to_owned());
            }
            // No cache can keep these, so there is nothing to put right.
            (Some(kernels @ 1..), _) if is_repeat => {
                let which = "those whose source changes, or that it does not read from its cache";
                add(false, format!("compiles {}: {which}", count(kernels, "kernel")));
            }
            _ => {}
        }
        if cache.lookup_runs_nvcc && is_used && last.watch.has_loaded("/nvcc") {
            add(false, "starts nvcc, even to look up a kernel in its cache".to_owned());
        }
    }
    all
}

fn by_driver(last: &Run, is_repeat: bool, cupy: &Counts) -> Option<Recurring> {
    let why = match (&last.not_kept, cupy.rejected.first()) {
        (Some(why), _) => why.clone(),
        _ if !is_repeat || last.traces.caught == 0 => return None,
        (_, Some(said)) => format!("ptxas rejects some of CuPy's PTX: {said}"),
        _ => "the code changes from run to run".to_owned(),
    };
    let message = format!("the program still needs the driver's JIT: {why}");
    Some(Recurring { by: Owner::Driver.id().to_owned(), is_error: true, message })
}
