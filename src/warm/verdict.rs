//! What the runs of a program show: whether it is warm, and what it compiles every time.

use serde::Serialize;

use super::Run;
use super::cupy::Counts;
use crate::caches::Owner;
use crate::failure::Status;
use crate::verify::Proof;
use crate::words::count;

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
    /// Whether any run used the GPU or compiled for it; `None` if that cannot be told.
    pub used_gpu: Option<bool>,
    pub status: Status,
}

impl Verdict {
    /// `runs` has the first, and if that passed the one with JIT off, and if that failed one more.
    pub(crate) fn of(runs: &[Run], cupy: &Counts, proof: &Proof) -> Self {
        let has_compiled =
            |run: &Run| Owner::ALL.iter().any(|&owner| run.compiled(owner) > Some(0));
        let used =
            |run: &Run| if has_compiled(run) { Some(true) } else { run.watch.used_gpu(proof) };
        let used_gpu = runs.iter().filter_map(used).max();

        let mut recurring = Vec::new();
        if let ([_, second, ..], Some(last)) =
            (runs, runs.last().filter(|last| last.ending.succeeded()))
        {
            recurring.extend(by_libraries(last).map(|(by, message)| Recurring {
                by,
                is_error: false,
                message,
            }));
            let by_driver = by_driver(second, last, cupy, proof);
            recurring.extend(by_driver.map(|message| Recurring {
                by: Owner::Driver,
                is_error: true,
                message,
            }));
        }
        let has_error = recurring.iter().any(|what| what.is_error);
        let status = runs.last().and_then(Run::failure).unwrap_or(match used_gpu {
            None if !has_error => Status::COULD_NOT_RUN,
            used => Status::of_check(used == Some(true) && !has_error),
        });
        Self { recurring, used_gpu, status }
    }
}

fn by_libraries(last: &Run) -> impl Iterator<Item = (Owner, String)> {
    let compiling =
        [(Owner::Cupy, "/cupy/"), (Owner::Pycuda, "/pycuda/")].map(|(owner, module)| {
            let what = match last.compiled(owner) {
                None if last.watch.has_loaded(module) => {
                    format!("everything, since {} is set", owner.variables().1)
                }
                Some(kernels @ 1..) => format!(
                    "{}: those whose source changes, or that it does not read from its cache",
                    count(kernels, "kernel")
                ),
                _ => return None,
            };
            Some((owner, format!("{} compiles {what}", owner.name())))
        });
    let looking_up =
        (last.watch.has_loaded("/pycuda/") && last.watch.has_loaded("/nvcc")).then(|| {
            (Owner::Pycuda, "PyCUDA starts nvcc, even to look up a kernel in its cache".to_owned())
        });
    compiling.into_iter().chain([looking_up]).flatten()
}

fn by_driver(with_jit_off: &Run, last: &Run, cupy: &Counts, proof: &Proof) -> Option<String> {
    let why = match (last.compiled(Owner::Driver), cupy.rejected.first()) {
        (None, _) => format!("{} is set", Owner::Driver.variables().1),
        (_, Some(said)) => format!("ptxas rejects some of CuPy's PTX: {said}"),
        _ => "its cache is too small or cannot be written, or the code changes or is cuFFT's own"
            .to_owned(),
    };
    if with_jit_off.refusals > 0 || last.compiled(Owner::Driver) > Some(0) {
        return Some(format!("the program still needs the driver's JIT: {why}"));
    }
    let doubt = if proof.logs_refusals {
        "but the driver logged no refusal".to_owned()
    } else {
        format!("perhaps because {why}")
    };
    (!with_jit_off.ending.succeeded()).then(|| {
        format!(
            "the program may need the driver's JIT: it failed without and passed with it, {doubt}"
        )
    })
}
