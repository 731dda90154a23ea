//! Inspects what a user's own build has made, and rules on it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gpusetup_profiles::Profiles;
use gpusetup_toolchain::Target;

use crate::inspect::{self, Destination, FaultId, File, Gate, Report};
use crate::sys::Status;

pub(crate) struct Review {
    pub targets: Vec<Target>,
    gate: Gate,
    require_code: bool,
    /// Only the files with kernels.
    pub report: Report,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ruling {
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

impl Ruling {
    pub(crate) fn status(self) -> Status {
        match self {
            Self::Passed | Self::Unchecked => Status::FINE,
            Self::NoCode | Self::NotNative | Self::Unloadable => Status::FAILED,
            Self::Unreadable => Status::COULD_NOT_RUN,
        }
    }

    /// What could not be checked has neither passed nor failed.
    pub(crate) fn passed(self) -> Option<bool> {
        (self != Self::Unchecked).then_some(self == Self::Passed)
    }
}

pub(crate) fn has_ending(file: &File, ending: &str) -> bool {
    file.path.extension() == Some(ending.as_ref())
}

impl Review {
    pub(crate) fn of<'p>(
        paths: impl IntoIterator<Item = &'p PathBuf>,
        destinations: &[Destination],
        gate: &Gate,
        require_code: bool,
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
        let mut review = Self { targets, gate: gate.clone(), require_code, report };
        review.leave_out(|file| !file.has_kernels());
        review
    }

    /// Takes files out, with their faults.
    fn leave_out(&mut self, is_unwanted: impl Fn(&File) -> bool) {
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
    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        let unreadable = self.report.unreadable.iter().map(|file| file.path.as_path());
        self.report.files.iter().map(|file| file.given.as_path()).chain(unreadable)
    }

    /// The files whose device code fails the build.
    pub(crate) fn not_native(&self) -> impl Iterator<Item = &File> {
        let fails = |file: &&File| file.judgements.iter().any(|each| self.gate.stops_code(each));
        self.report.files.iter().filter(fails)
    }

    /// Whether it passes only because of `--allow`.
    pub(crate) fn has_allowed_code(&self) -> bool {
        self.report.files.iter().flat_map(|file| &file.judgements).any(|each| each.is_error)
    }

    pub(crate) fn ruling(&self) -> Ruling {
        let Report { files, faults, unreadable, .. } = &self.report;
        let failures = [
            (self.not_native().next().is_some(), Ruling::NotNative),
            (faults.iter().any(|fault| fault.is_error), Ruling::Unloadable),
            (!unreadable.is_empty(), Ruling::Unreadable),
            (files.is_empty(), if self.require_code { Ruling::NoCode } else { Ruling::Unchecked }),
        ];
        failures.into_iter().find(|(holds, _)| *holds).map_or(Ruling::Passed, |(_, ruling)| ruling)
    }

    /// Leaves out what is only on the way to a product.
    pub(crate) fn keep_products(&mut self) {
        // `nvcc --keep` leaves PTX beside the cubin that it made of it.
        let stem = |path: &Path| {
            let stem = path.with_extension("");
            let target = stem.extension().unwrap_or_default().to_string_lossy();
            let is_target = ["sm_", "compute_"].iter().any(|start| target.starts_with(start));
            if is_target { stem.with_extension("") } else { stem }
        };
        let assembled: BTreeSet<_> = (self.report.files.iter())
            .filter(|file| has_ending(file, "cubin") || has_ending(file, "fatbin"))
            .map(|file| stem(&file.path))
            .collect();
        self.leave_out(|file| has_ending(file, "ptx") && assembled.contains(&stem(&file.path)));
        if self.report.files.iter().any(|file| !has_ending(file, "o")) {
            self.leave_out(|file| {
                has_ending(file, "o") && file.judgements.iter().all(|each| !each.is_error)
            });
        }
    }
}
