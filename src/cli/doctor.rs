//! `gpusetup doctor`: the facts of a machine, and what is wrong with it.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::path::PathBuf;

use gpusetup_machine::Root;
use gpusetup_toolchain::Host;
use serde_json::{Value, json};

use super::{facts, findings, output};
use crate::doctor::survey::{self, capture, capture::NamedRoot};
use crate::doctor::{self, Diagnosis, Observations, Package, Severity};
use crate::inspect::{self, Verdict};
use crate::sys::failure::{Result, Status};
use crate::sys::words;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The Python whose packages to check [default: python3]
    #[arg(long, value_name = "EXE")]
    python: Option<PathBuf>,
    /// Read a board's root file system, or a capture of one, instead of this machine
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Also pack the files that were read into a .tar.gz for a bug report, without names or serial numbers
    #[arg(long, value_name = "FILE")]
    capture: Option<PathBuf>,
}

impl Args {
    pub(super) fn run(self, host: &Host, as_json: bool) -> Result<Status> {
        let on_package = |name: &str| {
            if std::io::stderr().is_terminal() {
                output::note(&format!("Reading {name}"));
            }
        };
        let (python, profiles) = (self.python.as_deref(), &host.profiles);
        let named = self.root.as_deref().map(|path| NamedRoot::open(path, profiles)).transpose()?;
        let seen = match &named {
            Some(NamedRoot { root, machine, .. }) => {
                survey::other_root(root, machine.clone(), profiles, python, &on_package)?
            }
            None => survey::this_machine(host, python, &on_package)?,
        };
        let root = named.as_ref().map_or(&host.root, |named| &named.root);
        if let Some(file) = &self.capture {
            capture::write(file, root, &seen.machine, profiles)?;
            output::note(&format!("Wrote {}", file.display()));
        }
        let diagnosis = doctor::diagnose(&seen, profiles);
        if as_json {
            output::json(to_json(&seen, &diagnosis, root))?;
        } else {
            output::text(&to_text(&seen, &diagnosis, root))?;
        }
        Ok(findings::status(&diagnosis.findings))
    }
}

/// The worst of what matters in the package's files; `None` if the GPU is unknown.
fn verdict(package: &Package) -> Option<Verdict> {
    let judgements = || package.judgements.iter().map(|(_, judgement)| judgement);
    let worst = judgements()
        .filter(|judgement| inspect::matters(judgement))
        .map(|judgement| judgement.verdict)
        .min();
    let best = judgements()
        .map(
            |judgement| {
                if judgement.containers.native > 0 { Verdict::Native } else { judgement.verdict }
            },
        )
        .max();
    worst.or(best).or((!package.has_device_code).then_some(Verdict::NoDeviceCode))
}

fn to_json(seen: &Observations, diagnosis: &Diagnosis, root: &Root) -> Value {
    let python = seen.python.as_ref().ok().map(|python| {
        let package = |package: &Package| {
            json!({
                "name": package.name,
                "version": package.version,
                "verdict": verdict(package),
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
    let unreadable = root
        .unreadable()
        .into_iter()
        .map(|file| json!({ "path": file.path.to_string_lossy(), "reason": file.reason }));
    let mut report = Value::from(facts::json(&seen.machine));
    report["python"] = json!(python);
    report["findings"] = json!(diagnosis.findings);
    report["not_checked"] = json!(diagnosis.not_checked);
    report["unreadable"] = unreadable.collect();
    report
}

fn to_text(seen: &Observations, diagnosis: &Diagnosis, root: &Root) -> String {
    let mut parts = vec![facts::table(&seen.machine)];
    if let Ok(python) = &seen.python {
        let numpy =
            python.numpy.as_ref().map(|version| format!(", NumPy {version}")).unwrap_or_default();
        let none = if python.packages.is_empty() { ", no GPU libraries" } else { "" };
        let heading =
            vec![format!("Python {} ({}){numpy}{none}", python.version, python.program.display())];
        let row = |package: &Package| {
            let verdict =
                verdict(package).map_or("not judged".to_owned(), |verdict| verdict.to_string());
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
    let unreadable = root
        .unreadable()
        .into_iter()
        .map(|file| format!("Not read: {} ({})", file.path.display(), file.reason));
    parts.push(
        skipped
            .chain(unreadable)
            .map(|line| output::printable(&line))
            .collect::<Vec<_>>()
            .join("\n"),
    );

    let count =
        |severity| diagnosis.findings.iter().filter(|finding| finding.severity == severity).count();
    parts.push(match (count(Severity::Error), count(Severity::Warning)) {
        (0, 0) if seen.machine.sm.is_none() => "There is no GPU to check.".to_owned(),
        (0, 0) if diagnosis.not_checked.is_empty() && root.unreadable().is_empty() => {
            "No problems found.".to_owned()
        }
        (0, 0) => "No problems found. What is listed above was not checked.".to_owned(),
        (errors, warnings) => {
            format!("{} and {}.", words::count(errors, "error"), words::count(warnings, "warning"))
        }
    });
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}
