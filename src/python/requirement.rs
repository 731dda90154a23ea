//! A package with limits on its version, as in `numpy>=1.17,<1.24`.

use std::fmt;

use pep440_rs::{Operator, VersionSpecifiers, release_specifiers_to_ranges};

use super::distribution::normal_name;
use crate::sys::failure::{Failure, Result};

#[derive(Clone, Debug)]
pub(crate) struct Requirement {
    pub name: String,
    limits: VersionSpecifiers,
    text: String,
}

impl Requirement {
    /// Takes text from a table row.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let (head, limits) =
            text.split_at(text.find(['<', '>', '=', '!', '~']).unwrap_or(text.len()));
        let invalid = |why: String| {
            Failure::cannot(format!("{text:?} in gpusetup's tables is no requirement: {why}"))
                .hint("correct that row; docs/profiles.md describes the fields")
        };
        let name = head.split('[').next().unwrap_or(head).trim();
        if !name.starts_with(|c: char| c.is_ascii_alphanumeric()) {
            return Err(invalid("it does not start with a name".to_owned()));
        }
        Ok(Self {
            name: normal_name(name),
            limits: limits.parse().map_err(|error| invalid(format!("{error}")))?,
            text: text.to_owned(),
        })
    }

    /// From a package's metadata, as in `numpy[extra] (>=1.17, <2)`, without its condition.
    pub(super) fn declared(text: &str) -> Option<Self> {
        let plain = Self::parse(&text.replace([' ', '(', ')'], "")).ok()?;
        // pip takes no extras in a constraint.
        let limits = plain.text.find(['<', '>', '=', '!', '~']).map_or("", |at| &plain.text[at..]);
        Some(Self { text: format!("{}{limits}", plain.name), ..plain })
    }

    /// Whether a later version may fail it.
    pub(crate) fn has_ceiling(&self) -> bool {
        let is_floor =
            |operator| matches!(operator, Operator::GreaterThan | Operator::GreaterThanEqual);
        self.limits.iter().any(|limit| !is_floor(*limit.operator()))
    }

    /// Both at once; `None` if no version would do.
    pub(crate) fn and(&self, other: &Self) -> Option<Self> {
        let versions = |need: &Self| release_specifiers_to_ranges(need.limits.clone());
        let both = other.limits.iter().fold(self.clone(), |so_far, limit| {
            let comma = if so_far.limits.is_empty() { "" } else { "," };
            let narrower = Self {
                name: self.name.clone(),
                limits: so_far.limits.iter().chain([limit]).cloned().collect(),
                text: format!("{so_far}{comma}{limit}"),
            };
            if versions(&narrower) == versions(&so_far) { so_far } else { narrower }
        });
        (!versions(&both).is_empty()).then_some(both)
    }

    pub(crate) fn admits(&self, version: &str) -> bool {
        version.parse().is_ok_and(|version| self.limits.contains(&version))
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_follow_pips_rules() {
        let numpy = Requirement::parse("NumPy>=1.17,<1.24,!=1.19.5").unwrap();
        let admitted = ["1.13.3", "1.19.4", "1.19.5", "1.21.5+nv1", "1.24.0", "unknown"]
            .map(|version| numpy.admits(version));
        assert_eq!(admitted, [false, true, false, true, false, false]);
        assert_eq!(numpy.name, "numpy");
        let core = Requirement::parse("cuda_core[extra]").unwrap();
        assert!(core.name == "cuda-core" && core.admits("0.1"));
    }

    #[test]
    fn a_bad_row_is_refused() {
        for text in ["numpy>>1", "--index-url=x", ""] {
            assert!(Requirement::parse(text).is_err(), "{text}");
        }
    }
}
