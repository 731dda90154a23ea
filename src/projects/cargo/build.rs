//! Builds a Cargo project, with what each of the GPU crates in it needs.

use std::ffi::OsString;
use std::path::PathBuf;

use gpusetup_profiles::{Cuda, Sm};
use gpusetup_toolchain::{Choice, Host, Target};

use super::artifacts::artifacts;
use super::{Cargo, Crate, Graph, candle, cudarc};
use crate::plan::{Stage, Step, fetch};
use crate::projects::spelling::{self, Spelling};
use crate::projects::wrapped::Wrapped;
use crate::sys::{Failure, Result};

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
    /// Only those of gpusetup-build, if the project uses that.
    Own(Vec<Choice>),
}

impl Compilers {
    pub(crate) fn choices(&self) -> &[Choice] {
        match self {
            Self::Toolkit(wrapped) => &wrapped.choices,
            Self::Own(choices) => choices,
        }
    }
}

pub(crate) struct CargoBuild<'a> {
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
    pub host: &'a Host,
}

impl CargoBuild<'_> {
    fn toolkit(&self) -> Option<Cuda> {
        match self.compilers {
            Compilers::Toolkit(wrapped) => Some(wrapped.nvcc().cuda),
            Compilers::Own(..) => None,
        }
    }

    fn settle_cudarc(&self) -> (Option<String>, Vec<cudarc::Misfit>) {
        let named = self.host.env.text(cudarc::VARIABLE);
        cudarc::settle(self.graph, self.targets, self.toolkit(), named.as_deref())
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

    fn variables(&self) -> Result<Vec<(&'static str, OsString)>> {
        let mut variables = match self.compilers {
            Compilers::Toolkit(wrapped) => wrapped.variables.clone(),
            Compilers::Own(choices) => [
                Spelling::new(self.targets, self.ptx).for_a_build(),
                spelling::naming_nvcc(choices),
            ]
            .concat(),
        };
        variables.extend(spelling::own_folders(self.host)?);
        variables.extend(self.settle_cudarc().0.map(|code| (cudarc::VARIABLE, code.into())));
        Ok(variables)
    }

    /// One for each kind of code. Most build scripts that run nvcc do not declare it, so cargo would
    /// keep what they made for another GPU, or in a plain build.
    fn own_target_dir(&self) -> Option<PathBuf> {
        let sms = Sm::join(self.targets.iter().map(|target| target.sm), "-");
        let cuda = self.toolkit().map(|cuda| format!("-cuda{cuda}")).unwrap_or_default();
        let ptx = if self.ptx { "-ptx" } else { "" };
        Some(self.target_dir.as_ref()?.join(format!("gpusetup/{sms}{cuda}{ptx}")))
    }

    /// What must happen before the build, and the build itself, which hands its products to `then`.
    pub(crate) fn steps<'s, T>(
        &'s self,
        then: impl FnOnce(Vec<PathBuf>) -> Result<T> + 's,
    ) -> Result<(Vec<Stage<'s>>, Step<'s, T>)> {
        let mut stages = match self.compilers {
            Compilers::Toolkit(wrapped) => wrapped.stages(self.host)?,
            Compilers::Own(choices) => fetch::compilers(choices, self.host)?,
        };
        let cache = self.host.cache()?;
        let copies = self
            .patched
            .iter()
            .map(|(original, source)| candle::patched_copy(original, source, &cache));
        let (patching, copies): (Vec<_>, Vec<_>) = copies.unzip();
        stages.extend(patching);
        // Unlike [patch], a path override leaves Cargo.lock alone. A list of JSON strings is TOML too.
        let copies: Vec<_> = copies.iter().map(|dir| dir.to_string_lossy()).collect();
        let overrides =
            (!copies.is_empty()).then(|| format!("--config=paths={}", serde_json::json!(copies)));

        let Cargo { part, rust, .. } = self.cargo;
        let (build, target) = rust.build();
        let cargo = (self.cargo.command(build))
            .args(["--release", "--message-format=json-render-diagnostics"])
            .arg(format!("--jobs={}", self.jobs))
            .args(
                self.own_target_dir()
                    .iter()
                    .flat_map(|dir| ["--target-dir".as_ref(), dir.as_os_str()]),
            )
            .args(part.bin.iter().map(|name| format!("--bin={name}")))
            .args(part.example.iter().map(|name| format!("--example={name}")))
            .args(rust.glibc.is_some().then(|| format!("--target={target}")))
            .args(overrides)
            .envs(self.variables()?);
        let build = Step::around(cargo, |cargo, executor| {
            // In the log, cargo's messages for programs would push out those for people.
            let mut messages = Vec::new();
            executor.capture(&cargo, |line| {
                let is_message = line.starts_with("{\"reason\":");
                messages.extend(is_message.then(|| line.to_owned()));
                is_message
            })?;
            then(artifacts(&messages))
        });
        Ok((stages, build))
    }
}
