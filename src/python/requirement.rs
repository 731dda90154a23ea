//! A package with limits on its version, as in `numpy>=1.17,<1.24`.

use std::fmt;
use std::sync::LazyLock;

use gpusetup_profiles::Version;
use pep440_rs::{Operator, VersionSpecifier, VersionSpecifiers, release_specifiers_to_ranges};
use pep508_rs::{MarkerEnvironment, MarkerEnvironmentBuilder, MarkerTree, VersionOrUrl};
use regex::bytes::Regex;

use super::Interpreter;
use crate::sys::{Failure, Result};

/// What makes `pep508_rs` panic or run out of stack: a name or extra that ends in punctuation, a text
/// on the left of `~=`, and a hundred parentheses.
static MALFORMED: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"(?-u)^[^<>=!~;@(]*[-_.]([^-.\w]|$)|['"][^\w'"]*~=|(\([^(]*){100}"#).ok()
});

#[derive(Clone, Debug)]
pub(crate) struct Requirement {
    pub name: String,
    limits: VersionSpecifiers,
    text: String,
    /// Such as `[cublas,cufft]`.
    extras: String,
}

impl Requirement {
    /// Takes text from a table row.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let invalid = |why: String| {
            Failure::cannot(format!("{text:?} in gpusetup's tables is no requirement: {why}"))
                .hint("correct that row; docs/libraries.md describes the fields")
        };
        if text.contains([';', '@']) {
            return Err(invalid("it has a condition or a URL".to_owned()));
        }
        let (plain, _) = Self::read(text).map_err(invalid)?;
        Ok(Self { text: text.to_owned(), ..plain })
    }

    /// From a package's metadata, as in `numpy[extra] (>=1.17, <2); python_version < "3.9"`. `None`
    /// if it cannot be read, or its condition does not hold.
    pub(super) fn declared(text: &str, python: Option<&Interpreter>) -> Option<Self> {
        let (plain, condition) = Self::read(text).ok()?;
        match python {
            Some(python) => {
                holds(&condition, &python.version.to_string(), python.micro, &python.cpu)
            }
            // What depends on an unknown Python does not hold.
            None => ["0.0", "99.0"].iter().all(|version| holds(&condition, version, 0, "")),
        }
        .then_some(plain)
    }

    /// Its text has no extras, which pip does not take in a constraint.
    pub(super) fn read(text: &str) -> Result<(Self, MarkerTree), String> {
        if MALFORMED.as_ref().is_some_and(|malformed| malformed.is_match(text.as_bytes())) {
            return Err("it is malformed".to_owned());
        }
        let parsed =
            text.parse::<pep508_rs::Requirement>().map_err(|error| error.message.to_string())?;
        let limits = match parsed.version_or_url {
            Some(VersionOrUrl::VersionSpecifier(limits)) => limits,
            _ => VersionSpecifiers::empty(),
        };
        let text = format!("{}{limits}", parsed.name).replace(' ', "");
        let extras: Vec<_> = parsed.extras.iter().map(ToString::to_string).collect();
        let extras =
            if extras.is_empty() { String::new() } else { format!("[{}]", extras.join(",")) };
        Ok((Self { name: parsed.name.to_string(), limits, text, extras }, parsed.marker))
    }

    /// Those in the headers of a package's metadata.
    pub(super) fn in_metadata(metadata: &str, python: Option<&Interpreter>) -> Vec<Self> {
        let headers = metadata.lines().take_while(|line| !line.is_empty());
        let declared = headers.filter_map(|line| line.strip_prefix("Requires-Dist:"));
        declared.filter_map(|line| Self::declared(line, python)).collect()
    }

    pub(super) fn has_extras(&self) -> bool {
        !self.extras.is_empty()
    }

    /// A declared one, as pip is asked for it.
    pub(crate) fn with_extras(self) -> Self {
        Self {
            text: format!("{}{}{}", self.name, self.extras, self.limits).replace(' ', ""),
            ..self
        }
    }

    pub(super) fn can_be_met(&self) -> bool {
        !release_specifiers_to_ranges(self.limits.clone()).is_empty()
    }

    /// Whether a later version may fail it.
    pub(crate) fn has_ceiling(&self) -> bool {
        let is_floor =
            |operator| matches!(operator, Operator::GreaterThan | Operator::GreaterThanEqual);
        self.limits.iter().any(|limit| !is_floor(*limit.operator()))
    }

    /// The oldest release that it names as good enough.
    pub(crate) fn floor(&self) -> Option<Version> {
        let floor =
            self.limits.iter().find(|limit| *limit.operator() == Operator::GreaterThanEqual)?;
        Version::leading(&floor.version().to_string())
    }

    /// Both at once; `None` if no version would do.
    pub(crate) fn and(&self, other: &Self) -> Option<Self> {
        let versions = |limits: &[VersionSpecifier]| {
            release_specifiers_to_ranges(limits.iter().cloned().collect())
        };
        let mut limits: Vec<_> = self.limits.iter().chain(other.limits.iter()).cloned().collect();
        let both = versions(&limits);
        if both == versions(&self.limits) {
            return Some(self.clone()).filter(Self::can_be_met);
        }
        // A limit that the others imply is left out, since people read the result.
        for place in (0..limits.len()).rev() {
            if versions(&[&limits[..place], &limits[place + 1..]].concat()) == both {
                limits.remove(place);
            }
        }
        let name = self.text.split(['<', '>', '=', '!', '~']).next().unwrap_or_default();
        let text = limits.iter().map(ToString::to_string).collect::<Vec<_>>().join(",");
        let (limits, text) = (limits.into_iter().collect(), format!("{name}{text}"));
        Some(Self { limits, text, ..self.clone() }).filter(Self::can_be_met)
    }

    pub(crate) fn admits(&self, version: &str) -> bool {
        version.parse().is_ok_and(|version| self.limits.contains(&version))
    }

    /// Whether it admits only releases after this one.
    pub(crate) fn is_above(&self, version: &str) -> bool {
        let up_to =
            Version::leading(version).map(|it| Self::parse(&format!("{}<={it}", self.name)));
        up_to.and_then(Result::ok).is_some_and(|up_to| self.and(&up_to).is_none())
    }

    /// A version that cannot be read is neither admitted nor refused.
    pub(crate) fn refuses(&self, version: &str) -> bool {
        version.parse().is_ok_and(|version| !self.limits.contains(&version))
    }
}

