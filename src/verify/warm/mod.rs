//! Runs a program with its own caches, and sees what it compiles.

pub(crate) mod cupy;
pub(crate) mod input;
pub(crate) mod verdict;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use gpusetup_machine::Environment;

use crate::sys::failure::{Result, Status};
use crate::sys::files;
use crate::sys::invocation::Invocation;
use crate::sys::process::{self, Ending};
use crate::verify::caches::{Cache, Owner, driver};
use crate::verify::{Method, Proof, Traces, Trap, Watch};

/// Allows the driver's JIT, and makes room in its cache for all that it compiles.
pub(crate) fn variables() -> Vec<(&'static str, OsString)> {
    vec![("CUDA_DISABLE_PTX_JIT", "0".into()), driver::unlimited()]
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
    pub ending: Ending,
    pub time: Duration,
    pub watch: Watch,
    /// The entries that each of [`Owner::ALL`] wrote, if it keeps a cache.
    written: [Option<Vec<PathBuf>>; 3],
    /// What the driver compiled.
    pub traces: Traces,
    /// Why the driver's cache will not have that for the next run.
    pub not_kept: Option<String>,
}

impl Runner<'_> {
    pub(crate) fn run(&self) -> Result<Run> {
        let caches = Owner::ALL.map(|owner| Cache::of(owner, self.env));
        let unusable = match &caches[Owner::Driver as usize].dir {
            Some(dir) if files::is_writable(dir) => None,
            Some(dir) => Some(format!("its cache, {}, cannot be written to", dir.display())),
            None => Some(format!("{} is set, or HOME is not", Owner::Driver.variables().1)),
        };
        // Where the driver has no cache to show its work in, it gets one for this run.
        let trap = unusable.as_ref().map(|_| Trap::new(Method::WatchedCache)).transpose()?;
        let set = trap.as_ref().map_or_else(variables, Trap::env);
        let (mut watch, start) = (Watch::new(&set, self.env), Instant::now());
        let program = self.program.clone().envs(set);
        let ending = process::supervise(&program, self.limit, (self.stdout)(), |pids| {
            watch.look(pids, self.proof);
        })?;
        let (time, written) = (start.elapsed(), caches.each_ref().map(Cache::written));

        let kept = written[Owner::Driver as usize].as_deref().unwrap_or_default();
        let traces = trap.map_or_else(|| Traces::of_cache(kept), |trap| trap.traces());
        // All of it counts, since an earlier run may have had the same room.
        let entries =
            caches[Owner::Driver as usize].dir.iter().flat_map(|dir| Owner::Driver.entries(dir));
        let size: u64 = entries.filter_map(|path| Some(path.metadata().ok()?.len())).sum();
        let too_large = (size > driver::limit(self.env))
            .then(|| format!("its cache has {size} bytes, and {} allows fewer", driver::LIMIT));
        let not_kept = unusable.filter(|_| traces.caught > 0).or(too_large);
        Ok(Run { ending, time, watch, written, traces, not_kept })
    }
}

impl Run {
    pub(crate) fn written(&self, owner: Owner) -> Option<&[PathBuf]> {
        self.written[owner as usize].as_deref()
    }

    /// `None` if a library keeps no cache.
    pub(crate) fn compiled(&self, owner: Owner) -> Option<usize> {
        if owner == Owner::Driver {
            Some(self.traces.caught)
        } else {
            self.written(owner).map(<[_]>::len)
        }
    }

    /// Its own status, if it failed.
    pub(crate) fn failure(&self) -> Option<Status> {
        match self.ending {
            Ending::Exited(status) => (!status.success()).then(|| Status::of_child(status)),
            Ending::TimedOut(_) => Some(Status::FAILED),
        }
    }
}
