//! Runs pip: the user's own, or a pinned one straight from its wheel.

use std::path::{Path, PathBuf};

use gpusetup_profiles::Profiles;

use crate::python::Interpreter;
use crate::recipe::Step;
use crate::sys::failure::{Failure, Result};
use crate::sys::invocation::Invocation;

/// Settings about the user's own packages, which would stop work in a folder of ours.
pub(in crate::recipe) const NOT_FOR_THE_USER: [(&str, &str); 2] =
    [("PIP_USER", "0"), ("PIP_REQUIRE_VIRTUALENV", "0")];

#[derive(Clone)]
pub(super) struct Pip {
    command: Invocation,
    offline: bool,
}

impl Pip {
    pub(super) fn of(python: &Path, offline: bool) -> Self {
        Self { command: Invocation::new(python).args(["-m", "pip"]), offline }
    }

    pub(super) fn from_wheel(python: &Path, wheel: &Path, offline: bool) -> Self {
        Self { command: Invocation::new(python).arg(wheel.join("pip")), offline }
    }

    /// Keeps the user's own modules out of the processes that it starts.
    pub(super) fn sealed(self) -> Self {
        Self { command: self.command.envs([("PYTHONPATH", "")]), ..self }
    }

    fn run(&self, subcommand: &str) -> Invocation {
        self.command.clone().args([subcommand, "--disable-pip-version-check"])
    }

    /// A subcommand that gets files from the user's index, or only from the user's links.
    pub(super) fn fetch(&self, subcommand: &str) -> Invocation {
        self.run(subcommand).args(self.offline.then_some("--no-index")).envs(NOT_FOR_THE_USER)
    }

    /// A subcommand that no setting can send to other files or to another place.
    pub(super) fn isolated(&self, subcommand: &str) -> Invocation {
        self.run(subcommand).arg("--isolated").envs([("PIP_CONFIG_FILE", "/dev/null")])
    }
}

/// Writes a requirement for pip's `--requirement`, which is the only way to give it a hash.
pub(super) fn pin(path: PathBuf, requirement: &str, sha256: Option<&str>) -> Step {
    let hash = sha256.map(|hash| format!(" --hash=sha256:{hash}")).unwrap_or_default();
    Step::Write { path, lines: vec![format!("{requirement}{hash}")] }
}

/// The pip that the tables name for one Python.
pub(super) struct Pinned<'a>(&'a gpusetup_profiles::Python);

impl<'a> Pinned<'a> {
    pub(super) fn of(python: &Interpreter, profiles: &'a Profiles) -> Result<Self> {
        profiles.python(&python.version).map(Self).ok_or_else(|| {
            Failure::cannot(format!(
                "no pip in gpusetup's tables runs on Python {}",
                python.version
            ))
            .hint("name a newer Python with --python")
        })
    }

    pub(super) fn wheel_in(&self, dir: &Path) -> PathBuf {
        dir.join(format!("pip-{}-py3-none-any.whl", self.0.pip))
    }

    /// Any pip since 8 can do this.
    pub(super) fn fetch(&self, users: &Pip, work: &Path, dir: &Path) -> [Step; 2] {
        let list = work.join("pip.txt");
        let download = users.fetch("download").args(["--no-deps", "--only-binary=:all:", "--dest"]);
        [
            pin(list.clone(), &format!("pip=={}", self.0.pip), Some(&self.0.pip_sha256)),
            Step::Run(download.arg(dir).arg("--requirement").arg(list)),
        ]
    }
}
