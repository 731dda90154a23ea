//! Findings as text. `doctor` and `explain` share the form.

use serde_json::{Value, json};

use super::output::printable;
use super::{Show, Style, lines};
use crate::doctor::{Finding, Severity};
use crate::sys::Status;

pub(super) fn text(findings: &[Finding], evidence_label: &str) -> String {
    let one = |finding: &Finding| {
        let fix = lines(finding.fix.lines().map(|line| format!("    {}", printable(line))));
        let (message, evidence) = (printable(&finding.message), printable(&finding.evidence));
        format!(
            "{} [{}]: {message}\n  {evidence_label}: {evidence}\n  fix:\n{fix}",
            finding.severity, finding.id
        )
    };
    findings.iter().map(one).collect::<Vec<_>>().join("\n\n")
}

/// What `explain` has found.
impl Show for Vec<Finding> {
    fn json(&self) -> Value {
        json!({ "findings": self })
    }

    fn text(&self, _: Style) -> Vec<String> {
        let none = "No known failure is in this log. On the machine that failed, `gpusetup doctor` may find the cause.";
        vec![if self.is_empty() { none.to_owned() } else { text(self, "line") }]
    }

    fn status(&self) -> Status {
        Status::of_check(self.iter().all(|finding| finding.severity != Severity::Error))
    }
}
