//! Paths that stay right when a chore changes its folder.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::Shell;

pub(crate) fn checkout() -> &'static Path {
    let own = Path::new(env!("CARGO_MANIFEST_DIR"));
    own.parent().unwrap_or(own)
}

/// Reads an argument that names a file or folder.
pub(crate) fn absolute(argument: &str) -> io::Result<PathBuf> {
    std::path::absolute(argument)
}

/// Reads an argument that names a program, by its path or on `PATH`.
pub(crate) fn program(argument: &str) -> which::Result<PathBuf> {
    which::which(argument)
}

/// The first file in `dir` whose name has this start and this ending.
pub(crate) fn find(sh: &Shell, dir: &str, start: &str, ending: &str) -> Result<PathBuf> {
    let fits = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(start) && name.ends_with(ending)
    };
    let found = sh.read_dir(dir)?.into_iter().find(fits);
    found.with_context(|| format!("there is no {dir}/{start}*{ending}"))
}
