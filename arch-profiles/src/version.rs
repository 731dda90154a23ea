//! Dotted version numbers.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A version such as `35.4.1`. It prints as written, and `6.2` equals `6.2.0`.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Version(Vec<u32>);

impl Version {
    /// The version at the start of `text`, as in `35.4.1-20230801124926`.
    pub fn leading(text: &str) -> Option<Self> {
        let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
        text[..end].trim_end_matches('.').parse().ok()
    }

    /// The number at `index`, or zero.
    pub fn part(&self, index: usize) -> u32 {
        self.0.get(index).copied().unwrap_or(0)
    }

    /// The same version written with exactly `count` numbers.
    #[must_use]
    pub fn with_parts(&self, count: usize) -> Self {
        Self((0..count).map(|index| self.part(index)).collect())
    }

    /// Whether it begins with the numbers of `start`, as 5.1.2 does with 5.1.
    pub fn starts_with(&self, start: &Self) -> bool {
        self.0.starts_with(&start.0)
    }

    pub(crate) fn parts(&self) -> &[u32] {
        &self.0
    }
}

impl From<(u16, u16)> for Version {
    fn from((major, minor): (u16, u16)) -> Self {
        Self(vec![major.into(), minor.into()])
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        let indices = 0..self.0.len().max(other.0.len());
        indices.clone().map(|i| self.part(i)).cmp(indices.map(|i| other.part(i)))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.trim().split('.').map(str::parse).collect::<Result<_, _>>();
        parts.map(Self).map_err(|_| format!("{text:?} is not a version; write one like 5.1.2"))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.iter().map(u32::to_string).collect::<Vec<_>>().join("."))
    }
}

/// A CUDA release. Its components number their patches apart, so only two numbers count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Cuda {
    /// 11 in 11.4.
    pub major: u32,
    /// 4 in 11.4.
    pub minor: u32,
}

impl Cuda {
    /// Decodes the driver's and `cuda.h`'s form: 11040 is 11.4.
    pub const fn from_number(number: u32) -> Self {
        Self { major: number / 1000, minor: number % 1000 / 10 }
    }

    /// The release at the start of `text`, as in `10.2.300`.
    pub fn leading(text: &str) -> Option<Self> {
        let version = Version::leading(text).filter(|version| version.0.len() >= 2)?;
        Some(Self { major: version.part(0), minor: version.part(1) })
    }
}

impl FromStr for Cuda {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let release = text.parse::<Version>().ok().and_then(|_| Self::leading(text.trim()));
        release.ok_or_else(|| format!("{text:?} is not a CUDA version; write one like 11.4"))
    }
}

impl fmt::Display for Cuda {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}.{}", self.major, self.minor))
    }
}

macro_rules! stored_as_text {
    ($($name:ident),*) => {$(
        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }

        impl From<$name> for String {
            fn from(version: $name) -> Self {
                version.to_string()
            }
        }
    )*};
}
stored_as_text!(Version, Cuda);

#[cfg(test)]
mod tests {
    use super::*;

    fn version(text: &str) -> Version {
        text.parse().unwrap()
    }

    #[test]
    fn versions_compare_by_number() {
        assert!(version("3.10") > version("3.8"));
        assert_eq!(version("6.2"), version("6.2.0"));
        assert_eq!(version("6.2").to_string(), "6.2");
    }

    #[test]
    fn a_version_is_read_from_the_start_of_longer_text() {
        assert_eq!(Version::leading("35.4.1-20230801124926"), Some(version("35.4.1")));
        assert_eq!(Version::leading("2.17.so"), Some(version("2.17")));
        assert_eq!(Version::leading("r35"), None);
        assert_eq!(Cuda::leading("10.2.300"), Some(Cuda::from_number(10020)));
        assert_eq!(Cuda::leading("12"), None);
    }
}
