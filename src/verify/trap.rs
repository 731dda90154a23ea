//! One run under a method that catches JIT, and the traces that it leaves.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::TempDir;

use crate::sys::{Result, files};
use crate::verify::caches::driver;

/// Enough of a cache entry to reach the first kernels in its PTX.
const HEAD: u64 = 4 << 20;

/// How JIT is caught.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Method {
    /// The driver is told to refuse it. Its cache is off too, or code compiled earlier would load.
    JitOff,
    /// The driver gets an empty cache, in which all that it compiles appears.
    WatchedCache,
}

pub(crate) struct Trap {
    method: Method,
    dir: TempDir,
}

/// What the driver has left of the code that it could not load natively.
#[derive(Debug, Default)]
pub(crate) struct Traces {
    /// How often it logged a refusal, or how many modules it compiled.
    pub caught: usize,
    /// Whether it logged that a module had no code to load. That is all it says of a refusal to an old
    /// CUDA runtime.
    pub lacked_code: bool,
    /// For each module that can be told, some of its kernels.
    pub kernels: Vec<Vec<String>>,
    /// Whether all that it refused came by the call that cuFFT makes. The CUDA runtime uses others.
    pub is_like_cufft: bool,
}

impl Trap {
    pub(crate) fn new(method: Method) -> Result<Self> {
        Ok(Self { method, dir: files::temporary_dir()? })
    }

    pub(crate) fn env(&self) -> Vec<(&'static str, OsString)> {
        let off = if self.method == Method::JitOff { "1" } else { "0" };
        vec![
            ("CUDA_DISABLE_PTX_JIT", off.into()),
            ("CUDA_CACHE_DISABLE", off.into()),
            // The user's own limit might keep a module out of the cache.
            driver::unlimited(),
            match self.method {
                Method::JitOff => ("CUDA_LOG_FILE", self.dir.path().join("log").into()),
                Method::WatchedCache => ("CUDA_CACHE_PATH", self.dir.path().into()),
            },
        ]
    }

    pub(crate) fn traces(&self) -> Traces {
        match self.method {
            Method::JitOff => {
                let log = fs::read(self.dir.path().join("log")).unwrap_or_default();
                Traces::of_log(&String::from_utf8_lossy(&log))
            }
            Method::WatchedCache => Traces::of_cache(&files::all_under(self.dir.path())),
        }
    }
}

impl Traces {
    fn of_log(log: &str) -> Self {
        let refusals: Vec<_> =
            log.lines().filter(|line| line.contains("JIT_COMPILATION_DISABLED")).collect();
        let kernel = |line: &str| {
            Some(vec![line.split_once("Kernel (")?.1.split_once(") cannot be found")?.0.to_owned()])
        };
        Self {
            caught: refusals.len(),
            lacked_code: log.contains("No device code available"),
            kernels: log.lines().filter_map(kernel).collect(),
            is_like_cufft: refusals.iter().all(|line| line.ends_with("from cuModuleLoadData")),
        }
    }

    /// The driver files each module under its whole PTX.
    pub(crate) fn of_cache(entries: &[PathBuf]) -> Self {
        let modules: Vec<_> = entries.iter().filter(|path| driver::is_from_jit(path)).collect();
        let kernels = modules.iter().map(|path| kernels_in(path)).filter(|names| !names.is_empty());
        Self { caught: modules.len(), kernels: kernels.collect(), ..Self::default() }
    }
}

/// The first and the last that are in reach. One alone may be from a header that many files include.
fn kernels_in(entry: &Path) -> Vec<String> {
    let head = files::head(entry, HEAD);
    let text = String::from_utf8_lossy(&head);
    let names =
        text.split(".entry ").skip(1).filter_map(|rest| Some(rest.split_once('(')?.0.trim()));
    let names: Vec<_> = names.collect();
    names.first().into_iter().chain(names.last()).map(|&name| name.to_owned()).collect()
}
