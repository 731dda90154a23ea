//! Inspects what a user's own build has made, and says what that means.

use std::fs;
use std::path::{Path, PathBuf};

use gpusetup_profiles::Profiles;
use gpusetup_toolchain::{Driver, Target};
use serde_json::Value;

use super::{inspect_report, output};
use crate::failure::{OnPath, Result, Status};
use crate::inspect::{self, File, Report, Verdict};
use crate::products::Product;

pub(super) struct Review {
    targets: Vec<Target>,
    /// Only the files with kernels.
    pub report: Report,
}

pub(super) fn has_ending(file: &File, ending: &str) -> bool {
    file.path.extension() == Some(ending.as_ref())
}

impl Review {
    pub(super) fn of(paths: &[PathBuf], targets: &[Target], profiles: &Profiles) -> Self {
        // A build is held to the driver that it chose its compiler for, even one that is only implied.
        let certain = |target: &Target| Target {
            driver: target.driver.clone().map(|driver| Driver { implied: false, ..driver }),
            ..target.clone()
        };
        let targets: Vec<_> = targets.iter().map(certain).collect();
        let here = std::env::current_dir().unwrap_or_default();
        let short = |path: &PathBuf| path.strip_prefix(&here).unwrap_or(path).to_owned();
        let report =
            inspect::inspect(&paths.iter().map(short).collect::<Vec<_>>(), &targets, profiles);
        let mut review = Self { targets, report };
        review
            .take(|file| file.judgements.iter().all(|each| each.verdict == Verdict::NoDeviceCode));
        review
    }

    /// Takes files out, with their warnings.
    pub(super) fn take(&mut self, is_unwanted: impl Fn(&File) -> bool) -> Vec<File> {
        let Report { files, warnings, .. } = &mut self.report;
        let taken = files.extract_if(.., |file| is_unwanted(file)).collect();
        warnings.retain_mut(|warning| {
            warning.paths.retain(|path| files.iter().any(|file| file.path == *path));
            !warning.paths.is_empty()
        });
        taken
    }

    /// The files that were named and have kernels, or cannot be read.
    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        let unreadable = self.report.unreadable.iter().map(|file| file.path.as_path());
        self.report.files.iter().map(|file| file.given.as_path()).chain(unreadable)
    }

    /// `jit_is_expected` says for which files the user has been told of it.
    pub(super) fn status(&self, jit_is_expected: impl Fn(&File) -> bool) -> Status {
        let fails = |file: &File| {
            let is_excused = |verdict| verdict == Verdict::Jit && jit_is_expected(file);
            file.judgements.iter().any(|each| each.is_error && !is_excused(each.verdict))
        };
        match self.report.files.iter().any(fails) {
            false if !self.report.unreadable.is_empty() => Status::COULD_NOT_RUN,
            has_failed => Status::of_check(!has_failed),
        }
    }

    pub(super) fn json(&self) -> Value {
        inspect_report::json(&self.report, &self.targets)
    }

    /// The table and the reasons. The fixes of `inspect` are for those who cannot rebuild.
    pub(super) fn text(&mut self) -> String {
        for judgement in self.report.files.iter_mut().flat_map(|file| &mut file.judgements) {
            judgement.fix = None;
        }
        let unreadable = self.report.unreadable.iter().map(|file| {
            output::printable(&format!(
                "error: cannot read {}: {}",
                file.path.display(),
                file.reason
            ))
        });
        let table = (!self.report.files.is_empty())
            .then(|| inspect_report::text(&self.report, &self.targets, false, false));
        table.into_iter().chain(unreadable).collect::<Vec<_>>().join("\n")
    }
}

/// The file, to be published under its own name.
pub(super) fn product(path: &Path, is_program: bool) -> Result<Product> {
    let content = fs::read(path).on_path("read", path)?;
    Ok(Product { name: inspect::file_name(path), content, is_program })
}
