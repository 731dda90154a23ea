//! Finds the [`PythonSetup`] of this machine, or works out that of another.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gpusetup_machine::{Machine, Memory, Root};
use gpusetup_profiles::{
    CompilerKind, Cuda, JETSON_CPU, PythonLibrary, Release, Series, Sm, Version,
};
use gpusetup_toolchain::{Chooser, Compiler, Fetching, Host, Target};

use super::preflight::{self, INSTALL_TOOLKIT};
use super::probe::{self, SYSTEM_PYTHON};
use super::{Distribution, Interpreter, Limit, PythonSetup, limits, needs_numpy_1};
use crate::plan::fetch;
use crate::projects::toolkit::{self, STANDARD, Toolkit};
use crate::sys::{Failure, Result, files, words};

/// The fewest of any Jetson.
const BOARD_CORES: usize = 4;
/// Ubuntu's.
const BOARD_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// What the options say of the Python to work for, and of its machine.
#[derive(Clone, Copy)]
pub(crate) struct SetupSearch<'a> {
    pub host: &'a Host,
    /// This machine.
    pub machine: &'a Machine,
    pub has_driver: bool,
    pub targets: &'a [Target],
    /// `--root`, with its facts.
    pub board: Option<(&'a Root, &'a Machine)>,
    /// Whether `--root` or `--jetpack` is given.
    pub is_named: bool,
    pub python: Option<&'a Path>,
    pub nvcc: Option<&'a Path>,
    pub offline: bool,
    /// Of the libraries, the one that asks the most of a toolkit.
    pub library: &'a PythonLibrary,
}

/// A toolkit with its release if one suits the targets, and its nvcc or why that cannot build.
type Found = (Option<(Cuda, Toolkit)>, Result<Compiler>);

