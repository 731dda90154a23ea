//! A Cargo project: what it depends on, how it is built, and what its build has made.

mod artifacts;
mod build;
pub(crate) mod candle;
mod cudarc;
mod graph;
mod rust;

use std::fs;
use std::path::{Path, PathBuf};

pub(crate) use build::{CargoBuild, Compilers, MEMORY_PER_JOB, OWN_KERNELS, needing_toolkit};
use cargo_metadata::{Metadata, MetadataCommand};
pub(crate) use graph::{Crate, Graph};
pub(crate) use rust::Rust;

use crate::sys::{Failure, Invocation, OnPath, Result, files};

/// What of a project is built, in cargo's own options.
#[derive(Clone, Debug, Default)]
pub(crate) struct Part {
    pub package: Option<String>,
    pub bin: Option<String>,
    pub example: Option<String>,
    pub features: Vec<String>,
    pub no_default_features: bool,
}

impl Part {
    pub(crate) fn is_whole(&self) -> bool {
        [&self.package, &self.bin, &self.example].iter().all(|name| name.is_none())
            && self.feature_options().is_empty()
    }

    fn feature_options(&self) -> Vec<String> {
        let features = self.features.iter().map(|list| format!("--features={list}"));
        features
            .chain(self.no_default_features.then(|| "--no-default-features".to_owned()))
            .collect()
    }
}

/// cargo, for one project.
#[derive(Clone, Debug)]
pub(crate) struct Cargo {
    pub rust: Rust,
    /// cargo runs there, since that is where it and rustup find the project's settings.
    pub dir: PathBuf,
    pub part: Part,
    pub offline: bool,
}

impl Cargo {
    /// The folder of the project at `path`, which is that or its manifest. `libraries` are the names
    /// that the user may have meant instead.
    pub(crate) fn folder_of(path: &Path, libraries: &[&str]) -> Result<PathBuf> {
        let manifest =
            if path.ends_with("Cargo.toml") { path.to_owned() } else { path.join("Cargo.toml") };
        let folder =
            std::path::absolute(&manifest).ok().and_then(|file| file.parent()?.canonicalize().ok());
        folder.filter(|_| manifest.is_file()).ok_or_else(|| {
            if path.exists() {
                Failure::cannot(format!(
                    "{} is no Cargo project: there is no {}",
                    path.display(),
                    manifest.display()
                ))
                .hint("for any other build, give its command, as in `gpusetup build -- make`")
            } else {
                Failure::cannot(format!(
                    "{} is neither a library that gpusetup knows nor a folder",
                    path.display()
                ))
                .hint(format!(
                    "choose from {}, or name the folder of a Cargo project",
                    libraries.join(", ")
                ))
            }
        })
    }

    fn plain(&self, subcommand: &str) -> Invocation {
        let cargo = Invocation::new(&self.rust.cargo).args([subcommand, "--color=never"]);
        cargo.args(self.offline.then_some("--offline")).in_dir(&self.dir)
    }

    /// A subcommand with the package and the features.
    pub(crate) fn command(&self, subcommand: &str) -> Invocation {
        let package = self.part.package.iter().map(|name| format!("--package={name}"));
        self.plain(subcommand).args(package).args(self.part.feature_options())
    }

    fn metadata(&self, options: impl IntoIterator<Item = String>) -> Result<Metadata> {
        let text = answer(&self.plain("metadata").arg("--format-version=1").args(options))?;
        MetadataCommand::parse(text).map_err(|error| {
            Failure::cannot(format!("`cargo metadata` is not understood: {error}"))
        })
    }

    pub(crate) fn workspace(&self) -> Result<Workspace> {
        let metadata = self.metadata(["--no-deps".to_owned()])?;
        let lockfile = metadata.workspace_root.join("Cargo.lock").into();
        Ok(Workspace { lockfile, target_directory: metadata.target_directory.into() })
    }
}

/// Where cargo keeps a project's files.
pub(crate) struct Workspace {
    lockfile: PathBuf,
    pub target_directory: PathBuf,
}

impl Workspace {
    /// Runs `work`, and then undoes what cargo wrote to a missing or outdated lockfile.
    pub(crate) fn keeping_lockfile<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let lockfile = &self.lockfile;
        let (existed, before) = (lockfile.exists(), fs::read(lockfile));
        let outcome = work();
        match before {
            Ok(before) => files::update(lockfile, &before)?,
            // Then there is either nothing to remove, or no right to.
            Err(_) => _ = (!existed).then(|| fs::remove_file(lockfile)),
        }
        outcome
    }
}

/// What a query prints. It may download, so it has no time limit.
fn answer(query: &Invocation) -> Result<String> {
    let output = query.command().output().on_path("run", query.program())?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let said = said
        .find("error")
        .map_or(&*said, |start| &said[start..])
        .trim_end()
        .replace('\n', "\n  | ");
    Err(Failure::failed(format!("cargo cannot read the project\n  $ {query}\n  | {said}")))
}
