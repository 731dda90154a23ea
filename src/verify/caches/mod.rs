//! The caches in which CuPy, PyCUDA and the driver keep what they compile while programs run.

pub(crate) mod cupy;
pub(crate) mod driver;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gpusetup_machine::Environment;
use serde::Serialize;

use crate::sys::files;

/// Whoever compiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Owner {
    Cupy,
    Pycuda,
    Driver,
}

impl Owner {
    pub(crate) const ALL: [Self; 3] = [Self::Cupy, Self::Pycuda, Self::Driver];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Cupy => "CuPy",
            Self::Pycuda => "PyCUDA",
            Self::Driver => "the driver",
        }
    }

    /// The variable that moves its cache, and the one that turns it off.
    pub(crate) fn variables(self) -> (&'static str, &'static str) {
        match self {
            Self::Cupy => ("CUPY_CACHE_DIR", "CUPY_CACHE_IN_MEMORY"),
            Self::Pycuda => ("PYCUDA_CACHE_DIR", "PYCUDA_DISABLE_CACHE"),
            Self::Driver => ("CUDA_CACHE_PATH", "CUDA_CACHE_DISABLE"),
        }
    }

    /// Where its cache is, or would be if it were on.
    pub(crate) fn dir(self, env: &Environment) -> Option<PathBuf> {
        let usual = || match self {
            Self::Cupy => Some(env.path("HOME")?.join(".cupy/kernel_cache")),
            Self::Pycuda => Some(env.user_cache()?.join("pycuda")),
            Self::Driver => Some(env.path("HOME")?.join(".nv/ComputeCache")),
        };
        std::path::absolute(env.path(self.variables().0).or_else(usual)?).ok()
    }

    fn is_off(self, env: &Environment) -> bool {
        let (_, switch) = self.variables();
        if self == Self::Pycuda { env.get(switch).is_some() } else { env.is_on(switch) }
    }

    /// The files in `dir` that hold its code. The user may name a folder that holds much else.
    pub(crate) fn entries(self, dir: &Path) -> Vec<PathBuf> {
        if self == Self::Driver {
            let own = ('0'..='9').chain('a'..='f').map(|digit| dir.join(digit.to_string()));
            return own.flat_map(|dir| files::all_under(&dir)).collect();
        }
        let mut paths = files::all_under(dir);
        paths.retain(|path| {
            path.extension().is_some_and(|ending| ending == "cubin" || ending == "ltoir")
        });
        paths
    }
}

/// A cache as it was before a run.
pub(crate) struct Cache {
    owner: Owner,
    /// `None` if its owner is told to keep none.
    pub dir: Option<PathBuf>,
    before: HashSet<(PathBuf, Option<SystemTime>)>,
}

impl Cache {
    pub(crate) fn of(owner: Owner, env: &Environment) -> Self {
        let dir = owner.dir(env).filter(|_| !owner.is_off(env));
        let mut cache = Self { owner, dir, before: HashSet::new() };
        cache.before = cache.entries().unwrap_or_default();
        cache
    }

    /// The entries written since; `None` if that cannot be seen.
    pub(crate) fn written(&self) -> Option<Vec<PathBuf>> {
        Some(self.entries()?.difference(&self.before).map(|(path, _)| path.clone()).collect())
    }

    /// With their times, since CuPy writes some kernels again in every run.
    fn entries(&self) -> Option<HashSet<(PathBuf, Option<SystemTime>)>> {
        let with_time = |path: PathBuf| {
            let time = path.metadata().and_then(|metadata| metadata.modified()).ok();
            (path, time.filter(|_| self.owner != Owner::Driver))
        };
        Some(self.owner.entries(self.dir.as_ref()?).into_iter().map(with_time).collect())
    }
}
