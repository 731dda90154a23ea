//! The one door to environment variables.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

/// A snapshot of environment variables that remembers which were read, so that a build script can
/// declare exactly those to cargo.
#[derive(Debug, Default)]
pub struct Environment {
    variables: BTreeMap<OsString, OsString>,
    read: Mutex<BTreeSet<String>>,
}

impl Environment {
    /// The variables of this process.
    pub fn current() -> Self {
        std::env::vars_os().collect()
    }

    /// The variable's value. An empty one counts as unset.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.read.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_owned());
        self.variables
            .get(OsStr::new(name))
            .map(OsString::as_os_str)
            .filter(|text| !text.is_empty())
    }

    /// The variable's value as text, without surrounding space.
    pub fn text(&self, name: &str) -> Option<String> {
        let text = self.get(name)?.to_string_lossy().trim().to_owned();
        (!text.is_empty()).then_some(text)
    }

    /// The variable's value as a path.
    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(PathBuf::from)
    }

    /// Whether the variable exists, even if it is empty.
    pub fn is_set(&self, name: &str) -> bool {
        self.get(name).is_some() || self.variables.contains_key(OsStr::new(name))
    }

    /// Whether the variable is set to anything but `0`.
    pub fn is_on(&self, name: &str) -> bool {
        self.text(name).is_some_and(|value| value != "0")
    }

    /// The user's cache folder, by the XDG rules.
    pub fn user_cache(&self) -> Option<PathBuf> {
        let named = self.path("XDG_CACHE_HOME").filter(|path| path.is_absolute());
        named.or_else(|| Some(self.path("HOME")?.join(".cache")))
    }

    /// Every name asked for so far.
    pub fn names_read(&self) -> Vec<String> {
        self.read.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }
}

impl<K: Into<OsString>, V: Into<OsString>> FromIterator<(K, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let variables =
            pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        Self { variables, read: Mutex::default() }
    }
}
