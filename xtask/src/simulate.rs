//! Builds the simulator and gpusetup, and hands over to the simulator's own program.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::cargo;

/// It returns only if that fails. The command runs in the folder that the chore was started in.
pub(crate) fn run(sh: &Shell, arguments: &[OsString]) -> Result<()> {
    // With `--workspace`, it shares all that `cargo test` compiles.
    let build = cmd!(sh, "cargo build --workspace --bin gpusetup --example simulate");
    Err(Command::new(cargo::program(build, "simulate")?).args(arguments).exec().into())
}
