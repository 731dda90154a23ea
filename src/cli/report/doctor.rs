//! What `gpusetup doctor` has found, as text and as JSON.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Show, Style, facts, findings, lines, output};
use crate::doctor::{Package, Severity};
use crate::ops::doctor::Report;
use crate::sys::{Status, words};

impl Show for Report {
    fn json(&self) -> Value {
        let Self { seen, diagnosis, .. } = self;
        let python = seen.python.as_ref().ok().map(|python| {
            let package = |package: &Package| {
                json!({
                    "name": package.name,
                    "version": package.version,
                    "verdict": package.verdict(),
                })
            };
            let packages: Value = python.packages.iter().map(package).collect();
            json!({
                "program": python.program.to_string_lossy(),
                "version": python.version,
                "numpy": python.numpy,
                "packages": packages,
            })
        });
        let unreadable = self
            .unreadable
            .iter()
            .map(|(path, reason)| json!({ "path": path.to_string_lossy(), "reason": reason }));
        let mut report = Value::from(facts::json(&seen.machine));
        report["python"] = json!(python);
        report["findings"] = json!(diagnosis.findings);
        report["not_checked"] = json!(diagnosis.not_checked);
        report["unreadable"] = unreadable.collect();
        report
    }

    fn text(&self, _: Style) -> Vec<String> {
        let Self { seen, diagnosis, .. } = self;
        let mut parts = vec![facts::table(&seen.machine)];
        if let Ok(python) = &seen.python {
            let numpy = python
                .numpy
                .as_ref()
                .map(|version| format!(", NumPy {version}"))
                .unwrap_or_default();
            let none = if python.packages.is_empty() { ", no GPU libraries" } else { "" };
            let heading = vec![format!(
                "Python {} ({}){numpy}{none}",
                python.version,
                python.program.display()
            )];
            let row = |package: &Package| {
                let verdict = package
                    .verdict()
                    .map_or("not judged".to_owned(), |verdict| verdict.to_string());
                vec![format!("  {}", package.name), package.version.clone(), verdict]
            };
            parts.push(output::table(
                &[heading].into_iter().chain(python.packages.iter().map(row)).collect::<Vec<_>>(),
            ));
        }
        parts.push(findings::text(&diagnosis.findings, "seen"));

        let mut by_reason: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for skipped in &diagnosis.not_checked {
            by_reason.entry(&skipped.reason).or_default().push(skipped.check);
        }
        let skipped = by_reason
            .iter()
            .map(|(reason, checks)| format!("Not checked: {} ({reason})", checks.join(", ")));
        let unreadable = self
            .unreadable
            .iter()
            .map(|(path, reason)| format!("Not read: {} ({reason})", path.display()));
        parts.push(lines(skipped.chain(unreadable).map(|line| output::printable(&line))));

        let count = |severity| {
            diagnosis.findings.iter().filter(|finding| finding.severity == severity).count()
        };
        parts.push(match (count(Severity::Error), count(Severity::Warning)) {
            (0, 0) if seen.machine.sm.is_none() => "There is no GPU to check.".to_owned(),
            (0, 0) if diagnosis.not_checked.is_empty() && self.unreadable.is_empty() => {
                "No problems found.".to_owned()
            }
            (0, 0) => "No problems found. What is listed above was not checked.".to_owned(),
            (errors, warnings) => {
                format!(
                    "{} and {}.",
                    words::count(errors, "error"),
                    words::count(warnings, "warning")
                )
            }
        });
        parts
    }

    fn status(&self) -> Status {
        self.diagnosis.findings.status()
    }
}
