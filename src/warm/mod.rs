//! Runs a program with its own caches, and sees what it compiles.

pub(crate) mod cupy;
pub(crate) mod verdict;

use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use gpusetup_machine::Environment;

use crate::caches::{Cache, Owner};
use crate::failure::{Result, Status};
use crate::invocation::Invocation;
use crate::runner::process::{self, Ending};
use crate::verify::{Method, Proof, Trap, Watch};

/// The program as it runs with the driver's JIT allowed or forbidden. The driver's cache stays on,
/// since what loads from there is not compiled.
pub(crate) fn with_jit(program: &Invocation, is_allowed: bool) -> Invocation {
    program.clone().envs([("CUDA_DISABLE_PTX_JIT", if is_allowed { "0" } else { "1" })])
}

pub(crate) struct Runner<'a> {
    pub program: &'a Invocation,
    pub proof: &'a Proof,
    pub env: &'a Environment,
    pub limit: Duration,
    pub stdout: fn() -> Stdio,
}

/// One run of the program.
pub(crate) struct Run {
    pub jit_allowed: bool,
    pub ending: Ending,
    pub time: Duration,
    pub watch: Watch,
    /// The entries that each of [`Owner::ALL`] wrote, if it keeps a cache.
    written: [Option<Vec<PathBuf>>; 3],
    /// How often the driver logged that it refused to compile, apart from what cuFFT does without.
    pub refusals: usize,
}

impl Runner<'_> {
    pub(crate) fn run(&self, jit_allowed: bool) -> Result<Run> {
        let caches = Owner::ALL.map(|owner| Cache::of(owner, self.env));
        let (trap, mut watch) = (Trap::new(Method::JitOff)?, Watch::default());
        let program =
            with_jit(self.program, jit_allowed).envs((!jit_allowed).then(|| trap.place()));
        let start = Instant::now();
        let ending = process::supervise(&program, self.limit, (self.stdout)(), |pids| {
            watch.look(pids, self.proof);
        })?;
        let time = start.elapsed();
        let refusals = if trap.is_only_cufft(ending, &watch) { 0 } else { trap.caught() };
        Ok(Run {
            jit_allowed,
            ending,
            time,
            watch,
            written: caches.map(|cache| cache.written()),
            refusals,
        })
    }
}

impl Run {
    pub(crate) fn written(&self, owner: Owner) -> Option<&[PathBuf]> {
        self.written[owner as usize].as_deref()
    }

    pub(crate) fn compiled(&self, owner: Owner) -> Option<usize> {
        self.written(owner).map(<[_]>::len)
    }

    /// Its own status, if it failed.
    pub(crate) fn failure(&self) -> Option<Status> {
        match self.ending {
            Ending::Exited(status) => (!status.success()).then(|| Status::of_child(status)),
            Ending::TimedOut(_) => Some(Status::FAILED),
        }
    }
}
