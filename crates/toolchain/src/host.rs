//! The machine that this process runs on.

use std::path::{Path, PathBuf};

use gpusetup_machine::{Environment, Root};
use gpusetup_profiles::Profiles;

use crate::{Refusal, variable};

/// The doors to the machine that this process runs on, and the tables to judge it by.
#[derive(Debug)]
pub struct Host {
    /// Its environment variables.
    pub env: Environment,
    /// Its file system.
    pub root: Root,
    /// The built-in tables with the user's rows.
    pub profiles: Profiles,
}

impl Host {
    /// Opens the machine and loads the tables.
    pub fn open(env: Environment) -> Result<Self, Refusal> {
        let profiles =
            Profiles::load(env.path(variable::PROFILES).as_deref()).map_err(|error| {
                let hint = format!(
                    "correct it (see docs/profiles.md and docs/libraries.md), or unset {}",
                    variable::PROFILES
                );
                Refusal::new(error.to_string(), hint)
            })?;
        let dir = env.path(variable::TEST_ROOT).unwrap_or_else(|| "/".into());
        let root = Root::open(&dir).map_err(|error| {
            let cause = format!("cannot read {}: {error}", dir.display());
            Refusal::new(cause, format!("unset {}", variable::TEST_ROOT))
        })?;
        Ok(Self { env, root, profiles })
    }

    /// gpusetup's own cache folder, which may not exist yet.
    pub fn cache(&self) -> Result<PathBuf, Refusal> {
        (self.env.path(variable::CACHE))
            .or_else(|| Some(self.env.user_cache()?.join("gpusetup")))
            .and_then(|dir| std::path::absolute(dir).ok())
            .ok_or_else(|| {
                let hint = format!("set HOME, or name a folder in {}", variable::CACHE);
                Refusal::new("there is no cache folder, because HOME is not set", hint)
            })
    }

    /// Where pip may put packages: for the environment of `program`, and those that the user has at hand.
    pub fn python_sites(&self, program: impl AsRef<Path>) -> Vec<PathBuf> {
        let prefixes = [
            self.env.path("VIRTUAL_ENV"),
            self.env.path("CONDA_PREFIX"),
            self.program(program).and_then(|exe| Some(exe.parent()?.parent()?.to_owned())),
            self.env.path("HOME").map(|home| home.join(".local")),
            Some("/usr/local".into()),
        ];
        (prefixes.into_iter().flatten())
            .flat_map(|prefix| self.root.list(prefix.join("lib"), "python3"))
            .flat_map(|lib| ["site-packages", "dist-packages"].map(|site| lib.join(site)))
            .collect()
    }

    /// A program named by its path, or by a name to look for on `PATH`.
    pub fn program(&self, name: impl AsRef<Path>) -> Option<PathBuf> {
        self.programs(name).into_iter().next()
    }

    /// Every match for [`Self::program`], in the order of `PATH`.
    pub(crate) fn programs(&self, name: impl AsRef<Path>) -> Vec<PathBuf> {
        let here = std::env::current_dir().unwrap_or_default();
        let found = which::which_in_all(name.as_ref(), self.env.get("PATH"), here);
        found.map(Iterator::collect).unwrap_or_default()
    }
}
