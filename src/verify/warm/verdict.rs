//! What the runs of a program show: whether it is warm, and what it compiles every time.

use serde::Serialize;

use super::Run;
use super::cupy::Counts;
use crate::sys::failure::Status;
use crate::sys::words::count;
use crate::verify::caches::Owner;
use crate::verify::{Lacking, Proof};

/// Something that is compiled in every run.
#[derive(Serialize)]
pub(crate) struct Recurring {
    by: Owner,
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
    pub(crate) fn of(runs: &[Run], cupy: &Counts, lacking: &[Lacking], proof: &Proof) -> Self {
        let has_compiled =
            |run: &Run| Owner::ALL.iter().any(|&owner| run.compiled(owner) > Some(0));
        let used =
            |run: &Run| if has_compiled(run) { Some(true) } else { run.watch.used_gpu(proof) };
        let used_gpu = runs.iter().filter_map(used).max();

        let recurring = match runs.last().filter(|last| last.ending.succeeded()) {
            Some(last) => {
                let is_repeat = runs.len() > 1;
                by_libraries(last, is_repeat).chain(by_driver(last, is_repeat, cupy)).collect()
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

fn by_libraries(last: &Run, is_repeat: bool) -> impl Iterator<Item = Recurring> {
    let compiling = [(Owner::Cupy, "/cupy/"), (Owner::Pycuda, "/pycuda/")].map(|(by, module)| {
        let (what, is_error) = match last.compiled(by) {
            None if last.watch.has_loaded(module) => {
                (format!("everything, since {} is set", by.variables().1), true)
            }
            // No cache can keep these, so there is nothing to put right.
            Some(kernels @ 1..) if is_repeat => {
                let which = "those whose source changes, or that it does not read from its cache";
                (format!("{}: {which}", count(kernels, "kernel")), false)
            }
            _ => return None,
        };
        Some(Recurring { by, is_error, message: format!("{} compiles {what}", by.name()) })
    });
    let looking_up =
        (last.watch.has_loaded("/pycuda/") && last.watch.has_loaded("/nvcc")).then(|| {
            let message = "PyCUDA starts nvcc, even to look up a kernel in its cache".to_owned();
            Recurring { by: Owner::Pycuda, is_error: false, message }
        });
    compiling.into_iter().chain([looking_up]).flatten()
}

fn by_driver(last: &Run, is_repeat: bool, cupy: &Counts) -> Option<Recurring> {
    let why = match (&last.not_kept, cupy.rejected.first()) {
        (Some(why), _) => why.clone(),
        _ if !is_repeat || last.traces.caught == 0 => return None,
        (_, Some(said)) => format!("ptxas rejects some of CuPy's PTX: {said}"),
        _ => "the code changes from run to run".to_owned(),
    };
    let message = format!("the program still needs the driver's JIT: {why}");
    Some(Recurring { by: Owner::Driver, is_error: true, message })
}
