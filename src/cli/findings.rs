//! Findings as text. `doctor` and `explain` share the form.

use super::output::printable;
use crate::doctor::{Finding, Severity};
use crate::sys::failure::Status;

pub(super) fn text(findings: &[Finding], evidence_label: &str) -> String {
    let one = |finding: &Finding| {
        let fix = finding
            .fix
            .lines()
            .map(|line| format!("    {}", printable(line)))
            .collect::<Vec<_>>()
            .join("\n");
        let (message, evidence) = (printable(&finding.message), printable(&finding.evidence));
        format!(
            "{} [{}]: {message}\n  {evidence_label}: {evidence}\n  fix:\n{fix}",
            finding.severity, finding.id
        )
    };
    findings.iter().map(one).collect::<Vec<_>>().join("\n\n")
}

pub(super) fn status(findings: &[Finding]) -> Status {
    Status::of_check(findings.iter().all(|finding| finding.severity != Severity::Error))
}
