//! Holds any program to the proof.

use std::process::Stdio;
use std::time::Duration;

use gpusetup_machine::Environment;
use serde::Serialize;

use super::library_caches::LibraryCache;
use super::proof::Trap;
use super::{Method, Proof};
use crate::failure::{Result, Status};
use crate::gpu::contact::{self, Contact};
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
    env: &Environment,
    limit: Duration,
    stdout: Stdio,
    on_second_run: impl FnOnce(),
) -> Result<Report> {
    let (cupy, pycuda) = (LibraryCache::cupy(env), LibraryCache::pycuda(env));
    let trap = Trap::new(proof.method)?;
    let (mut contact, mut has_cufft) = (Contact::None, false);
    let ending = process::supervise(&program.clone().envs(trap.env()), limit, stdout, |pids| {
        if contact < proof.contact {
            contact = pids.iter().map(Contact::of).fold(contact, Ord::max);
        }
        if !has_cufft && proof.logs_refusals && trap.caught() > 0 {
            has_cufft = pids.iter().any(|pid| contact::mappings(pid).contains("/libcufft.so"));
        }
    })?;
    // Measured against gpusetup's own context, since drivers differ in what they show.
    let used_gpu = (proof.contact > Contact::None).then_some(contact >= proof.contact);
    let (cupy_kernels, pycuda_kernels) = (cupy.compiled(), pycuda.compiled());

    let driver_jit = match (proof.method, trap.caught()) {
        (Method::JitOff, 1..) if ending.succeeded() && has_cufft && trap.could_all_be_cufft() => {
            Jit::Optional
        }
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
    Ok(Report { ending, used_gpu, driver_jit, cupy_kernels, pycuda_kernels })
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
