//! Counts the kernels that CuPy and PyCUDA compile themselves, by what they add to their caches.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gpusetup_machine::Environment;

use crate::files;

/// A library's kernel cache, as it was before the run.
pub(super) struct LibraryCache {
    /// `None` if the library is told to keep none.
    dir: Option<PathBuf>,
    before: HashSet<(PathBuf, Option<SystemTime>)>,
}

impl LibraryCache {
    pub(super) fn cupy(env: &Environment) -> Self {
        let dir = env
            .path("CUPY_CACHE_DIR")
            .or_else(|| Some(env.path("HOME")?.join(".cupy/kernel_cache")));
        Self::new(dir.filter(|_| !env.is_on("CUPY_CACHE_IN_MEMORY")))
    }

    pub(super) fn pycuda(env: &Environment) -> Self {
        let dir = env.path("PYCUDA_CACHE_DIR").or_else(|| Some(env.user_cache()?.join("pycuda")));
        Self::new(dir.filter(|_| env.get("PYCUDA_DISABLE_CACHE").is_none()))
    }

    fn new(dir: Option<PathBuf>) -> Self {
        let mut cache = Self { dir, before: HashSet::new() };
        cache.before = cache.kernels().unwrap_or_default();
        cache
    }

    /// The kernels written since; `None` if that cannot be seen.
    pub(super) fn compiled(&self) -> Option<usize> {
        Some(self.kernels()?.difference(&self.before).count())
    }

    /// With their times, since CuPy writes some kernels again in every run.
    fn kernels(&self) -> Option<HashSet<(PathBuf, Option<SystemTime>)>> {
        let paths = kernel_files(self.dir.as_ref()?);
        let with_time = |path: PathBuf| {
            let time = path.metadata().and_then(|metadata| metadata.modified()).ok();
            (path, time)
        };
        Some(paths.into_iter().map(with_time).collect())
    }
}

pub(super) fn kernel_files(cache: &Path) -> Vec<PathBuf> {
    let mut paths = files::all_under(cache);
    paths.retain(|path| {
        path.extension().is_some_and(|ending| ending == "cubin" || ending == "ltoir")
    });
    paths
}
