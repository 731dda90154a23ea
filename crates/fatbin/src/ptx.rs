//! The directives at the top of a PTX module.

use crate::{Arch, Suffix};

/// The language version and the target of a PTX module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PtxHeader {
    /// Major and minor version of the language.
    pub version: (u16, u16),
    /// The oldest GPU that it can be compiled for.
    pub arch: Arch,
}

impl PtxHeader {
    /// Reads `.version` and `.target`, which only comments and space may precede.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let mut words = text
            .split(|&byte| byte == b'\n')
            .map(|line| {
                &line[..line.windows(2).position(|pair| pair == b"//").unwrap_or(line.len())]
            })
            .flat_map(|line| line.split(|byte| byte.is_ascii_whitespace() || b",\0".contains(byte)))
            .filter(|word| !word.is_empty());
        let mut argument_of = |directive: &[u8]| {
            words.next().filter(|word| *word == directive)?;
            str::from_utf8(words.next()?).ok()
        };
        let (major, minor) = argument_of(b".version")?.split_once('.')?;
        let target = argument_of(b".target")?;
        let target = target.strip_prefix("sm_").or_else(|| target.strip_prefix("compute_"))?;
        let (number, suffix) = match target.split_at_checked(target.len().saturating_sub(1))? {
            (number, "a") => (number, Some(Suffix::Exact)),
            (number, "f") => (number, Some(Suffix::Family)),
            _ => (target, None),
        };
        Some(Self {
            version: (major.parse().ok()?, minor.parse().ok()?),
            arch: Arch { number: number.parse().ok()?, suffix },
        })
    }
}
