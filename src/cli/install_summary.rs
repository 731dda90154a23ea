//! What `gpusetup install` says before and after the work.

use std::path::PathBuf;

use gpusetup_profiles::Sm;
use serde::Serialize;
use serde_json::{Value, json};

use super::{output, python_report, verify_report};
use crate::products::BuiltWheel;
use crate::recipe::python::{Change, PythonSetup, Recipe, Selection};
use crate::sys::failure::{Result, Status};
use crate::sys::gpu::probe::Answer;
use crate::sys::invocation::quote;
use crate::verify::{Proof, python};

/// What was found and chosen. `how` is the way to the wheel.
pub(super) fn choices(setup: &PythonSetup, selection: &Selection, how: &str) -> String {
    let PythonSetup { python, cuda, toolkit, targets, .. } = setup;
    let driver = targets
        .first()
        .and_then(|target| target.driver.as_ref())
        .map(|driver| format!(", for {driver}"));
    let place = toolkit.as_ref().map(|toolkit| format!(" in {}", toolkit.home.display()));
    let numpy = selection
        .numpy
        .present
        .as_ref()
        .map_or("no NumPy".to_owned(), |version| format!("NumPy {version}"));
    let rows = [
        ["Target".to_owned(), Sm::join(setup.sms(), ", ") + &driver.unwrap_or_default()],
        ["CUDA".to_owned(), format!("{cuda}{}", place.unwrap_or_default())],
        [
            "Python".to_owned(),
            format!("{} at {}, with {numpy}", python.version, python.program.display()),
        ],
        [selection.library.to_string(), format!("{}, {how}", selection.version)],
    ];
    let notes = notes(setup, selection).into_iter().map(|note| format!("note: {note}"));
    [output::table(&rows)].into_iter().chain(notes).collect::<Vec<_>>().join("\n")
}

pub(super) fn notes(setup: &PythonSetup, selection: &Selection) -> Vec<String> {
    [&setup.notes[..], &selection.notes].concat()
}

pub(super) fn package(setup: &PythonSetup, selection: &Selection) -> Value {
    json!({
        "library": selection.library,
        "version": selection.version,
        "official_wheel": selection.official,
        "python": setup.python.version,
        "cuda": setup.cuda,
        "sms": setup.sms(),
        "new_numpy": (!selection.numpy.is_kept).then(|| selection.numpy.wanted.to_string()),
    })
}

pub(super) fn missing_modules(wheel: &BuiltWheel) -> Option<String> {
    (!wheel.missing_modules.is_empty()).then(|| {
        format!(
            "Its build left out these optional modules, for lack of their libraries or headers: {}.",
            wheel.missing_modules.join(", ")
        )
    })
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Outcome {
    Installed,
    Unchanged,
    /// The new one failed on the GPU, and the old one is back.
    Restored,
}

pub(super) struct Summary<'a> {
    pub change: Change<'a>,
    pub outcome: Outcome,
    /// The wheel, if it was built from source.
    pub wheel: Option<BuiltWheel>,
    pub log: PathBuf,
    /// What this machine's driver said.
    pub answer: &'a Answer,
    /// `--no-verify`.
    pub is_skipped: bool,
    pub verification: Option<(python::Report, Proof)>,
}

impl Summary<'_> {
    pub(super) fn print(&self, as_json: bool) -> Result<Status> {
        let Change { setup, selection } = self.change;
        let exports: Vec<_> =
            setup.exports(selection.library).iter().map(ToString::to_string).collect();
        if as_json {
            output::json(json!({
                "outcome": self.outcome,
                "package": package(setup, selection),
                "missing_modules": self.wheel.as_ref().map(|wheel| &wheel.missing_modules),
                "exports": exports,
                "log": self.log.to_string_lossy(),
                "verification": self.verification.as_ref().map(|(report, proof)| verify_report::with_proof(json!(report), proof)),
            }))?;
        } else {
            output::text(&self.text(&exports))?;
        }
        Ok(Status::of_check(
            self.verification.as_ref().is_none_or(|(report, _)| report.results.passed),
        ))
    }

    fn text(&self, exports: &[String]) -> String {
        let Change { setup, selection } = self.change;
        let python = quote(&setup.python.program);
        let head = match self.outcome {
            Outcome::Installed => format!("Installed {selection} into {python}."),
            Outcome::Unchanged => {
                format!("{selection} is in {python} already, so nothing has changed.")
            }
            Outcome::Restored => format!(
                "{selection} failed on the GPU, so what {python} had before is back. To install it anyway, add --no-verify."
            ),
        };
        let mut parts = vec![
            [head]
                .into_iter()
                .chain(self.wheel.iter().filter_map(missing_modules))
                .collect::<Vec<_>>()
                .join("\n"),
        ];
        let ran =
            self.verification.as_ref().map(|(report, proof)| python_report::text(report, proof));
        parts.push(ran.unwrap_or_else(|| self.not_run(&python)));
        if self.outcome != Outcome::Restored && !exports.is_empty() {
            parts.push(format!(
                "Your programs need this set first; put it in ~/.bashrc:\n    {}",
                exports.join("\n    ")
            ));
        }
        parts.join("\n\n")
    }

    fn not_run(&self, python: &str) -> String {
        let why = if self.is_skipped {
            "--no-verify is given".to_owned()
        } else {
            verify_report::why_not_run(self.answer)
        };
        format!(
            "It has NOT run on a GPU: {why}.\nTo run it, use `gpusetup verify --python {python}` where the GPU works.\n\n{}",
            Recipe::of(self.change.selection.library).at_run_time
        )
    }
}
