//! What the input holds, and what could be done about it. Nothing is written.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use gpusetup_profiles::{Profiles, Sm};
use gpusetup_scan::{Code, Container, Contents, Found};
use gpusetup_toolchain::{Choice, Target};

use super::wheel::Wheel;
use crate::inspect;
use crate::inspect::baking::{self, Obstacle};
use crate::sys::{Failure, OnPath, Result};

/// The modules with kernels that stay as they are, counted by file, GPU and cause.
#[derive(Debug, Default)]
pub(crate) struct Leftovers(pub(super) BTreeMap<(PathBuf, Sm, Obstacle), usize>);

impl Leftovers {
    pub(super) fn add(
        &mut self,
        file: &Path,
        sm: Sm,
        why: Obstacle,
        container: &Container,
        count: usize,
    ) {
        if container.has_kernels {
            *self.0.entry((file.to_owned(), sm, why)).or_default() += count;
        }
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = (&(PathBuf, Sm, Obstacle), &usize)> {
        self.0.iter().filter(|(_, count)| **count > 0)
    }

    pub(super) fn of(&self, file: &Path, sm: Sm) -> Vec<(Obstacle, usize)> {
        let own = self.all().filter(|((name, gpu, _), _)| name == file && *gpu == sm);
        own.map(|((.., obstacle), count)| (obstacle.clone(), *count)).collect()
    }
}

pub(crate) struct Survey {
    pub path: PathBuf,
    pub is_wheel: bool,
    pub(super) wheel: Option<Wheel>,
    /// The files with device code.
    pub(super) files: Files,
}

pub(super) type Files = Vec<(PathBuf, Contents)>;

/// Takes in what a scan reports. One file that cannot be read fails it.
pub(super) fn collect(scan: impl FnOnce(&mut dyn FnMut(Found))) -> Result<Files> {
    let mut found = Vec::new();
    scan(&mut |file| found.push(file));
    found.retain(|file| {
        !file.contents.as_ref().is_ok_and(|contents| contents.containers.is_empty())
    });
    let read =
        |Found { path, contents }| contents.on_path("read", &path).map(|contents| (path, contents));
    found.into_iter().map(read).collect()
}

/// PTX that will be assembled: its file, its entry, and how often it occurs.
pub(crate) struct Need<'a> {
    pub file: &'a Path,
    pub code: Code,
    pub count: usize,
}

impl Survey {
    pub(crate) fn of(path: &Path) -> Result<Self> {
        if fs::metadata(path).on_path("read", path)?.is_dir() {
            return Err(Failure::cannot(format!(
                "{} is a folder, and bake takes one file",
                path.display()
            ))
            .hint(
                "`gpusetup inspect` on the folder prints the command for each file that needs it",
            ));
        }
        let files = collect(|report| drop(gpusetup_scan::scan_path(path, report)))?;
        let is_wheel = crate::sys::files::head(path, 4) == b"PK\x03\x04";
        let wheel = is_wheel.then(|| Wheel::open(path)).transpose()?;
        if files.is_empty() {
            return Err(Failure::failed(format!("{} holds no device code to bake", path.display()))
                .hint("the kernels may be in a library that it loads; `gpusetup verify -- COMMAND` names that")
                .hint("for kernels that CuPy or PyCUDA compile as they run, use `gpusetup warm -- COMMAND`"));
        }
        Ok(Self { path: path.to_owned(), is_wheel, wheel, files })
    }

    /// The PTX of each module that `target` lacks and a ptxas that `reads` these versions would
    /// supply, and the modules that it would not.
    pub(crate) fn needs(
        &self,
        target: &Target,
        profiles: &Profiles,
        reads: impl Fn((u16, u16)) -> bool,
        leftovers: &mut Leftovers,
    ) -> Vec<Need<'_>> {
        let mut needs = Vec::new();
        for (file, contents) in &self.files {
            for (container, count) in inspect::deciding(contents, target, profiles) {
                match baking::source(container, contents.linkage.as_ref(), target, profiles, &reads)
                {
                    Ok(source) => needs.extend(source.map(|(_, code)| Need { file, code, count })),
                    Err(obstacle) => leftovers.add(file, target.sm, obstacle, container, count),
                }
            }
        }
        needs
    }

    /// Like [`Self::needs`], with the ptxas that was chosen.
    pub(crate) fn needs_with(
        &self,
        choice: &Choice,
        profiles: &Profiles,
        leftovers: &mut Leftovers,
    ) -> Vec<Need<'_>> {
        let reads = |version| choice.compiler.reads_ptx(version, profiles);
        self.needs(&choice.target, profiles, reads, leftovers)
    }
}
