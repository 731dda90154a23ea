//! What it takes to build for both CPUs against an old glibc.

use std::ffi::OsString;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use super::conda;

const TARGETS: [&str; 2] = ["aarch64-unknown-linux-gnu", "x86_64-unknown-linux-gnu"];
const FROM_PYPI: [&str; 3] = ["cargo-zigbuild==0.24.1", "ziglang==0.17.1", "wheel==0.45.1"];
/// The standard library must be that of the very compiler.
const CONDA_RUST: [&str; 2] = ["rust=1.94.0", "rust-std-aarch64-unknown-linux-gnu=1.94.0"];

/// A `PATH` with Zig, and with a Rust for both CPUs: rustup's or, where that fails, conda-forge's.
pub(crate) fn search_path(sh: &Shell) -> Result<OsString> {
    let tools = super::dir(sh);
    if !tools.join("zig/bin/wheel").exists() {
        cmd!(sh, "python3 -m venv {tools}/zig").run()?;
        cmd!(sh, "{tools}/zig/bin/pip install --quiet --no-compile {FROM_PYPI...}").run()?;
    }
    let mut folders = vec![tools.join("zig/bin")];
    let add_targets = cmd!(sh, "rustup target add {TARGETS...}").quiet().ignore_stderr();
    if tools.join("rust-cross").exists() || add_targets.run().is_err() {
        let rust = conda::environment(sh, "rust-cross", &CONDA_RUST);
        folders.push(rust.context("rustup cannot add Rust's libraries for both CPUs")?.join("bin"));
    }
    super::search_path_with(sh, folders)
}
