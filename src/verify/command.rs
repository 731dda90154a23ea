//! Holds any program to the proof.

use std::time::Duration;

use gpusetup_toolchain::Host;
use serde::Serialize;

use super::{Lacking, Method, Proof, Trap, Watch, blame, stdout_for};
use crate::sys::{Ending, Invocation, Result, Status, process};
use crate::verify::caches::{Cache, Owner, cupy};

/// What became of the driver's JIT.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Jit {
    /// The program asked for none.
    None,
    /// The program asked for it, and the driver refused.
    Refused,
    /// It was refused, in the way that cuFFT asks for it and then does without.
    Optional,
    /// The driver compiled code.
    Compiled,
    /// No request was seen, but the program ended early or changed a variable of the proof.
    Unknown,
}

/// Three things apart: use of the GPU, the driver's JIT, and the libraries' own compilers.
#[derive(Debug)]
pub(crate) struct Report<'a> {
    pub ending: Ending,
    /// `None` if use of the GPU cannot be seen on this machine.
    pub used_gpu: Option<bool>,
    pub driver_jit: Jit,
    /// The kernels that each library compiled; `None` if it keeps no cache.
    pub compiled: Vec<(Owner<'a>, Option<usize>)>,
    /// The loaded files that were seen to lack native code which the run needed.
    pub lacking: Vec<Lacking>,
    pub has_cufft: bool,
    /// A variable of the proof that the command has changed.
    pub overridden: Option<&'static str>,
    /// After a failure, a library that it uses and that has PTX in its cache.
    pub cached_ptx: Option<Owner<'a>>,
}

impl Report<'_> {
    pub(crate) fn has_unusable_code(&self) -> bool {
        self.lacking.iter().any(Lacking::is_unusable)
    }

    pub(crate) fn passed(&self) -> bool {
        self.status() == Status::FINE
    }

    pub(crate) fn status(&self) -> Status {
        match (self.ending, self.used_gpu, self.driver_jit) {
            (Ending::Exited(status), ..) if !status.success() => Status::of_child(status),
            _ if self.has_unusable_code() => Status::FAILED,
            (Ending::Exited(_), Some(true), Jit::None | Jit::Optional) => Status::FINE,
            (Ending::Exited(_), None, Jit::None | Jit::Optional)
            | (Ending::Exited(_), _, Jit::Unknown) => Status::COULD_NOT_RUN,
            _ => Status::FAILED,
        }
    }
}

/// Runs the program once.
pub(crate) fn run<'a>(
    program: &Invocation,
    proof: &Proof,
    host: &'a Host,
    limit: Duration,
    keep_stdout_free: bool,
) -> Result<Report<'a>> {
    let caches: Vec<_> =
        Owner::libraries(&host.profiles).map(|owner| Cache::of(owner, &host.env)).collect();
    let trap = Trap::new(proof.method)?;
    let mut watch = Watch::new(&trap.env(), &host.env);
    let trapped = program.clone().envs(trap.env());
    let ending = process::supervise(&trapped, limit, stdout_for(keep_stdout_free), |pids| {
        watch.look(pids, proof);
    })?;
    let used_gpu = watch.used_gpu(proof);

    let (traces, has_cufft) = (trap.traces(), watch.has_cufft());
    let lacking = blame(&watch, &traces, ending, proof, &host.profiles);
    let is_only_cufft = has_cufft && traces.is_like_cufft && lacking.is_empty();
    let driver_jit = match (proof.method, traces.caught) {
        (Method::JitOff, 1..) if is_only_cufft && ending.succeeded() => Jit::Optional,
        (Method::JitOff, 1..) => Jit::Refused,
        (Method::JitOff, 0) if traces.lacked_code && !lacking.iter().any(Lacking::is_unusable) => {
            Jit::Refused
        }
        (Method::WatchedCache, 1..) => Jit::Compiled,
        _ if !ending.succeeded() || watch.overridden.is_some() => Jit::Unknown,
        _ => Jit::None,
    };
    let has_failed = !matches!(driver_jit, Jit::None | Jit::Optional);
    let holds_ptx = |cache: &&Cache| {
        has_failed
            && watch.has_imported(cache.owner)
            && cache.paths().iter().any(|path| cupy::holds_ptx(path))
    };
    Ok(Report {
        ending,
        used_gpu,
        driver_jit,
        compiled: caches
            .iter()
            .map(|cache| (cache.owner, cache.written().map(|new| new.len())))
            .collect(),
        lacking,
        has_cufft,
        overridden: watch.overridden,
        cached_ptx: caches.iter().find(holds_ptx).map(|cache| cache.owner),
    })
}
