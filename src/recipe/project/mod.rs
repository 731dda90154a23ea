//! Builds a Cargo project, with what each of the GPU crates in it needs.

pub(crate) mod candle;
pub(crate) mod cudarc;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gpusetup_profiles::{Cuda, Sm, Version};
use gpusetup_toolchain::{Choice, Target, variable};

use super::spelling::Spelling;
use super::wrapped::Wrapped;
use super::{Stage, Step, array, fetch};
use crate::projects::cargo::{Cargo, Crate, Graph};
use crate::sys::failure::{Failure, Result};
use crate::sys::invocation::Invocation;

/// Above what rustc takes for candle.
pub(crate) const MEMORY_PER_JOB: u64 = 1 << 30;
pub(crate) const OWN_KERNELS: &str = "gpusetup-build";
/// The crates whose build scripts always run nvcc.
const RUN_NVCC: [&str; 3] = [candle::KERNELS, "bindgen_cuda", "cudaforge"];

/// The crate that cannot be built without a toolkit, if there is one. cc may or may not use nvcc.
pub(crate) fn needing_toolkit(graph: &Graph) -> Option<&'static str> {
    RUN_NVCC
        .into_iter()
        .find(|name| graph.has(name))
        .or(cudarc::needs_toolkit(graph).then_some("cudarc"))
}

/// What compiles the project's kernels.
pub(crate) enum Compilers {
    Toolkit(Box<Wrapped>),
    /// Only those of gpusetup-build, if the project uses that, and the pip that fetches them.
    Own(Vec<Choice>, Option<Invocation>),
}

impl Compilers {
    pub(crate) fn choices(&self) -> &[Choice] {
        match self {
            Self::Toolkit(wrapped) => &wrapped.choices,
            Self::Own(choices, _) => choices,
        }
    }
}

/// All that the plan depends on.
pub(crate) struct Recipe<'a> {
    pub cargo: &'a Cargo,
    pub graph: &'a Graph,
    pub targets: &'a [Target],
    pub compilers: &'a Compilers,
    /// The crates to patch, each with the folder of its source.
    pub patched: Vec<(&'a Crate, PathBuf)>,
    /// The project's own folder for the files of its builds.
    pub target_dir: Option<PathBuf>,
    pub ptx: bool,
    pub jobs: usize,
    pub cache: &'a Path,
    pub profiles: Option<PathBuf>,
    /// For a cross build, the C library that it is linked against.
    pub glibc: Option<Version>,
    /// The user's own value of [`cudarc::VARIABLE`].
    pub cudarc: Option<String>,
}

impl Recipe<'_> {
    fn toolkit(&self) -> Option<Cuda> {
        match self.compilers {
            Compilers::Toolkit(wrapped) => Some(wrapped.nvcc().cuda),
            Compilers::Own(..) => None,
        }
    }

    fn settle_cudarc(&self) -> (Option<String>, Vec<cudarc::Misfit>) {
        cudarc::settle(self.graph, self.targets, self.toolkit(), self.cudarc.as_deref())
    }

    /// Refuses a program that could not start on the target.
    pub(crate) fn warnings(&self) -> Result<Vec<String>> {
        let misfits = self.settle_cudarc().1;
        let is_fatal = misfits.iter().any(|misfit| misfit.is_fatal);
        let messages: Vec<_> = misfits.into_iter().map(|misfit| misfit.message).collect();
        if is_fatal {
            return Err(
                Failure::cannot(messages.join("\n")).hint("--any-driver builds it all the same")
            );
        }
        Ok(messages)
    }

    fn variables(&self) -> Vec<(&'static str, OsString)> {
        let mut variables = match self.compilers {
            Compilers::Toolkit(wrapped) => wrapped.variables.clone(),
            Compilers::Own(choices, _) => {
                [Spelling::new(self.targets, self.ptx).for_a_build(), array::naming_nvcc(choices)]
                    .concat()
            }
        };
        variables.push((variable::CACHE, self.cache.into()));
        variables.extend(self.profiles.iter().map(|dir| (variable::PROFILES, dir.into())));
        variables.extend(self.settle_cudarc().0.map(|code| (cudarc::VARIABLE, code.into())));
        variables
    }

    /// One for each kind of code. Most build scripts that run nvcc do not declare it, so cargo would
    /// keep what they made for another GPU, or in a plain build.
    fn own_target_dir(&self) -> Option<PathBuf> {
        let sms = Sm::join(self.targets.iter().map(|target| target.sm), "-");
        let cuda = self.toolkit().map(|cuda| format!("-cuda{cuda}")).unwrap_or_default();
        let ptx = if self.ptx { "-ptx" } else { "" };
        Some(self.target_dir.as_ref()?.join(format!("gpusetup/{sms}{cuda}{ptx}")))
    }

    /// What must happen before the build, and the build itself.
    pub(crate) fn stages(&self) -> (Vec<Stage>, Stage) {
        let mut stages = match self.compilers {
            Compilers::Toolkit(wrapped) => wrapped.stages(),
            Compilers::Own(choices, pip) => fetch::stages(choices, pip.as_ref()),
        };
        let copies = self
            .patched
            .iter()
            .map(|(original, source)| candle::patched_copy(original, source, self.cache));
        let (patching, copies): (Vec<_>, Vec<_>) = copies.unzip();
        stages.extend(patching);
        // Unlike [patch], a path override leaves Cargo.lock alone. A list of JSON strings is TOML too.
        let copies: Vec<_> = copies.iter().map(|dir| dir.to_string_lossy()).collect();
        let overrides =
            (!copies.is_empty()).then(|| format!("--config=paths={}", serde_json::json!(copies)));

        let Cargo { part, rust_target, dir, .. } = self.cargo;
        let cargo = (self.cargo.command(if self.glibc.is_some() { "zigbuild" } else { "build" }))
            .args(["--release", "--message-format=json-render-diagnostics"])
            .arg(format!("--jobs={}", self.jobs))
            .args(
                self.own_target_dir()
                    .iter()
                    .flat_map(|dir| ["--target-dir".as_ref(), dir.as_os_str()]),
            )
            .args(part.bin.iter().map(|name| format!("--bin={name}")))
            .args(part.example.iter().map(|name| format!("--example={name}")))
            .args(self.glibc.iter().map(|glibc| format!("--target={rust_target}.{glibc}")))
            .args(overrides)
            .envs(self.variables());
        (stages, Stage::new(format!("Building {}", dir.display()), [Step::Run(cargo)]))
    }
}
