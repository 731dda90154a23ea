//! What is known of one Python.

use std::path::{Path, PathBuf};

use gpusetup_profiles::Version;
use serde::Deserialize;

use super::Distribution;
use crate::sys::{Result, files};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum PipState {
    Missing,
    /// From before 20.3, so it does not know the tags of today's wheels.
    Old,
    Current,
}

/// The fields are those that `describe.py` prints.
#[derive(Clone, Debug, Deserialize)]
#[expect(clippy::struct_excessive_bools, reason = "they are separate facts")]
pub(crate) struct Interpreter {
    #[serde(skip)]
    pub program: PathBuf,
    /// Such as 3.8.
    pub version: Version,
    /// The 10 of 3.8.10.
    #[serde(default)]
    pub micro: u32,
    pub cpu: String,
    /// `None` with another C library.
    pub glibc: Option<Version>,
    /// What tells builds of one version apart, such as `cpython-313t-aarch64-linux-gnu`.
    pub abi: String,
    pub search_path: Vec<PathBuf>,
    /// Where pip puts packages for this user. It is empty if there is no such place.
    pub destinations: Vec<PathBuf>,
    /// Whether those are under the user's home, because the Python's own cannot be written.
    pub installs_for_user: bool,
    pub is_virtual: bool,
    /// Whether its packages belong to the system's package manager (PEP 668).
    pub is_externally_managed: bool,
    pub pip: PipState,
    pub has_ensurepip: bool,
    pub has_venv: bool,
    /// Whether no pip can run on it, as on an Ubuntu before 22.04 without python3-distutils.
    #[serde(default)]
    pub lacks_distutils: bool,
    /// The folder for `Python.h`.
    pub include: PathBuf,
    /// The C and C++ compilers that its extensions are built with.
    pub compilers: Vec<PathBuf>,
}

impl Interpreter {
    /// A Python that cannot be asked, taken to be a distribution's own with an old pip.
    pub(crate) fn assumed(program: &Path, version: Version, cpu: &str, prefix: &Path) -> Self {
        let site = prefix.join(format!("lib/python{version}/site-packages"));
        Self {
            program: program.to_owned(),
            version,
            micro: 0,
            cpu: cpu.to_owned(),
            glibc: None,
            abi: String::new(),
            search_path: vec![site.clone()],
            destinations: vec![site],
            installs_for_user: true,
            is_virtual: false,
            is_externally_managed: false,
            pip: PipState::Old,
            has_ensurepip: false,
            has_venv: true,
            lacks_distutils: false,
            include: PathBuf::new(),
            compilers: Vec::new(),
        }
    }

    /// What it has installed, if it is a Python of this machine.
    pub(crate) fn installed(&self) -> Result<Vec<Distribution>> {
        Ok(Distribution::all(&files::this_root()?, &self.search_path))
    }

    /// Such as `cp38`.
    pub(crate) fn tag(&self) -> String {
        format!("cp{}{}", self.version.part(0), self.version.part(1))
    }

    /// Whether an install may remove it. The system's own packages, and those outside a virtual
    /// environment, are only ever hidden.
    pub(crate) fn may_remove(&self, distribution: &Distribution) -> bool {
        let site = &distribution.site;
        self.destinations.contains(site)
            || (!self.is_virtual && !site.starts_with("/usr/lib") && files::is_writable(site))
    }

    /// Whether it would hide what an install puts in place.
    pub(crate) fn is_before_destination(&self, distribution: &Distribution) -> bool {
        let place = |dir: &Path| self.search_path.iter().position(|listed| listed == dir);
        let destination = self.destinations.first().and_then(|dir| place(dir));
        place(distribution.import_dir()).zip(destination).is_some_and(|(own, new)| own < new)
    }
}
