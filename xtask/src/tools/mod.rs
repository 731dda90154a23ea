//! Gets the tools that the chores need. They are kept in one folder between runs.

pub(crate) mod conda;
pub(crate) mod cross;
pub(crate) mod debian;
pub(crate) mod emulation;

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::paths;

/// Names that folder, for the chores and for the tests.
pub(crate) const VARIABLE: &str = "GPUSETUP_TEST_TOOLCHAINS";

pub(crate) fn dir(sh: &Shell) -> PathBuf {
    paths::checkout().join(sh.var_os(VARIABLE).unwrap_or("target/toolchains".into()))
}

/// `PATH`, with these folders first.
pub(crate) fn search_path_with(sh: &Shell, mut folders: Vec<PathBuf>) -> Result<OsString> {
    folders.extend(env::split_paths(&sh.var_os("PATH").unwrap_or_default()));
    Ok(env::join_paths(folders)?)
}

/// Downloads into the current folder, which must hold no other wheel.
pub(crate) fn download_wheel(sh: &Shell, requirement: &str, platform: &str) -> Result<PathBuf> {
    // The oldest wheel, CuPy 9.6.0, needs a Python of its time, and the others take any.
    cmd!(sh, "python3 -m pip download --quiet --no-deps --only-binary=:all: --python-version 3.6")
        .args(["--platform", platform, requirement])
        .run()?;
    paths::find(sh, ".", "", ".whl")
}
