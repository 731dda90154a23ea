//! Real builds on simulated boards, whose kernels then run on the CPU. `cargo xtask test simulated`
//! runs all that needs a build.

mod array;
mod boards;
mod install;
mod manual;
mod user;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use gpusetup_simulator::{Board, Installation};

use crate::support::nvidia::{self, kept};
use crate::support::{GPUSETUP, Ran, run};

/// This machine, made to look like a board.
struct Simulated(Vec<(&'static str, OsString)>);

impl Simulated {
    fn new(name: &str) -> Self {
        Self::changed(name, |_| {})
    }

    fn changed(name: &str, change: impl FnOnce(&mut Board)) -> Self {
        let mut board = Board::named(name).unwrap();
        change(&mut board);
        let dir = kept(&format!("simulator/{name}-{}-cuda-{}", board.sm, board.cuda));
        Self(Installation::new(board, &dir).unwrap().complete(&kept("simulator")).unwrap())
    }

    fn with(mut self, variable: &'static str, value: &str) -> Self {
        self.0.push((variable, value.into()));
        self
    }

    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = nvidia::command(program);
        command.envs(self.0.iter().cloned());
        command
    }

    fn gpusetup(&self, line: &str) -> Ran {
        run(self.command(GPUSETUP).args(line.split(' ')).current_dir(kept("simulator")))
    }
}

/// The folder of a plain `gpusetup build` on the Xavier NX, and how that went. It fetches the compiler
/// that the other builds need, and leaves their kernels in the cache.
static XAVIER_BUILD: LazyLock<(PathBuf, Ran)> = LazyLock::new(|| {
    (kept("simulator/gpusetup-out"), Simulated::new("xavier-nx").gpusetup("build"))
});

/// The host library of the Python package, as this workspace builds it.
fn host_library() -> &'static Path {
    static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
        // With an example among the targets, it shares all that `cargo test` has compiled.
        let build = ["build", "--locked", "--workspace", "--lib", "--example", "simulate"];
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(build).env("GPUSETUP_ARCH", "none").current_dir(env!("CARGO_MANIFEST_DIR"));
        run(cargo.args((!cfg!(debug_assertions)).then_some("--release"))).exits(0);
        Path::new(GPUSETUP).with_file_name("libgpusetup_array_python.so")
    });
    &LIBRARY
}