impl SetupSearch<'_> {
    /// gpusetup's folder for work on Python libraries.
    pub(crate) fn cache(host: &Host) -> Result<PathBuf> {
        Ok(host.cache()?.join("python"))
    }

    /// A named board stands for itself, unless this machine has a Python and a toolkit to do its work.
    pub(crate) fn find(&self) -> Result<PythonSetup> {
        if !self.is_named {
            return self.unnamed();
        }
        let local = match self.python {
            Some(named) if self.board.is_some_and(|(root, _)| root.resolve(named).is_some()) => {
                None
            }
            Some(named) => Some(probe::ask_or_refuse(self.host, Some(named))?),
            None => probe::ask(self.host, Path::new("python3"))?.filter(|found| {
                found.cpu == JETSON_CPU
                    && self
                        .series()
                        .is_some_and(|series| series.python.as_ref() == Some(&found.version))
            }),
        };
        match local.clone().map(|python| self.here(python)).transpose()? {
            Some(here) if here.toolkit.is_some() || self.library.without_toolkit.is_some() => {
                Ok(here)
            }
            _ => self.elsewhere(local),
        }
    }

    /// A board as its JetPack comes, with an empty environment of this Python or of its stock one.
    pub(crate) fn stock(&self, python: Option<Version>) -> Result<PythonSetup> {
        let stock = self.elsewhere(None)?;
        let version = python.unwrap_or(stock.python.version.clone());
        let glibc = self.series().and_then(|series| series.glibc.clone());
        let python = Interpreter { version, glibc, ..stock.python };
        Ok(PythonSetup { python, notes: Vec::new(), ..stock })
    }

    /// A board that is not this machine is taken to have its newest JetPack, unless a CUDA here serves it.
    fn unnamed(&self) -> Result<PythonSetup> {
        let profiles = &self.host.profiles;
        let here = || self.here(probe::ask_or_refuse(self.host, self.python)?);
        let runs_all = |row: &&Release| {
            self.targets.iter().all(|target| profiles.release_runs_on(&row.l4t, target.sm))
        };
        let assumed = (self.targets.first().filter(|target| target.is_assumed_newest()))
            .and_then(|target| target.possible_releases(profiles).into_iter().rfind(runs_all));
        let is_a_target = |sm: Sm| self.targets.iter().any(|target| target.sm == sm);
        let may_be_this_board = self.machine.is_jetson()
            && self.machine.sm.as_ref().is_none_or(|sm| is_a_target(sm.value));
        let (Some(Release { l4t, .. }), false) = (assumed, may_be_this_board) else {
            return here();
        };
        if self.toolkit_here()?.0.is_some() {
            return here();
        }
        let targets: Vec<_> =
            self.targets.iter().map(|target| target.with_release(l4t, profiles)).collect();
        let board = SetupSearch {
            targets: &targets,
            machine: &Machine::default(),
            is_named: true,
            ..*self
        };
        let mut setup = board.find()?;
        setup.notes.push(words::only_the_newest(&profiles.release_name(l4t)));
        Ok(setup)
    }

    fn toolkit_here(&self) -> Result<Found> {
        let Self { host, machine, targets, .. } = *self;
        let compiler =
            Chooser::new(host, machine, self.nvcc, Fetching::Offline)?.one_installed_for(targets);
        // A wheel needs only the libraries, as in a runtime container.
        let without_nvcc = || {
            let named =
                ["CUDA_PATH", "CUDA_HOME"].into_iter().filter_map(|name| host.env.path(name));
            let (cuda, dir) =
                toolkit::suitable(&host.root, named, machine, targets, &host.profiles)?;
            Some((cuda, Toolkit::at(&host.root.locate(dir)?, host)))
        };
        let of_nvcc = compiler.as_ref().ok().map(|nvcc| (nvcc.cuda, Toolkit::of(nvcc, host)));
        Ok((of_nvcc.or_else(without_nvcc), compiler.map_err(Failure::from)))
    }

    fn series(&self) -> Option<&Series> {
        self.host.profiles.series(self.targets.first()?.l4t.as_ref()?)
    }

    /// The row that knows the board's stock Python. An ARM server has that of its Ubuntu.
    fn stock_system(&self) -> Option<&Series> {
        let os = self.board.and_then(|(_, machine)| machine.os.as_ref());
        self.series().or_else(|| self.host.profiles.series_on(&os?.value))
    }

    /// The CUDA that comes with the target's JetPack, or else the newest that its driver knows.
    fn stock_cuda(&self) -> Result<Cuda> {
        let of_target = |target: &Target| {
            let of_release =
                target.l4t.as_ref().and_then(|l4t| self.host.profiles.least_driver(l4t));
            of_release.or(target.driver.as_ref().map(|driver| driver.cuda))
        };
        // For a library that needs no toolkit, any that knows the GPUs will do.
        let any = || {
            let profiles = &self.host.profiles;
            let serves = |cuda: &Cuda| {
                self.targets.iter().all(|target| target.is_served_by(*cuda, profiles))
            };
            self.library.without_toolkit.as_ref()?;
            profiles.toolkits().iter().map(|row| row.cuda).find(serves)
        };
        self.targets.iter().filter_map(of_target).min().or_else(any).ok_or_else(|| {
            Failure::cannot(
                "no CUDA toolkit for the target is installed, and its driver is unknown",
            )
            .hint(if self.is_named {
                "name a toolkit with CUDA_PATH"
            } else {
                "name the board's release with --jetpack, or a toolkit with CUDA_PATH"
            })
        })
    }

    fn here(&self, python: Interpreter) -> Result<PythonSetup> {
        let host = self.host;
        let (found, compiler) = self.toolkit_here()?;
        let installed = python.installed()?;
        let mut from_pip =
            installed.iter().filter(|package| package.name.starts_with("nvidia-cuda-nvrtc"));
        let from_pip = from_pip.find_map(|package| Cuda::leading(&package.version));
        let (cuda, toolkit) = found.unzip();
        let notes =
            (cuda.or(from_pip).is_none()).then(|| no_toolkit(self.library)).into_iter().collect();
        let has_numpy = installed.iter().any(|package| package.name == "numpy");
        Ok(PythonSetup {
            is_here: true,
            numpy_crashes: has_numpy && probe::numpy_crashes(&python)? == Some(true),
            limits: self.limits(&installed, &python, &files::this_root()?),
            targets: self.targets.to_vec(),
            python,
            installed,
            cuda: cuda.or(from_pip).map_or_else(|| self.stock_cuda(), Ok)?,
            toolkit,
            compiler,
            default_gxx: host.program("g++"),
            has_driver: self.has_driver,
            memory: self.machine.memory,
            cores: Memory::cores(),
            lists: PythonSetup::LISTS
                .into_iter()
                .filter_map(|name| Some((name, host.env.get(name)?.to_owned())))
                .collect(),
            cache: Self::cache(host)?,
            origin: fetch::origin(self.host, self.offline),
            notes,
        })
    }

    fn elsewhere(&self, local: Option<Interpreter>) -> Result<PythonSetup> {
        let Self { board, targets, host: Host { profiles, .. }, .. } = *self;
        let installed = board.and_then(|(root, machine)| {
            let (cuda, dir) = toolkit::suitable(root, [], machine, targets, profiles)?;
            let is_default = root.resolve(STANDARD) == root.resolve(&dir);
            Some((cuda, Toolkit::assumed(dir, is_default)))
        });
        let mut notes = vec![String::from(
            "This plan is for another machine, whose tools were not checked; the paths in it are examples. \
             There, run the same command with no target and no --dry-run",
        )];
        notes.extend((board.is_some() && installed.is_none()).then(|| no_toolkit(self.library)));
        let stock =
            || self.stock_cuda().map(|cuda| (cuda, Toolkit::assumed(STANDARD.into(), true)));
        let (cuda, toolkit) = installed.map_or_else(stock, Ok)?;
        let compiler = Compiler {
            kind: CompilerKind::Nvcc,
            cuda,
            build: cuda.to_string(),
            path: toolkit.home.join("bin/nvcc"),
            host_compiler: None,
            missing: None,
        };
        let this_root = files::this_root()?;
        let root = board.filter(|_| local.is_none()).map_or(&this_root, |(root, _)| root);
        let (python, installed) = match local {
            Some(python) => {
                let installed = python.installed()?;
                (Interpreter { cpu: self.board_cpu().to_owned(), glibc: None, ..python }, installed)
            }
            None => self.board_python(board.map(|(root, _)| root), &mut notes)?,
        };
        Ok(PythonSetup {
            is_here: false,
            numpy_crashes: false,
            limits: self.limits(&installed, &python, root),
            targets: targets.to_vec(),
            python,
            installed,
            cuda,
            toolkit: Some(toolkit),
            compiler: Ok(compiler),
            default_gxx: None,
            has_driver: true,
            memory: board.and_then(|(_, machine)| machine.memory),
            cores: BOARD_CORES,
            lists: BTreeMap::from([("PATH", BOARD_PATH.into())]),
            cache: Self::cache(self.host)?,
            origin: fetch::origin(self.host, self.offline),
            notes,
        })
    }

    fn limits(&self, installed: &[Distribution], python: &Interpreter, root: &Root) -> Vec<Limit> {
        let profiles = &self.host.profiles;
        let mut all =
            limits::of(installed, python, root, |package| needs_numpy_1(package, profiles));
        // A holder knows better than the wheel itself which NumPy that works with.
        let has_holder = |name: &str| {
            let holder = profiles.library_owning(name).map(PythonLibrary::holder);
            holder.is_some_and(|holder| {
                holder != name && installed.iter().any(|it| it.name == holder)
            })
        };
        all.retain(|limit| limit.need.name != "numpy" || !has_holder(&limit.by.0));
        all
    }

    fn board_cpu(&self) -> &'static str {
        let is_for_arm = |root: &Root| root.resolve("/usr/lib/aarch64-linux-gnu").is_some();
        if self.series().is_some() || self.board.is_some_and(|(root, _)| is_for_arm(root)) {
            JETSON_CPU
        } else {
            std::env::consts::ARCH
        }
    }

    /// The Python in the root, or else the one that comes with the JetPack.
    fn board_python(
        &self,
        root: Option<&Root>,
        notes: &mut Vec<String>,
    ) -> Result<(Interpreter, Vec<Distribution>)> {
        let program = self.python.unwrap_or(Path::new(SYSTEM_PYTHON));
        let on_disk = root.and_then(|root| Some((root, probe::layout(root, self.python)?)));
        let (version, installed) = if let Some((root, (version, dirs))) = on_disk {
            (version, Distribution::all(root, &dirs))
        } else {
            let stock = self
                .stock_system()
                .and_then(|series| series.python.clone())
                .filter(|_| self.python.is_none());
            let version = stock.ok_or_else(|| {
                Failure::cannot("that root has no Python at the expected place, and no JetPack whose stock Python is known")
                    .hint("--python takes the path of one in that root, or one of the same version on this machine")
            })?;
            let has_choice = self.host.profiles.packages(&self.library.name).len() > 1;
            let otherwise =
                if has_choice { ". If it has one, an older release may fit better" } else { "" };
            notes.push(format!(
                "The plan assumes that the stock Python {version} has no NumPy{otherwise}"
            ));
            (version, Vec::new())
        };
        let home = self.host.env.path("HOME").unwrap_or_else(|| "/root".into());
        let assumed = |program: &Path, prefix: &Path| {
            Interpreter::assumed(program, version.clone(), self.board_cpu(), prefix)
        };
        let in_environment = |program: &Path| {
            let prefix = program.ancestors().nth(2).unwrap_or(program);
            Interpreter { is_virtual: true, installs_for_user: false, ..assumed(program, prefix) }
        };
        let python = if !program.starts_with("/usr") {
            in_environment(program)
        } else if self.stock_system().is_some_and(|series| series.python_is_managed) {
            let (environment, command) =
                preflight::virtual_environment(&assumed(program, &home), &home);
            notes.push(format!(
                "That Python belongs to apt, so first make a virtual environment, and name its Python with --python:\n  {command}"
            ));
            in_environment(&environment)
        } else {
            assumed(program, &home.join(".local"))
        };
        Ok((python, installed))
    }
}

fn no_toolkit(library: &PythonLibrary) -> String {
    let effect = library.without_toolkit.as_ref().map_or_else(
        || format!("and {library} needs its libraries"),
        |lack| format!("so {library} {lack}"),
    );
    format!(
        "No CUDA toolkit that suits the GPU and its driver is installed, {effect}: {INSTALL_TOOLKIT}"
    )
}
