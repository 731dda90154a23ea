//! cuFFT and cuBLAS, each opened when it is first needed.

use std::path::PathBuf;
use std::sync::OnceLock;

use gpusetup_driver::{Blas, Driver, Fft, Search};

use crate::{Error, Result};

pub(crate) fn fft() -> Result<&'static Fft> {
    static FFT: OnceLock<Result<Fft>> = OnceLock::new();
    open_once(&FFT, Fft::open)
}

pub(crate) fn blas() -> Result<&'static Blas> {
    static BLAS: OnceLock<Result<Blas>> = OnceLock::new();
    open_once(&BLAS, Blas::open)
}

fn open_once<Library>(
    cell: &OnceLock<Result<Library>>,
    open: fn(&Search) -> Result<Library, gpusetup_driver::Error>,
) -> Result<&Library> {
    let search = || {
        let driver_version = Driver::load()?.version()?;
        open(&Search { driver_version, folders: toolkit_folders() })
    };
    cell.get_or_init(|| search().map_err(Error::driver)).as_ref().map_err(Error::clone)
}

#[expect(clippy::disallowed_methods, reason = "the running program has no `Environment`")]
fn toolkit_folders() -> Vec<PathBuf> {
    let named = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(std::env::var_os);
    // An empty one would mean the working folder, from which nobody expects code to be loaded.
    let roots = named.filter(|root| !root.is_empty()).chain(["/usr/local/cuda".into()]);
    roots.flat_map(|root| ["lib64", "lib"].map(|name| PathBuf::from(&root).join(name))).collect()
}
