//! Inspects what a user's own build has made, and says what that means.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gpusetup_profiles::Profiles;
use gpusetup_toolchain::Target;
use serde_json::Value;

use super::inspect_report;
use crate::inspect::{self, Destination, FaultId, File, Gate, Report};
use crate::sys::failure::Status;

pub(super) struct Review<'a> {
    targets: Vec<Target>,
    gate: &'a Gate,
    /// Only the files with kernels.
    pub report: Report,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Passed,
    /// No file has kernels, so there is nothing to judge.
    Unchecked,
    /// The same, under `--require-code`.
    NoCode,
    NotNative,
    /// The code is right, but the target lacks something else that a file needs.
    Unloadable,
    Unreadable,
}

impl Outcome {
    pub(super) fn status(self) -> Status {
        match self {
            Self::Passed | Self::Unchecked => Status::FINE,
            Self::NoCode | Self::NotNative | Self::Unloadable => Status::FAILED,
            Self::Unreadable => Status::COULD_NOT_RUN,
        }
    }

    /// What could not be checked has neither passed nor failed.
    pub(super) fn passed(self) -> Option<bool> {
        (self != Self::Unchecked).then_some(self == Self::Passed)
    }
}

pub(super) const NO_CODE: &str =
    "FAILED: the build has made no kernels, and --require-code asks for them.";
pub(super) const UNLOADABLE: &str = "FAILED: the target cannot load what the build has made.\n\
    hint: build on the board or in its container, or accept the fault with --allow";

pub(super) fn has_ending(file: &File, ending: &str) -> bool {
    file.path.extension() == Some(ending.as_ref())
}

impl<'a> Review<'a> {
    pub(super) fn of<'p>(
        paths: impl IntoIterator<Item = &'p PathBuf>,
        destinations: &[Destination],
        gate: &'a Gate,
        profiles: &Profiles,
    ) -> Self {
        let here = std::env::current_dir().unwrap_or_default();
        let short = |path: &PathBuf| path.strip_prefix(&here).unwrap_or(path).to_owned();
        let paths: Vec<_> = paths.into_iter().map(short).collect();
        let mut report = inspect::inspect(&paths, destinations, gate, profiles);

        // On a PC, a build for a board's GPU may well be for the PC's own CPU, to try it out.
        let cpus = destinations.iter().filter_map(|destination| destination.system.cpu.as_deref());
        let is_elsewhere = cpus.into_iter().any(|cpu| cpu != std::env::consts::ARCH);
        let for_here: BTreeSet<_> = (report.faults.iter())
            .filter(|fault| is_elsewhere && fault.id == FaultId::WrongCpu)
            .flat_map(|fault| fault.paths.clone())
            .collect();
        for fault in &mut report.faults {
            fault.is_error = gate.stops(fault) && !fault.paths.is_subset(&for_here);
        }
        let targets = destinations.iter().map(|destination| destination.target.clone()).collect();
        let mut review = Self { targets, gate, report };
        review.leave_out(|file| !file.has_kernels());
        review
    }

    /// Takes files out, with their faults.
    pub(super) fn leave_out(&mut self, is_unwanted: impl Fn(&File) -> bool) {
        let Report { files, faults, .. } = &mut self.report;
        files.retain(|file| !is_unwanted(file));
        faults.retain_mut(|fault| {
            fault
                .paths
                .retain(|path| files.iter().any(|file| [&file.path, &file.given].contains(&path)));
            !fault.paths.is_empty()
        });
    }

    /// The files that were named and have kernels, or cannot be read.
    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        let unreadable = self.report.unreadable.iter().map(|file| file.path.as_path());
        self.report.files.iter().map(|file| file.given.as_path()).chain(unreadable)
    }

    /// The files whose device code fails the build.
    pub(super) fn not_native(&self) -> impl Iterator<Item = &File> {
        let fails = |file: &&File| file.judgements.iter().any(|each| self.gate.stops_code(each));
        self.report.files.iter().filter(fails)
    }

    /// Whether it passes only because of `--allow`.
    pub(super) fn has_allowed_code(&self) -> bool {
        self.report.files.iter().flat_map(|file| &file.judgements).any(|each| each.is_error)
    }

    pub(super) fn outcome(&self, require_code: bool) -> Outcome {
        let Report { files, faults, unreadable, .. } = &self.report;
        let failures = [
            (self.not_native().next().is_some(), Outcome::NotNative),
            (faults.iter().any(|fault| fault.is_error), Outcome::Unloadable),
            (!unreadable.is_empty(), Outcome::Unreadable),
            (files.is_empty(), if require_code { Outcome::NoCode } else { Outcome::Unchecked }),
        ];
        failures
            .into_iter()
            .find(|(holds, _)| *holds)
            .map_or(Outcome::Passed, |(_, outcome)| outcome)
    }

    pub(super) fn json(&self) -> Value {
        inspect_report::json(&self.report, &self.targets)
    }

    /// The table and the reasons. The fixes of `inspect` are for those who cannot rebuild.
    pub(super) fn text(&mut self) -> String {
        for judgement in self.report.files.iter_mut().flat_map(|file| &mut file.judgements) {
            judgement.fix = None;
        }
        let table = (!self.report.files.is_empty())
            .then(|| inspect_report::text(&self.report, &self.targets, false, false));
        table
            .into_iter()
            .chain(inspect_report::unreadable(&self.report))
            .collect::<Vec<_>>()
            .join("\n")
    }
}
