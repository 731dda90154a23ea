//! Where files are meant to run: a GPU with its driver, and the system around them.

use std::path::Path;

use gpusetup_machine::{Machine, Root};
use gpusetup_profiles::{Cuda, JETSON_CPU, Profiles, Version};
use gpusetup_scan::{Contents, Linkage};
use gpusetup_toolchain::Target;
use serde::{Deserialize, Serialize};

use crate::sys::Loader;

/// What a file needs of a machine apart from its GPU. What is unknown is not checked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct System {
    /// For messages: `JetPack 6.2`.
    pub name: String,
    pub cpu: Option<String>,
    pub glibc: Option<Version>,
    /// The releases whose libraries it has.
    pub toolkits: Vec<Cuda>,
}

#[derive(Clone, Debug)]
pub(crate) struct Destination {
    pub target: Target,
    pub system: System,
    /// The JetPack's name, and the Python that comes with it.
    pub(super) stock_python: Option<(String, Version)>,
    /// If its JetPack is only assumed, all that it may be instead, oldest first.
    pub(super) alternatives: Vec<Alternative>,
}

/// JetPacks that load the same files.
#[derive(Clone, Debug)]
pub(super) struct Alternative {
    pub jetpacks: Vec<Version>,
    pub destination: Destination,
}

impl Destination {
    pub(crate) fn of_system(target: Target, system: System) -> Self {
        Self { target, system, stock_python: None, alternatives: Vec::new() }
    }

    /// A Jetson as it is flashed, with the target's JetPack or else the newest that it can have.
    pub(crate) fn stock(target: Target, profiles: &Profiles) -> Self {
        let newest = || Some(target.possible_releases(profiles).pop()?.l4t.clone());
        let is_jetson = profiles.soc_with_sm(target.sm).is_some();
        let cpu = is_jetson.then(|| JETSON_CPU.to_owned());
        let Some(l4t) = target.l4t.clone().or_else(newest) else {
            let system = System { name: "a Jetson".to_owned(), cpu, ..System::default() };
            return Self::of_system(target, system);
        };
        let (name, series) = (profiles.release_name(&l4t), profiles.series(&l4t));
        // A newer driver than the stock one is installed along with its toolkit.
        let toolkits = (target.driver.iter())
            .flat_map(|driver| profiles.least_driver(&l4t).into_iter().chain([driver.cuda]))
            .collect();
        let stock_python = series.and_then(|series| Some((name.clone(), series.python.clone()?)));
        let glibc = series.and_then(|series| series.glibc.clone());
        Self { stock_python, ..Self::of_system(target, System { name, cpu, glibc, toolkits }) }
    }

    /// Takes in what a machine's own files show: it may have a newer Ubuntu, or further toolkits.
    pub(crate) fn with_files_of(mut self, name: &str, root: &Root, machine: &Machine) -> Self {
        let system = &mut self.system;
        if let Some(Linkage { cpu, glibc, .. }) = c_library(root) {
            name.clone_into(&mut system.name);
            (system.cpu, system.glibc) = (Some(cpu), glibc.map(Version::from));
        }
        // Elsewhere than on a Jetson, pip and conda bring any CUDA.
        if !system.toolkits.is_empty() {
            system.toolkits.extend(machine.toolkits.iter().map(|toolkit| toolkit.cuda.value));
        }
        self
    }

    /// With no JetPack named, the newest stands for the board, and the others are judged beside it.
    pub(crate) fn with_every_jetpack(mut self, profiles: &Profiles) -> Self {
        if !self.target.is_assumed_newest() {
            return self;
        }
        let releases = self.target.possible_releases(profiles);
        let kind = |l4t| (profiles.least_driver(l4t), profiles.series(l4t).map(|row| &row.glibc));
        for alike in releases.chunk_by(|a, b| kind(&a.l4t) == kind(&b.l4t)) {
            let Some(newest) = alike.last() else { continue };
            self.alternatives.push(Alternative {
                jetpacks: alike.iter().filter_map(|row| row.jetpack.clone()).collect(),
                destination: Self::stock(self.target.with_release(&newest.l4t, profiles), profiles),
            });
        }
        self.target.l4t = releases.last().map(|newest| newest.l4t.clone());
        self
    }
}

/// The newest version that glibc names is the newest that it has.
fn c_library(root: &Root) -> Option<Linkage> {
    let path =
        Loader::BUILT_IN.iter().find_map(|dir| root.locate(Path::new(dir).join("libc.so.6")))?;
    Contents::of_file(&path).ok()?.linkage
}
