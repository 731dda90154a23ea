//! The options that `build` and `install` share, and what they resolve to.

use std::num::NonZero;
use std::path::PathBuf;

use gpusetup_machine::Machine;
use gpusetup_profiles::{Profiles, Version};
use gpusetup_toolchain::{Chooser, Fetching, Host, Target};

use super::plan;
use super::target::TargetArgs;
use crate::inspect::{Destination, Gate};
use crate::install::{self, SetupSearch};
use crate::python::{Library, Limit};
use crate::recipe;
use crate::recipe::patch::Patch;
use crate::recipe::python::{Options, PythonSetup, Selection, Wanted};
use crate::recipe::wrapped::{self, Wrapped};
use crate::runner::tools;
use crate::sys::Lock;
use crate::sys::failure::{Failure, Result};
use crate::sys::gpu::{self, probe::Answer, probe::Depth};

#[derive(Debug, clap::Args)]
pub(super) struct WorkArgs {
    /// The Python that CuPy or PyCUDA is for [default: python3]
    #[arg(long, value_name = "EXE")]
    python: Option<PathBuf>,
    /// The release of CuPy or PyCUDA [default: the newest that fits]
    #[arg(long, value_name = "VERSION")]
    version: Option<Version>,
    /// Apply this patch to the source of CuPy or PyCUDA; repeat it for several
    #[arg(long, value_name = "FILE")]
    patch: Vec<PathBuf>,
    /// Use this nvcc and no other compiler [env: NVCC]
    #[arg(long, value_name = "PATH")]
    nvcc: Option<PathBuf>,
    /// Go on even if the target's driver could not load the result
    #[arg(long)]
    any_driver: bool,
    /// Download nothing
    #[arg(long)]
    pub offline: bool,
    /// Compilers to run at once [default: as many as fit the cores and the free memory]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<u16>>,
    /// Print the commands instead of running them
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub gate: Gate,
    #[command(flatten)]
    target: TargetArgs,
}

impl WorkArgs {
    pub(super) fn speaks_of_python(&self) -> bool {
        self.python.is_some() || self.version.is_some() || !self.patch.is_empty()
    }

    pub(super) fn names_nvcc(&self) -> bool {
        self.nvcc.is_some()
    }

    pub(super) fn chooser<'a>(&self, host: &'a Host, machine: &Machine) -> Result<Chooser<'a>> {
        let fetching = if self.offline { Fetching::Offline } else { Fetching::Allowed };
        Ok(Chooser::new(host, machine, self.nvcc.as_deref(), fetching)?)
    }

    /// The wrapper around one nvcc that serves all the targets.
    pub(super) fn wrapped(
        &self,
        targets: &[Target],
        ptx: bool,
        host: &Host,
        machine: &Machine,
    ) -> Result<Wrapped> {
        let choices = self.chooser(host, machine)?.one_nvcc_for(targets)?;
        let (toolkit, pip) =
            (install::toolkit_of(&choices[0].compiler, host), tools::pip_for(&choices, host)?);
        let jobs =
            self.jobs().unwrap_or_else(|| recipe::jobs(machine.memory, wrapped::MEMORY_PER_JOB));
        Wrapped::new(choices, toolkit, pip, ptx, jobs, host)
    }

    pub(super) fn jobs(&self) -> Option<usize> {
        self.jobs.map(|jobs| jobs.get().into())
    }

    pub(super) fn targets(&self, host: &Host, machine: &Machine) -> Result<Vec<Target>> {
        self.target.require(self.target.resolve(host, machine, self.any_driver)?)
    }

    pub(super) fn destinations(&self, host: &Host, machine: &Machine) -> Result<Vec<Destination>> {
        self.target.destinations(&self.targets(host, machine)?, host, machine)
    }

    /// The place to work in, and what this machine's driver says.
    pub(super) fn place<'a>(
        &'a self,
        library: Library,
        host: &'a Host,
    ) -> Result<(SetupSearch<'a>, Answer)> {
        let (machine, answer) = gpu::this_machine(host, Depth::Identity)?;
        let place = SetupSearch {
            host,
            targets: self.targets(host, &machine)?,
            machine,
            has_driver: answer.has_driver,
            root: self.target.named_root(host)?,
            is_named: self.target.names_a_release(),
            python: self.python.as_deref(),
            nvcc: self.nvcc.as_deref(),
            library,
        };
        Ok((place, answer))
    }

    /// Keeps other runs out, from before the Python is looked at. A dry run changes nothing.
    pub(super) fn lock(&self, host: &Host) -> Result<Option<Lock>> {
        (!self.dry_run)
            .then(|| Lock::acquire(&SetupSearch::cache(host)?, plan::announce_wait))
            .transpose()
    }

    pub(super) fn setup(&self, place: &SetupSearch) -> Result<PythonSetup> {
        let setup = place.setup()?;
        if setup.is_here || self.dry_run {
            return Ok(setup);
        }
        Err(Failure::cannot("that board's work cannot be done here: it takes the board's Python, and a CUDA toolkit that suits its driver")
            .hint("run this on the board without --root and --jetpack, or add --dry-run to see its plan")
            .hint("in a container for that board, install its CUDA toolkit and name the Python with --python"))
    }

    /// `built` is the version of a wheel that is at hand already.
    pub(super) fn select<'a>(
        &self,
        library: Library,
        setup: &PythonSetup,
        built: Option<&Version>,
        limits: &[Limit],
        must_build: bool,
        profiles: &'a Profiles,
    ) -> Result<Selection<'a>> {
        let wanted = Wanted {
            library,
            version: built.or(self.version.as_ref()),
            python: &setup.python.version,
            cpu: &setup.python.cpu,
            cuda: setup.cuda,
            sms: &setup.sms(),
            numpy: setup.visible("numpy").map(|numpy| numpy.version.as_str()),
            numpy_crashes: setup.numpy_crashes,
            limits,
            must_build: must_build || !self.patch.is_empty(),
        };
        Selection::choose(&wanted, profiles)
    }

    pub(super) fn options(&self, ptx: bool) -> Result<Options> {
        let patches = self.patch.iter().map(|path| Patch::read(path)).collect::<Result<_>>()?;
        Ok(Options { ptx, offline: self.offline, jobs: self.jobs(), patches })
    }
}
