//! What a file holds.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use gpusetup_fatbin::{Arch, Kind};

use crate::{Found, scan_bytes, scan_path};

/// One build of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Code {
    /// Machine code, PTX, or something else.
    pub kind: Kind,
    /// What it was built for.
    pub arch: Arch,
    /// For PTX the version of its language; for a cubin the oldest toolkit that can have built it.
    pub version: Option<(u16, u16)>,
    /// Its size once unpacked.
    pub size: u64,
}

/// One module, built for several targets. The driver picks one of the builds.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Container {
    /// The builds.
    pub codes: Vec<Code>,
    /// False for a stub, which nothing ever launches.
    pub has_kernels: bool,
    /// How its file holds it.
    pub form: Form,
}

/// How a file holds a module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// A fatbin as nvcc leaves it: a file of its own, or registered with the CUDA runtime.
    #[default]
    Regular,
    /// A fatbin that is linked with others before it runs.
    Relocatable,
    /// A fatbin among the data of a program.
    Data,
    /// PTX or a cubin with no fatbin around it.
    Bare,
}

/// What an ELF file asks of the machine that loads it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linkage {
    /// Its CPU, such as `aarch64`.
    pub cpu: String,
    /// Whether it is a program or shared library rather than an object.
    pub is_linked: bool,
    /// Its own name as a shared library.
    pub soname: Option<String>,
    /// The shared libraries that it needs.
    pub needed: Vec<String>,
    /// Where it has the loader look for them first.
    pub search_path: Vec<String>,
    /// The newest version of glibc that it needs, as major and minor number.
    pub glibc: Option<(u16, u16)>,
}

impl Linkage {
    /// The search path of the file at `file`, with `$ORIGIN` filled in.
    pub fn search_dirs(&self, file: &Path) -> Vec<PathBuf> {
        let expand = |dir: &String| {
            let below = dir.strip_prefix("$ORIGIN").or_else(|| dir.strip_prefix("${ORIGIN}"));
            below.map_or_else(|| dir.into(), |below| file.with_file_name(format!(".{below}")))
        };
        self.search_path.iter().map(expand).collect()
    }
}

/// All that was found in one file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Contents {
    /// Each distinct container, and how often it occurs.
    pub containers: BTreeMap<Container, usize>,
    /// `None` for a file with no code for a CPU.
    pub linkage: Option<Linkage>,
}

impl Contents {
    /// What the file at `path` holds itself, which for a wheel or a folder is nothing.
    pub fn of_file(path: &Path) -> io::Result<Self> {
        Self::reported(path, |report| drop(scan_path(path, report)))
    }

    /// Like [`Self::of_file`], for a file in memory.
    pub fn of_bytes(path: &Path, bytes: &[u8]) -> io::Result<Self> {
        Self::reported(path, |report| scan_bytes(path, bytes, report))
    }

    fn reported(path: &Path, scan: impl FnOnce(&mut dyn FnMut(Found))) -> io::Result<Self> {
        let mut own = Ok(Self::default());
        scan(&mut |file| {
            if file.path == path {
                own = file.contents;
            }
        });
        own
    }

    /// Whether any of its modules has code that can be launched.
    pub fn has_kernels(&self) -> bool {
        self.containers.keys().any(|container| container.has_kernels)
    }

    pub(crate) fn add(&mut self, container: Container, count: usize) {
        *self.containers.entry(container).or_default() += count;
    }
}
