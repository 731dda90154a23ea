//! What can go wrong in the driver.

use std::fmt;

/// A status that the driver returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status(pub i32);

impl Status {
    /// `CUDA_ERROR_OUT_OF_MEMORY`.
    pub const OUT_OF_MEMORY: Self = Self(2);
    /// `CUDA_ERROR_INVALID_IMAGE`: among others, code too new for the driver.
    pub const INVALID_IMAGE: Self = Self(200);
    /// `CUDA_ERROR_NO_BINARY_FOR_GPU`: "no kernel image".
    pub const NO_BINARY_FOR_GPU: Self = Self(209);
    /// `CUDA_ERROR_JIT_COMPILER_NOT_FOUND`.
    pub const JIT_COMPILER_NOT_FOUND: Self = Self(221);
    /// `CUDA_ERROR_JIT_COMPILATION_DISABLED`.
    pub const JIT_DISABLED: Self = Self(223);
}

/// A failure of the driver.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The library cannot be loaded, for the loader's reason.
    NoDriver(String),
    /// A call returned an error.
    Failed {
        /// The function.
        call: &'static str,
        /// What it returned.
        status: Status,
        /// The driver's name for that.
        name: Option<String>,
    },
}

impl Error {
    /// The driver's status, if it got as far as giving one.
    pub fn status(&self) -> Option<Status> {
        match self {
            Self::NoDriver(_) => None,
            Self::Failed { status, .. } => Some(*status),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoDriver(reason) => write!(f, "there is no CUDA driver here ({reason})"),
            Self::Failed { call, status: Status(code), name } => {
                write!(f, "{call} failed with {} ({code})", name.as_deref().unwrap_or("an error"))
            }
        }
    }
}

impl std::error::Error for Error {}
