//! The rows of the files in `findings/`, and the filling in of their texts.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::Severity;

pub(super) type Variables = BTreeMap<String, String>;

/// Narrow rows come before the wide ones that would match the same line.
const TEXT: &str = concat!(
    include_str!("findings/shared.toml"),
    include_str!("findings/warnings.toml"),
    include_str!("findings/containers.toml"),
    include_str!("findings/tensorrt.toml"),
    include_str!("findings/builds.toml"),
    include_str!("findings/driver.toml"),
    include_str!("findings/toolkit.toml"),
    include_str!("findings/wheels.toml"),
    include_str!("findings/libraries.toml"),
    include_str!("findings/python.toml"),
    include_str!("findings/gpu.toml"),
    include_str!("findings/downloads.toml"),
    include_str!("findings/general.toml"),
);

#[expect(clippy::expect_used, reason = "the files are compiled in, and every test reads them")]
pub(super) static CATALOGUE: LazyLock<Catalogue> =
    LazyLock::new(|| toml::from_str(TEXT).expect("the findings are valid"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Catalogue {
    pub ignore: String,
    pub status_pattern: String,
    pub libraries: BTreeMap<String, String>,
    pub clues: BTreeMap<String, Vec<String>>,
    pub providers: BTreeMap<String, String>,
    snippets: BTreeMap<String, Vec<Part>>,
    #[serde(rename = "finding")]
    pub rows: Vec<Row>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Row {
    pub id: String,
    pub when: Option<String>,
    pub severity: Severity,
    pub is_symptom: bool,
    follows: Vec<String>,
    pub about: Option<String>,
    pub guesses_library: bool,
    pub may_pass: bool,
    pub patterns: Vec<String>,
    pub weak: Vec<String>,
    pub statuses: Vec<u32>,
    message: Vec<Part>,
    fix: Vec<Part>,
    checked_fix: Option<Vec<Part>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Part {
    Text(String),
    FirstOf(Vec<String>),
}

impl Catalogue {
    /// The row that gives the fix when a check finds this.
    pub(super) fn checked(&self, id: &str) -> Option<&Row> {
        self.rows.iter().filter(|row| row.id == id).max_by_key(|row| row.checked_fix.is_some())
    }
}

impl Row {
    /// Whether the other one's failure brings on this one's.
    pub(super) fn follows(&self, cause: &Self) -> bool {
        let kind = cause.id.split('.').next();
        self.follows.iter().any(|name| *name == cause.id || Some(name.as_str()) == kind)
    }

    pub(super) fn message(&self, variables: &Variables) -> String {
        render(&self.message, variables, " ")
    }

    /// The fix for a check, which knows the cause.
    pub(super) fn checked_fix(&self, variables: &Variables) -> String {
        render(self.checked_fix.as_ref().unwrap_or(&self.fix), variables, "\n")
    }

    pub(super) fn fix(&self, variables: &Variables) -> String {
        render(&self.fix, variables, "\n")
    }
}

fn render(parts: &[Part], variables: &Variables, separator: &str) -> String {
    let filled = parts.iter().filter_map(|part| match part {
        Part::Text(text) => fill(text, variables),
        Part::FirstOf(texts) => texts.iter().find_map(|text| fill(text, variables)),
    });
    filled.filter(|text| !text.is_empty()).collect::<Vec<_>>().join(separator)
}

/// The variable that `text` starts with, just after a brace, and the text after it. Other braces,
/// such as the shell's, are plain text.
fn placeholder(text: &str) -> Option<(&str, &str)> {
    let is_name = |name: &str| {
        name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_')
    };
    text.split_once('}').filter(|(name, _)| is_name(name))
}

/// `None` if some variable is unknown. Values are never read as templates themselves.
fn fill(template: &str, variables: &Variables) -> Option<String> {
    let mut pieces = template.split('{');
    let mut text = pieces.next()?.to_owned();
    for piece in pieces {
        match placeholder(piece) {
            Some((name, rest)) => {
                let snippet = || Some(render(CATALOGUE.snippets.get(name)?, variables, "\n"));
                text += &(variables.get(name).cloned().or_else(snippet)? + rest);
            }
            None => text.extend(["{", piece]),
        }
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_exactly_the_ids() {
        let manual = include_str!("../../docs/findings.md").lines();
        let mut listed: Vec<_> = manual
            .filter_map(|line| line.strip_prefix("| `")?.split('`').next())
            .filter(|id| id.contains('.'))
            .collect();
        let mut ids: Vec<_> = CATALOGUE.rows.iter().map(|row| row.id.as_str()).collect();
        listed.sort_unstable();
        ids.sort_unstable();
        ids.dedup();
        assert_eq!(listed, ids);
    }

    #[test]
    fn rows_name_only_causes_and_libraries_that_exist() {
        let profiles = gpusetup_profiles::Profiles::load(None).unwrap();
        for name in CATALOGUE.rows.iter().flat_map(|row| &row.follows) {
            let row = Row { follows: vec![name.clone()], ..Row::default() };
            assert!(CATALOGUE.rows.iter().any(|cause| row.follows(cause)), "{name}");
        }
        let about = CATALOGUE.rows.iter().flat_map(|row| &row.about);
        for name in about.chain(CATALOGUE.libraries.keys()) {
            assert!(profiles.python_library(name).is_some(), "{name}");
        }
    }

    #[test]
    fn no_pattern_has_a_repeat_that_would_burst_the_automaton() {
        let long = regex::Regex::new(r"[\].)]\{\d*,\d\d+\}").unwrap();
        let all = CATALOGUE.rows.iter().flat_map(|row| row.patterns.iter().chain(&row.weak));
        assert_eq!(all.filter(|pattern| long.is_match(pattern)).collect::<Vec<_>>(), [""; 0]);
    }

    #[test]
    fn parts_with_unknown_variables_are_left_out() {
        let variables =
            Variables::from([("a".into(), "{b}".into()), ("flag".into(), String::new())]);
        assert_eq!(fill("{flag}x {a} ${PATH:+y}", &variables).as_deref(), Some("x {b} ${PATH:+y}"));
        assert_eq!(fill("{a} {b}", &variables), None);
    }
}
