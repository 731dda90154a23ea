//! All that the plan for a Python library depends on.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use gpusetup_machine::Memory;
use gpusetup_profiles::{Cuda, Sm};
use gpusetup_toolchain::{Compiler, Target};

use super::Recipe;
use crate::inspect::System;
use crate::python::{Distribution, Interpreter, Library, Limit};
use crate::recipe::Toolkit;
use crate::sys::failure::Result;
use crate::sys::invocation::{prefixed, quote};

pub(crate) struct PythonSetup {
    /// Whether this is the machine that gpusetup runs on. A plan for another can only be printed.
    pub is_here: bool,
    pub targets: Vec<Target>,
    pub python: Interpreter,
    /// In the order of Python's search path.
    pub installed: Vec<Distribution>,
    /// What they ask of each other. The builds of the library, which are replaced, ask nothing.
    pub limits: Vec<Limit>,
    /// Whether its NumPy dies of an illegal instruction.
    pub numpy_crashes: bool,
    /// The toolkit's release or, with none, the one that the board should have.
    pub cuda: Cuda,
    pub toolkit: Option<Toolkit>,
    /// The toolkit's nvcc, or why there is none to build with.
    pub compiler: Result<Compiler>,
    /// The g++ that nvcc runs unless it is told another.
    pub default_gxx: Option<PathBuf>,
    pub has_driver: bool,
    pub memory: Option<Memory>,
    pub cores: usize,
    /// The present values of [`Self::LISTS`].
    pub lists: BTreeMap<&'static str, OsString>,
    /// gpusetup's folder for this work.
    pub cache: PathBuf,
    /// What the user should know of all this.
    pub notes: Vec<String>,
}

/// A variable that the user's programs need.
#[derive(Clone, Debug)]
pub(crate) struct Export {
    pub name: &'static str,
    value: String,
    is_prefix: bool,
}

impl Export {
    pub(super) fn set(name: &'static str, value: impl fmt::Display) -> Self {
        Self { name, value: value.to_string(), is_prefix: false }
    }

    pub(crate) fn prefix(name: &'static str, dir: &Path) -> Self {
        Self { is_prefix: true, ..Self::set(name, dir.display()) }
    }
}

/// The line for a shell's profile.
impl fmt::Display for Export {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name;
        let rest =
            if self.is_prefix { format!("\"${{{name}:+:${name}}}\"") } else { String::new() };
        write!(f, "export {name}={}{rest}", quote(&self.value))
    }
}

impl PythonSetup {
    /// The variables that list folders, and that plans add to.
    pub(crate) const LISTS: [&str; 4] = ["PATH", "CPATH", "LIBRARY_PATH", "LD_LIBRARY_PATH"];

    pub(crate) fn sms(&self) -> Vec<Sm> {
        self.targets.iter().map(|target| target.sm).collect()
    }

    /// What a wheel's modules will be loaded by.
    pub(crate) fn system(&self) -> System {
        System {
            name: "this Python's machine".to_owned(),
            cpu: Some(self.python.cpu.clone()),
            glibc: self.python.glibc.clone(),
            toolkits: vec![self.cuda],
        }
    }

    /// The one that `import` finds.
    pub(crate) fn visible(&self, name: &str) -> Option<&Distribution> {
        self.installed.iter().find(|distribution| distribution.name == name)
    }

    pub(crate) fn builds_of(&self, library: Library) -> impl Iterator<Item = &Distribution> {
        self.installed.iter().filter(move |distribution| library.owns(&distribution.name))
    }

    /// One of [`Self::LISTS`], with `dirs` put first.
    pub(super) fn prefixed(&self, name: &str, dirs: impl IntoIterator<Item = PathBuf>) -> OsString {
        prefixed(dirs, self.lists.get(name).map(OsString::as_os_str))
    }

    pub(crate) fn exports(&self, library: Library) -> Vec<Export> {
        let Some(toolkit) = &self.toolkit else { return Vec::new() };
        let mut exports = (Recipe::of(library).exports)(self, toolkit);
        exports.extend(
            (!toolkit.is_searched).then(|| Export::prefix("LD_LIBRARY_PATH", &toolkit.libraries)),
        );
        exports
    }

    /// The variables as they are once the user has followed `exports`.
    pub(super) fn with(&self, exports: &[Export]) -> Vec<(String, String)> {
        let value = |export: &Export| {
            if export.is_prefix {
                self.prefixed(export.name, [(&export.value).into()]).to_string_lossy().into_owned()
            } else {
                export.value.clone()
            }
        };
        exports.iter().map(|export| (export.name.to_owned(), value(export))).collect()
    }
}
