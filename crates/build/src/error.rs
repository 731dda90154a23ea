//! The one error type.

use std::path::Path;
use std::{fmt, io};

use gpusetup_toolchain::Refusal;

/// Why kernels were not built. It prints the cause and, where there is one, the fix.
#[derive(Clone)]
pub struct Error(pub(crate) Refusal);

impl Error {
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Self(Refusal { cause: cause.into(), hints: Vec::new() })
    }

    pub(crate) fn io(verb: &str, path: &Path, error: &io::Error) -> Self {
        Self::new(format!("cannot {verb} {}: {error}", path.display()))
    }

    pub(crate) fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hints.push(hint.into());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The same as `Display`, because that is what a `main` that returns an error prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
