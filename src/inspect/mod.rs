//! Says what a target will do with the device code in files, without running any of it.

pub(crate) mod baking;
mod loading;
mod package;
mod verdict;
mod warnings;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use gpusetup_fatbin::Kind;
use gpusetup_profiles::Profiles;
use gpusetup_scan::{Contents, Found, Linkage};
use gpusetup_toolchain::Target;
#[cfg(test)]
pub(crate) use verdict::Counts;
pub(crate) use verdict::{Judgement, Verdict, deciding, judge, matters};
pub(crate) use warnings::Warning;

/// What a scan found, judged for each target.
#[derive(Debug, Default)]
pub(crate) struct Report {
    /// The files with device code, and the named paths that have none.
    pub files: Vec<File>,
    pub warnings: Vec<Warning>,
    pub unreadable: Vec<Unreadable>,
}

#[derive(Debug)]
pub(crate) struct File {
    pub path: PathBuf,
    /// The path that was named, which is this file or holds it.
    pub given: PathBuf,
    /// The package that it belongs to, if it was found in a folder.
    pub package: Option<String>,
    pub native: Vec<String>,
    pub ptx: Vec<String>,
    pub containers: usize,
    /// One for each target.
    pub judgements: Vec<Judgement>,
}

#[derive(Debug)]
pub(crate) struct Unreadable {
    pub path: PathBuf,
    pub reason: String,
}

/// The architectures of one kind of code, such as `sm_72` or `compute_70`.
pub(crate) fn listed(contents: &Contents, kind: Kind) -> Vec<String> {
    let codes = contents.containers.keys().flat_map(|container| &container.codes);
    let archs: BTreeSet<_> = codes.filter(|code| code.kind == kind).map(|code| code.arch).collect();
    let prefix = if kind == Kind::Ptx { "compute" } else { "sm" };
    archs.into_iter().map(|arch| format!("{prefix}_{arch}")).collect()
}

pub(crate) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// A file that was found in a folder is installed there, unless it is a wheel.
fn baking_fix(path: &Path, is_in_folder: bool, target: &Target, profiles: &Profiles) -> String {
    let on_disk = path.ancestors().find(|file| file.is_file()).unwrap_or(path);
    match std::path::absolute(path).ok().filter(|_| is_in_folder && on_disk == path) {
        Some(installed) => baking::command_in_place(&installed, target, profiles),
        None => baking::command(on_disk, "baked/".as_ref(), target, profiles).to_string(),
    }
}

/// Scans the paths. Each file is judged as it comes, so memory does not grow with its containers.
pub(crate) fn inspect(paths: &[PathBuf], targets: &[Target], profiles: &Profiles) -> Report {
    let mut report = Report::default();
    let mut linked: Vec<(PathBuf, Linkage)> = Vec::new();
    for given in paths {
        let is_folder = given.is_dir();
        let describe = |path: &Path, contents: &Contents| File {
            path: path.to_owned(),
            given: given.clone(),
            package: (is_folder && path != given).then(|| package::of(path, given)),
            native: listed(contents, Kind::Cubin),
            ptx: listed(contents, Kind::Ptx),
            containers: contents.containers.values().sum(),
            judgements: targets
                .iter()
                .map(|target| {
                    let mut judgement = judge(&file_name(path), contents, target, profiles);
                    if judgement.bakeable {
                        judgement.fix = Some(baking_fix(path, is_folder, target, profiles));
                    }
                    judgement
                })
                .collect(),
        };
        let before = (report.files.len(), report.unreadable.len());
        gpusetup_scan::scan_path(given, &mut |Found { path, contents }| match contents {
            Ok(contents) => {
                if path == *given
                    || contents.containers.keys().any(|container| container.has_kernels)
                {
                    report.files.push(describe(&path, &contents));
                }
                linked.extend(contents.linkage.map(|linkage| (path, linkage)));
            }
            Err(error) => report.unreadable.push(Unreadable { path, reason: error.to_string() }),
        });
        if before == (report.files.len(), report.unreadable.len()) {
            report.files.push(describe(given, &Contents::default()));
        }
    }
    let names =
        linked.iter().flat_map(|(path, linkage)| [Some(file_name(path)), linkage.soname.clone()]);
    let provided: HashSet<_> = names.flatten().collect();
    report.warnings = warnings::find(&linked, &provided, targets, profiles);
    report
}
