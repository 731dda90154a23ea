//! The caches in which libraries and the driver keep what they compile while programs run.

pub(crate) mod cupy;
pub(crate) mod driver;

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gpusetup_machine::Environment;
use gpusetup_profiles::{KernelCache, Profiles, PythonLibrary};

use crate::sys::files;

/// The variable that moves the driver's cache, and the one that turns it off.
pub(crate) const DRIVER_PLACE: &str = "CUDA_CACHE_PATH";
pub(crate) const DRIVER_SWITCH: &str = "CUDA_CACHE_DISABLE";

/// Whoever compiles.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Owner<'a> {
    Library(&'a PythonLibrary, &'a KernelCache),
    Driver,
}

impl<'a> Owner<'a> {
    pub(crate) fn of(library: &'a PythonLibrary) -> Option<Self> {
        Some(Self::Library(library, library.cache.as_ref()?))
    }

    pub(crate) fn libraries(profiles: &'a Profiles) -> impl Iterator<Item = Self> {
        profiles.installable().into_iter().filter_map(Self::of)
    }

    pub(crate) fn all(profiles: &'a Profiles) -> impl Iterator<Item = Self> {
        Self::libraries(profiles).chain([Self::Driver])
    }

    /// Its name in JSON.
    pub(crate) fn id(self) -> &'a str {
        match self {
            Self::Library(library, _) => &library.name,
            Self::Driver => "driver",
        }
    }

    /// The variable that moves its cache.
    pub(crate) fn variable(self) -> &'a str {
        match self {
            Self::Library(_, cache) => &cache.variable,
            Self::Driver => DRIVER_PLACE,
        }
    }

    pub(crate) fn stale_with(self) -> &'a str {
        match self {
            Self::Library(_, cache) => &cache.stale_with,
            Self::Driver => {
                "another GPU or driver; it also drops old entries when it outgrows CUDA_CACHE_MAXSIZE"
            }
        }
    }

    pub(crate) fn may_hold_ptx(self) -> bool {
        matches!(self, Self::Library(_, cache) if cache.may_hold_ptx)
    }

    /// Where its cache is, or would be if it were on.
    pub(crate) fn dir(self, env: &Environment) -> Option<PathBuf> {
        let usual = || match self {
            Self::Library(_, KernelCache { in_home: Some(dir), .. }) => {
                Some(env.path("HOME")?.join(dir))
            }
            Self::Library(_, cache) => Some(env.user_cache()?.join(cache.in_user_cache.as_ref()?)),
            Self::Driver => Some(env.path("HOME")?.join(".nv/ComputeCache")),
        };
        std::path::absolute(env.path(self.variable()).or_else(usual)?).ok()
    }

    /// The variable that has turned its cache off, if one has.
    pub(crate) fn switched_off_by(self, env: &Environment) -> Option<&'a str> {
        match self {
            Self::Library(_, cache) => cache.switch.as_deref().filter(|switch| {
                env.is_on(switch) || (cache.zero_is_off_too && env.get(switch).is_some())
            }),
            Self::Driver => env.is_on(DRIVER_SWITCH).then_some(DRIVER_SWITCH),
        }
    }

    /// The files in `dir` that hold its code. The user may name a folder that holds much else.
    pub(crate) fn entries(self, dir: &Path) -> Vec<PathBuf> {
        let Self::Library(_, cache) = self else {
            let own = ('0'..='9').chain('a'..='f').map(|digit| dir.join(digit.to_string()));
            return own.flat_map(|dir| files::all_under(&dir)).collect();
        };
        let mut paths = files::all_under(dir);
        paths.retain(|path| {
            cache.endings.iter().any(|ending| path.extension() == Some(ending.as_ref()))
        });
        paths
    }
}

impl fmt::Display for Owner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Library(library, _) => library.fmt(f),
            Self::Driver => f.pad("the driver"),
        }
    }
}

/// A cache as it was before a run.
pub(crate) struct Cache<'a> {
    pub owner: Owner<'a>,
    /// `None` if its owner is told to keep none.
    pub dir: Option<PathBuf>,
    before: HashSet<(PathBuf, Option<SystemTime>)>,
}

impl<'a> Cache<'a> {
    pub(crate) fn of(owner: Owner<'a>, env: &Environment) -> Self {
        let dir = owner.dir(env).filter(|_| owner.switched_off_by(env).is_none());
        let mut cache = Self { owner, dir, before: HashSet::new() };
        cache.before = cache.entries().unwrap_or_default();
        cache
    }

    /// The entries written since; `None` if that cannot be seen.
    pub(crate) fn written(&self) -> Option<Vec<PathBuf>> {
        Some(self.entries()?.difference(&self.before).map(|(path, _)| path.clone()).collect())
    }

    /// All the entries that it has now.
    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        self.dir.iter().flat_map(|dir| self.owner.entries(dir)).collect()
    }

    /// With their times, since CuPy writes some kernels again in every run.
    fn entries(&self) -> Option<HashSet<(PathBuf, Option<SystemTime>)>> {
        let with_time = |path: PathBuf| {
            let time = path.metadata().and_then(|metadata| metadata.modified()).ok();
            (path, time.filter(|_| !matches!(self.owner, Owner::Driver)))
        };
        Some(self.owner.entries(self.dir.as_ref()?).into_iter().map(with_time).collect())
    }
}
