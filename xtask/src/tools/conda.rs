//! Tools from conda-forge.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

/// The environment of this name, which is made on first use.
pub(crate) fn environment(sh: &Shell, name: &str, packages: &[&str]) -> Result<PathBuf> {
    let prefix = super::dir(sh).join(name);
    if !prefix.exists() {
        which::which("micromamba").with_context(|| format!("fetching {name} needs micromamba"))?;
        cmd!(
            sh,
            "micromamba create --quiet --yes --prefix {prefix} --channel conda-forge {packages...}"
        )
        .run()?;
    }
    Ok(prefix)
}

pub(crate) fn python(sh: &Shell, version: &str) -> Result<PathBuf> {
    environment(sh, &format!("python-{version}"), &[&format!("python={version}"), "pip"])
}

pub(crate) fn cuda_10_0(sh: &Shell) -> Result<PathBuf> {
    environment(sh, "cuda-10.0", &["cudatoolkit=10.0.130"])
}

pub(crate) fn cuda_12_6(sh: &Shell) -> Result<PathBuf> {
    let packages = [
        "cuda-version=12.6",
        "cuda-nvcc-impl",
        "cuda-cudart-dev",
        "cuda-nvrtc-dev",
        "cuda-driver-dev",
        "cuda-profiler-api",
        "libcublas-dev",
        "libcufft-dev",
        "libcurand-dev",
        "libcusolver-dev",
        "libcusparse-dev",
    ];
    environment(sh, "cuda-12.6", &packages)
}
