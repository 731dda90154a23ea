//! Holds any program to the proof.

use std::process::Stdio;
use std::time::Duration;

use gpusetup_toolchain::Host;
use serde::Serialize;

use super::{Lacking, Method, Proof, Trap, Watch};
use crate::caches::{Cache, Owner, cupy};
use crate::failure::{Result, Status};
use crate::invocation::Invocation;
use crate::runner::process::{self, Ending};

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
    /// The program ended early, and no request was seen until then.
    Unknown,
}

/// Three things apart: use of the GPU, the driver's JIT, and the libraries' own compilers.
#[derive(Debug)]
pub(crate) struct Report {
    pub ending: Ending,
    /// `None` if use of the GPU cannot be seen on this machine.
    pub used_gpu: Option<bool>,
    pub driver_jit: Jit,
    pub cupy_kernels: Option<usize>,
    pub pycuda_kernels: Option<usize>,
    /// After a failure, the loaded files that may be why.
    pub lacking: Vec<Lacking>,
    /// After a failure, whether it uses CuPy and that has PTX in its cache.
    pub has_cupy_ptx: bool,
}

impl Report {
    pub(crate) fn status(&self) -> Status {
        match (self.ending, self.used_gpu, self.driver_jit) {
            (Ending::Exited(status), ..) if !status.success() => Status::of_child(status),
            (Ending::Exited(_), Some(true), Jit::None | Jit::Optional) => Status::FINE,
            (Ending::Exited(_), None, Jit::None | Jit::Optional) => Status::COULD_NOT_RUN,
            _ => Status::FAILED,
        }
    }
}

/// Runs the program, with its output going to `stdout`. Calls `on_second_run` before any second.
pub(crate) fn run(
    program: &Invocation,
    proof: &Proof,
    host: &Host,
    limit: Duration,
    stdout: Stdio,
    on_second_run: impl FnOnce(),
) -> Result<Report> {
    let caches = [Owner::Cupy, Owner::Pycuda].map(|owner| Cache::of(owner, &host.env));
    let (trap, mut watch) = (Trap::new(proof.method)?, Watch::default());
    let trapped = program.clone().envs(trap.env());
    let ending = process::supervise(&trapped, limit, stdout, |pids| watch.look(pids, proof))?;
    let used_gpu = watch.used_gpu(proof);
    let [cupy_kernels, pycuda_kernels] =
        caches.each_ref().map(|cache| Some(cache.written()?.len()));

    let driver_jit = match (proof.method, trap.caught()) {
        (Method::JitOff, 1..) if trap.is_only_cufft(ending, &watch) => Jit::Optional,
        (Method::JitOff, 1..) => Jit::Refused,
        (Method::WatchedCache, 1..) => Jit::Compiled,
        _ if !ending.succeeded() => Jit::Unknown,
        // The program may have ignored a refusal that left no trace.
        (Method::JitOff, 0) if !proof.logs_refusals && used_gpu != Some(false) => {
            on_second_run();
            with_jit_allowed(program, limit)?
        }
        _ => Jit::None,
    };
    let has_failed = !matches!(driver_jit, Jit::None | Jit::Optional);
    let lacking = if has_failed { watch.lacking(proof, &host.profiles) } else { Vec::new() };
    let cupy_cache = caches[0].dir.as_ref().filter(|_| has_failed && watch.has_loaded("/cupy/"));
    let has_cupy_ptx = cupy_cache
        .is_some_and(|dir| Owner::Cupy.entries(dir).iter().any(|path| cupy::holds_ptx(path)));
    Ok(Report { ending, used_gpu, driver_jit, cupy_kernels, pycuda_kernels, lacking, has_cupy_ptx })
}

fn with_jit_allowed(program: &Invocation, limit: Duration) -> Result<Jit> {
    let trap = Trap::new(Method::WatchedCache)?;
    let ending =
        process::supervise(&program.clone().envs(trap.env()), limit, Stdio::null(), |_| ())?;
    Ok(match trap.caught() {
        0 if ending.succeeded() => Jit::None,
        0 => Jit::Unknown,
        _ => Jit::Compiled,
    })
}
