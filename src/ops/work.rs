//! The options that the commands which compile share.

use std::path::PathBuf;

use gpusetup_machine::Memory;
use gpusetup_toolchain::{Choice, Chooser, Fetching, Host};
use pep440_rs::Version;

use super::target::{Aim, TargetOptions};
use crate::inspect::Gate;
use crate::projects::wrapped::{self, Wrapped};
use crate::sys::{Answer, Depth, Result, gpu};

#[derive(Clone, Copy)]
pub(crate) struct RunOptions {
    pub offline: bool,
    pub jobs: Option<usize>,
    pub dry_run: bool,
}

impl RunOptions {
    pub(super) fn fetching(self) -> Fetching {
        if self.offline { Fetching::Offline } else { Fetching::Allowed }
    }
}

/// Those of `build` and `install`.
pub(crate) struct WorkOptions {
    pub python: Option<PathBuf>,
    pub version: Option<Version>,
    pub patches: Vec<PathBuf>,
    pub nvcc: Option<PathBuf>,
    pub gate: Gate,
    pub run: RunOptions,
    pub target: TargetOptions,
}

/// Those options on this machine.
pub(super) struct Work<'a> {
    pub options: &'a WorkOptions,
    pub aim: Aim<'a>,
    /// What this machine's driver says.
    pub answer: Answer,
    host: &'a Host,
}

impl<'a> Work<'a> {
    pub(super) fn new(options: &'a WorkOptions, host: &'a Host) -> Result<Self> {
        let (here, answer) = gpu::this_machine(host, Depth::Identity)?;
        Ok(Self { options, aim: options.target.aim_from(here, host)?.required()?, answer, host })
    }

    /// How many jobs of this size to run at once.
    pub(super) fn jobs(&self, bytes_per_job: u64) -> usize {
        let fitting = || Memory::jobs(self.aim.here.memory, bytes_per_job);
        self.options.run.jobs.unwrap_or_else(fitting)
    }

    fn chooser(&self) -> Result<Chooser<'a>> {
        let WorkOptions { nvcc, run, .. } = self.options;
        Ok(Chooser::new(self.host, &self.aim.here, nvcc.as_deref(), run.fetching())?)
    }

    /// A compiler for each target.
    pub(super) fn compilers(&self) -> Result<Vec<Choice>> {
        let chooser = self.chooser()?;
        self.aim.targets.iter().map(|target| Ok(chooser.choose(target.clone())?)).collect()
    }

    /// The wrapper around one nvcc that serves all the targets.
    pub(super) fn wrapped(&self, ptx: bool) -> Result<Wrapped> {
        let choices = self.chooser()?.one_nvcc_for(&self.aim.targets)?;
        Wrapped::new(choices, ptx, self.jobs(wrapped::MEMORY_PER_JOB), self.host)
    }
}
