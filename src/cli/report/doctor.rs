//! What `gpusetup doctor` has found, as text and as JSON.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Show, Style, facts, findings, lines, output};
use crate::doctor::{Package, Python, Severity, SystemLibrary};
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
        let library = |SystemLibrary { name, version, path, has_cuda }: &SystemLibrary| json!({ "name": name, "version": version, "path": path.to_string_lossy(), "has_cuda": has_cuda });
        report["libraries"] = seen.libraries.iter().map(library).collect();
        report["python"] = json!(python);
        report["findings"] = json!(diagnosis.findings);
        report["not_checked"] = json!(diagnosis.not_checked);
        report["unreadable"] = unreadable.collect();
        report
    }

    fn text(&self, _: Style) -> Vec<String> {
        let Self { seen, diagnosis, .. } = self;
        let mut parts = vec![facts::table(&seen.machine), libraries(&seen.libraries)];
        parts.extend(seen.python.as_ref().map(packages));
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
            (0, 0) => "No problems found. Some checks could not be made.".to_owned(),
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

fn libraries(all: &[SystemLibrary]) -> String {
    let row = |SystemLibrary { name, version, path, has_cuda }: &SystemLibrary| {
        let cuda = has_cuda.map_or("", |has| if has { " with CUDA" } else { " without CUDA" });
        vec![(*name).to_owned(), format!("{version}{cuda}"), path.display().to_string()]
    };
    output::table(&all.iter().map(row).collect::<Vec<_>>())
}

fn packages(Python { program, version, numpy, packages, .. }: &Python) -> String {
    let numpy = numpy.as_ref().map(|version| format!(", NumPy {version}")).unwrap_or_default();
    let none = if packages.is_empty() { ", no GPU libraries" } else { "" };
    let heading = vec![format!("Python {version} ({}){numpy}{none}", program.display())];
    let row = |package: &Package| {
        let verdict = match package.verdict() {
            _ if package.is_cpu_only() => "without CUDA".to_owned(),
            Some(verdict) => verdict.to_string(),
            None => "not judged".to_owned(),
        };
        vec![format!("  {}", package.name), package.version.clone(), verdict]
    };
    output::table(&[heading].into_iter().chain(packages.iter().map(row)).collect::<Vec<_>>())
}
