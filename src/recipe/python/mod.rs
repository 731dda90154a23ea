//! Builds and installs Python libraries.

mod build;
mod change;
mod cupy;
mod install;
pub(super) mod pip;
mod pycuda;
mod selection;
mod setup;

use std::ffi::OsString;

pub(crate) use build::{Build, Options};
pub(crate) use change::Change;
pub(crate) use install::{Install, Supply, verification_stage};
pub(crate) use selection::{Selection, Wanted};
pub(crate) use setup::{Export, PythonSetup};

use super::Toolkit;
use crate::python::Library;

/// What sets one library's build apart.
pub(crate) struct Recipe {
    /// What its build needs of the toolkit: files to include, and libraries to link.
    pub headers: &'static [&'static str],
    pub libraries: &'static [&'static str],
    /// The variables for its build.
    variables: fn(&Build) -> Vec<(&'static str, OsString)>,
    /// What programs that use it must have set.
    exports: fn(&PythonSetup, &Toolkit) -> Vec<Export>,
    /// What it compiles while programs run.
    pub at_run_time: &'static str,
}

impl Recipe {
    pub(crate) fn of(library: Library) -> &'static Self {
        match library {
            Library::Cupy => &cupy::RECIPE,
            Library::Pycuda => &pycuda::RECIPE,
        }
    }
}
