//! The Python libraries that gpusetup installs, and how to know them once they are built.

use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Library {
    /// CuPy: NumPy's interface on the GPU
    Cupy,
    /// PyCUDA: your own CUDA kernels from Python
    Pycuda,
}

impl Library {
    pub(crate) const ALL: [Self; 2] = [Self::Cupy, Self::Pycuda];

    /// Its name in the tables, on PyPI and after `import`.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Cupy => "cupy",
            Self::Pycuda => "pycuda",
        }
    }

    /// Whether a distribution is one of its builds, which all install the same files.
    pub(crate) fn owns(self, distribution: &str) -> bool {
        distribution.strip_prefix(self.name()).is_some_and(|rest| {
            rest.is_empty() || rest.starts_with("-cuda") || rest.starts_with("-rocm")
        })
    }

    /// The module whose import loads its machine code and what it depends on.
    pub(crate) fn core_module(self) -> &'static str {
        match self {
            Self::Cupy => "cupy",
            Self::Pycuda => "pycuda.gpuarray",
        }
    }

    /// Whether a build of it is for certain GPUs.
    pub(crate) fn has_kernels(self) -> bool {
        !self.device_modules().is_empty()
    }

    /// The modules that hold kernels which nvcc compiled.
    pub(crate) fn device_modules(self) -> &'static [&'static str] {
        match self {
            Self::Cupy => &["cub", "thrust", "_generator_api"],
            Self::Pycuda => &[],
        }
    }
}

impl fmt::Display for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cupy => "CuPy",
            Self::Pycuda => "PyCUDA",
        })
    }
}
