//! The rows on Python, and on the releases of its GPU libraries.

use std::fmt;

use serde::Deserialize;

use crate::{Cuda, OfficialWheel, Profiles, Sm, Version};

/// The oldest and the newest of a run of versions.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Vec<T>")]
pub struct Span<T>(pub T, pub T);

impl<T> TryFrom<Vec<T>> for Span<T> {
    type Error = &'static str;

    fn try_from(ends: Vec<T>) -> Result<Self, Self::Error> {
        let [oldest, newest] =
            ends.try_into().map_err(|_| r#"a range is its two ends, as in ["3.8", "3.12"]"#)?;
        Ok(Self(oldest, newest))
    }
}

impl<T: Ord> Span<T> {
    /// Whether `value` is one of the ends, or between them.
    pub fn contains(&self, value: &T) -> bool {
        (&self.0..=&self.1).contains(&value)
    }
}

impl<T: fmt::Display + PartialEq> fmt::Display for Span<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == self.1 { self.0.fmt(f) } else { write!(f, "{} to {}", self.0, self.1) }
    }
}

/// What holds for the Pythons from one version up to that of the next row.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Python {
    pub(crate) from: Version,
    /// The pip that builds use, and installs where the user's is too old.
    pub pip: Version,
    /// The hash of its wheel.
    pub pip_sha256: String,
    /// Limits on a NumPy that gpusetup installs, such as `<1.24`.
    pub numpy: Option<String>,
    /// A major version of NumPy, before the newest, that has wheels for it too.
    pub older_numpy: Option<u32>,
}

/// A release of a Python GPU library.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Package {
    pub(crate) library: String,
    /// Its version, by the rules of PEP 440.
    pub version: String,
    /// The Pythons that it runs on.
    pub python: Span<Version>,
    /// The toolkits that it supports.
    pub cuda: Span<Cuda>,
    /// Whether it brings its own CUDA libraries, so that `cuda` is about the driver.
    #[serde(default)]
    pub brings_cuda: bool,
    /// The releases of other libraries that it goes with, such as `torch==2.10.*`.
    #[serde(default)]
    pub with: Vec<String>,
    /// The releases of NumPy that it works with, such as `>=1.17,<1.24`.
    #[serde(default)]
    pub numpy: String,
    /// What else it needs in order to run.
    #[serde(default)]
    pub requires: Vec<String>,
    /// The GPUs on which it goes wrong.
    #[serde(default)]
    pub not_for: Vec<Sm>,
    #[serde(default)]
    pub(crate) wheels: Vec<OfficialWheel>,
    /// How to build it, if its source is published.
    pub source: Option<Source>,
}

/// A source distribution, and what building it takes.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    /// The hash of the archive. Only one with a `url` may lack it.
    pub sha256: Option<String>,
    /// Its address on its makers' own host, if no index has it.
    pub url: Option<String>,
    /// The packages of its build environment.
    pub requires: Vec<String>,
    /// The modules that its build leaves out when their libraries are missing.
    #[serde(default)]
    pub optional_modules: Vec<String>,
    /// The memory that one job needs.
    pub memory_mib: u32,
    /// What each further job adds; none if the build runs only one.
    pub further_job_mib: Option<std::num::NonZero<u32>>,
    /// The room that the build needs on disk.
    pub disk_mib: u32,
    /// Roughly how long one job takes on a small board.
    pub minutes: Option<u16>,
    /// What the user might do in place of waiting for it.
    pub faster_ways: Option<String>,
}

impl Package {
    /// The wheel that is published for this toolkit, CPU and Python, and for a Jetson this L4T.
    pub fn official_wheel(
        &self,
        cuda: Cuda,
        cpu: &str,
        python: &Version,
        l4t: Option<&Version>,
    ) -> Option<&OfficialWheel> {
        self.wheels.iter().find(|wheel| {
            wheel.cuda.contains(&cuda)
                && wheel.cpus.iter().any(|listed| listed == cpu)
                && wheel.python.as_ref().is_none_or(|span| span.contains(python))
                && wheel.l4t.as_ref().is_none_or(|span| l4t.is_some_and(|l4t| span.contains(l4t)))
        })
    }

    /// Whether it can be had for this CUDA on a machine that is no Jetson.
    pub fn serves_others(&self, cuda: Cuda) -> bool {
        self.wheels.iter().any(|wheel| wheel.l4t.is_none() && wheel.cuda.contains(&cuda))
    }

    /// What tells it from other rows. `14.2` and `14.2.0` are one release.
    pub(crate) fn key(&self) -> (String, Option<Version>, String) {
        let suffix = self.version.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        (self.library.clone(), Version::leading(&self.version), suffix.to_owned())
    }
}

impl Profiles {
    /// The row that covers this version of Python.
    pub fn python(&self, version: &Version) -> Option<&Python> {
        self.pythons.iter().filter(|row| row.from <= *version).max_by_key(|row| &row.from)
    }

    /// Whether a file of this name is a library that only has to load.
    pub fn only_loads(&self, name: &str) -> bool {
        let wheels = self.packages.iter().flat_map(|row| &row.wheels);
        let mut admitted =
            wheels.flat_map(|it| &it.companions).filter(|it| it.only_loads.is_some());
        admitted.any(|companion| companion.file.rsplit('/').next() == Some(name))
    }

    /// The listed releases of a library.
    pub fn packages(&self, library: &str) -> Vec<&Package> {
        self.packages.iter().filter(|row| row.library == library).collect()
    }
}