/// What conditions can ask of this Python on Linux.
pub(super) fn environment(version: &str, micro: u32, cpu: &str) -> Option<MarkerEnvironment> {
    let full_version = format!("{version}.{micro}");
    let environment = MarkerEnvironment::try_from(MarkerEnvironmentBuilder {
        implementation_name: "cpython",
        implementation_version: &full_version,
        os_name: "posix",
        platform_machine: cpu,
        platform_python_implementation: "CPython",
        platform_release: "",
        platform_system: "Linux",
        platform_version: "",
        python_full_version: &full_version,
        python_version: version,
        sys_platform: "linux",
    });
    environment.ok()
}

/// Whether a condition holds there, with no extras.
fn holds(condition: &MarkerTree, version: &str, micro: u32, cpu: &str) -> bool {
    environment(version, micro, cpu)
        .is_some_and(|environment| condition.evaluate(&environment, &[]))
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
        for need in ["numpy==1.26.4", "numpy~=1.26", "numpy>1.24"] {
            let need = Requirement::parse(need).unwrap();
            assert!(need.is_above("1.24.0+nv1") && !need.is_above("2.0"), "{need}");
        }
        let core = Requirement::parse("cuda_core[extra]").unwrap();
        assert!(core.name == "cuda-core" && core.admits("0.1"));
    }

    #[test]
    fn joint_limits_leave_out_what_the_others_imply() {
        let joint = |texts: &[&str]| {
            let mut all = texts.iter().map(|text| Requirement::parse(text).unwrap());
            let first = all.next().unwrap();
            all.try_fold(first, |so_far, next| so_far.and(&next)).map(|joint| joint.to_string())
        };
        let numpy = joint(&["numpy<2.5", "numpy>=1.13", "numpy>=1.22,<3", "numpy>=2.0"]);
        assert_eq!(numpy.as_deref(), Some("numpy<2.5,>=2.0"));
        assert_eq!(joint(&["numpy<2", "numpy>=2.0"]), None);
    }

    #[test]
    fn conditions_follow_pips_rules() {
        let python =
            Interpreter::assumed("p".as_ref(), "3.10".parse().unwrap(), "aarch64", "/".as_ref());
        for (marker, expected) in [
            ("python_version >= '3.9'", true),
            ("python_version<\"3.9\"", false),
            ("'3.9' < python_version and platform_machine == 'aarch64'", true),
            ("extra == 'test'", false),
            ("os_name == 'nt' and extra == 'a' or sys_platform != 'win32'", true),
            ("(os_name == 'posix' or extra == 'a') and python_version == '3.1'", false),
            ("platform_machine not in 'x86_64 AMD64'", true),
            ("platform_release > '5' or 'linux' in sys_platform", true),
            ("python_version >=", false),
            ("'posix' ~= os_name", false),
            (&"(".repeat(100_000), false),
        ] {
            let need =
                Requirement::declared(&format!(" A_b[c] (>=1, <2); {marker}"), Some(&python));
            let text = need.map(|need| need.to_string());
            assert_eq!(text.as_deref(), expected.then_some("a-b>=1,<2"), "{marker:.60}");
        }
        let holds_anywhere = |text| Requirement::declared(text, None).is_some();
        assert!(
            holds_anywhere("a; os_name == 'posix'") && !holds_anywhere("a; python_version < '4'")
        );
    }

    #[test]
    fn a_bad_row_is_refused() {
        for text in ["numpy>>1", "--index-url=x", "", "a- >1", "a[b_]", "a; extra == 'b'"] {
            assert!(Requirement::parse(text).is_err(), "{text}");
        }
    }
}
