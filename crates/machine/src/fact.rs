//! A value together with where it came from.

use std::fmt;
use std::path::PathBuf;

/// A value together with where it came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fact<T> {
    /// What was found.
    pub value: T,
    /// Where it was found.
    pub source: Source,
}

impl<T> Fact<T> {
    pub(crate) fn new(value: T, source: Source) -> Self {
        Self { value, source }
    }
}

/// Where a fact came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// A file, by its path under the root.
    File(PathBuf),
    /// The profile row for the thing named.
    Table(String),
    /// The running CUDA driver.
    Driver,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Table(key) => write!(f, "the table row for {key}"),
            Self::Driver => f.write_str("the CUDA driver"),
        }
    }
}

/// The value of `NAME="value"` in a file such as `/etc/os-release`.
pub(crate) fn assigned(text: &str, name: &str) -> Option<String> {
    let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='))?;
    name_in(value.trim().trim_matches(['"', '\'']))
}

/// The first line of `text`, without the padding of firmware strings.
pub(crate) fn name_in(text: &str) -> Option<String> {
    let name = text.split(['\0', '\n']).next()?.trim();
    (!name.is_empty()).then(|| name.to_owned())
}
