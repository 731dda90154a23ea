//! Someone who installs and uses the Python package on a simulated board.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::array::xavier;
use super::{Simulated, XAVIER_BUILD, host_library};
use crate::support::nvidia::toolchain;
use crate::support::python::site_of;
use crate::support::{GPUSETUP, Ran, run};

/// A board with gpusetup and a virtual environment.
pub(super) struct User {
    pub board: Simulated,
    pub home: TempDir,
}

impl User {
    pub(super) fn new(board: Simulated, python: &str, packages: &[&str]) -> Self {
        let user = Self::with_no_environment(board);
        let base = toolchain(&format!("python-{python}/bin/python"));
        run(Command::new(base).args(["-m", "venv"]).arg(user.path("my env"))).exits(0);
        if !packages.is_empty() {
            let install = ["-m", "pip", "install", "--no-compile", "--only-binary=:all:"];
            run(Command::new(user.python()).args(install).args(packages)).exits(0);
        }
        user
    }

    pub(super) fn with_no_environment(board: Simulated) -> Self {
        // It has fetched the compiler, and the Xavier's kernels are in the cache.
        assert!(XAVIER_BUILD.0.exists());
        let user = Self { board, home: tempfile::tempdir().unwrap() };
        run(Command::new("install").args(["-D", GPUSETUP]).arg(user.path("bin/gpusetup"))).exits(0);
        user
    }

    /// As from a release package with kernels for a Xavier, on a machine with no Rust.
    pub(super) fn with_release(mut self) -> Self {
        let mut job = xavier().command(GPUSETUP);
        job.args(["internal", "wheel"]).arg(host_library()).arg("--out");
        run(job.arg(self.path("share/gpusetup"))).exits(0);
        self.board = self.board.with("PATH", "/usr/bin:/bin").with("CARGO_HOME", "/nowhere");
        self
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub(super) fn python(&self) -> PathBuf {
        self.path("my env/bin/python")
    }

    pub(super) fn installed(&self, name: &str) -> PathBuf {
        site_of(&self.path("my env")).join(name)
    }

    pub(super) fn command(&self, program: &Path) -> Command {
        let mut command = self.board.command(program);
        command.env("GPUSETUP_ARRAY_CACHE", self.path("kernel cache")).current_dir(&self.home);
        command
    }

    pub(super) fn gpusetup(&self, line: &str) -> Command {
        let mut command = self.command(&self.path("bin/gpusetup"));
        command.args(line.split(' '));
        command
    }

    pub(super) fn for_python(&self, line: &str) -> Ran {
        run(self.gpusetup(line).arg("--python").arg(self.python()))
    }

    /// The board's root file system does not have the environment, so only its driver names the GPU.
    pub(super) fn doctor(&self) -> Ran {
        run(self.gpusetup("doctor --python").arg(self.python()).env_remove("GPUSETUP_TEST_ROOT"))
    }

    pub(super) fn script(&self, text: &str) -> Ran {
        run(self.command(&self.python()).args(["-c", text]))
    }
}
