//! Asks cargo about a project: what it depends on, and what its build has made.

mod artifacts;
mod graph;

use std::fs;
use std::path::{Path, PathBuf};

pub(crate) use artifacts::{Artifact, artifacts};
pub(crate) use graph::{Crate, Graph};

use crate::failure::{Failure, OnPath, Result};
use crate::files;
use crate::invocation::Invocation;

const CANDLE_PROGRAM: [(&str, &str); 3] = [
    ("Cargo.toml", include_str!("../../patches/candle-smoke/Cargo.toml")),
    ("Cargo.lock", include_str!("../../patches/candle-smoke/Cargo.lock")),
    ("smoke.rs", include_str!("../../patches/candle-smoke/smoke.rs")),
];

/// A file that is right already keeps its time, so that cargo has nothing to redo.
pub(crate) fn unpack_candle_program(dir: &Path) -> Result<()> {
    CANDLE_PROGRAM
        .iter()
        .try_for_each(|(name, text)| files::update(&dir.join(name), text.as_bytes()))
}

/// What of a project is built, in cargo's own options.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "For a Cargo project")]
pub(crate) struct Part {
    /// The package of a workspace to build
    #[arg(short, long, value_name = "NAME")]
    pub package: Option<String>,
    /// Build only this program
    #[arg(long, value_name = "NAME")]
    pub bin: Option<String>,
    /// Build this example instead
    #[arg(long, value_name = "NAME")]
    pub example: Option<String>,
    /// Features to turn on, such as `cuda`
    #[arg(short = 'F', long, value_name = "LIST")]
    pub features: Vec<String>,
    /// Leave the default features off
    #[arg(long)]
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
    pub program: PathBuf,
    /// cargo runs there, since that is where it and rustup find the project's settings.
    pub dir: PathBuf,
    pub part: Part,
    pub offline: bool,
    /// Such as `aarch64-unknown-linux-gnu`.
    pub rust_target: String,
}

impl Cargo {
    /// The folder of the project at `path`, which is that or its manifest.
    pub(crate) fn folder_of(path: &Path) -> Result<PathBuf> {
        let manifest =
            if path.ends_with("Cargo.toml") { path.to_owned() } else { path.join("Cargo.toml") };
        let folder =
            std::path::absolute(&manifest).ok().and_then(|file| file.parent()?.canonicalize().ok());
        folder.filter(|_| manifest.is_file()).ok_or_else(|| {
            if path.exists() {
                Failure::cannot(format!("{} is no Cargo project: there is no {}", path.display(), manifest.display()))
                    .hint("for any other build, give its command, as in `gpusetup build -- make`")
            } else {
                Failure::cannot(format!("{} is neither a library that gpusetup knows nor a folder", path.display()))
                    .hint("choose from array, cupy, pycuda and candle, or name the folder of a Cargo project")
            }
        })
    }

    fn plain(&self, subcommand: &str) -> Invocation {
        let cargo = Invocation::new(&self.program).args([subcommand, "--color=never"]);
        cargo.args(self.offline.then_some("--offline")).in_dir(&self.dir)
    }

    /// A subcommand with the package and the features.
    pub(crate) fn command(&self, subcommand: &str) -> Invocation {
        let package = self.part.package.iter().map(|name| format!("--package={name}"));
        self.plain(subcommand).args(package).args(self.part.feature_options())
    }

    pub(crate) fn workspace(&self) -> Result<Workspace> {
        let text = answer(&self.plain("metadata").args(["--format-version=1", "--no-deps"]))?;
        serde_json::from_str(&text).map_err(|error| {
            Failure::cannot(format!("`cargo metadata` is not understood: {error}"))
        })
    }
}

/// The folders of a project, in cargo's words.
#[derive(serde::Deserialize)]
pub(crate) struct Workspace {
    workspace_root: PathBuf,
    pub target_directory: PathBuf,
}

impl Workspace {
    /// Runs `work`, and then undoes what cargo wrote to a missing or outdated lockfile.
    pub(crate) fn keeping_lockfile<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let lockfile = self.workspace_root.join("Cargo.lock");
        let (existed, before) = (lockfile.exists(), fs::read(&lockfile));
        let outcome = work();
        match before {
            Ok(before) => files::update(&lockfile, &before)?,
            // Then there is either nothing to remove, or no right to.
            Err(_) => _ = (!existed).then(|| fs::remove_file(&lockfile)),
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
