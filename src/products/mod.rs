//! What a build leaves behind: its files, its manifest, and the note of where they are.

mod check;
mod layout;
mod makefiles;
mod manifest;
pub(crate) mod produced;
mod publish;
mod review;

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

pub(crate) use check::{check_program, surplus, unfit_for};
pub(crate) use layout::lay_out;
pub(crate) use manifest::{BuiltTarget, BuiltWheel, GpuRun, Manifest};
pub(crate) use publish::{Product, check_outside, check_replaceable, programs, publish};
pub(crate) use review::{Review, Ruling, has_ending};

use crate::sys::{Result, files};

pub(crate) const SMOKE: &str = "gpusetup-smoke";
pub(crate) const CRATE: &str = "crate";
pub(crate) const DEFAULT_OUT: &str = "gpusetup-out";
const LAST_BUILD: &str = "last-build";

pub(crate) fn remember_last(cache: &Path, out: &Path) -> Result<()> {
    files::replace(&cache.join(LAST_BUILD), out.as_os_str().as_bytes())
}

/// The folder of this user's last build.
pub(crate) fn last(cache: &Path) -> Option<PathBuf> {
    fs::read(cache.join(LAST_BUILD)).ok().map(|path| OsString::from_vec(path).into())
}
