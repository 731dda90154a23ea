//! What keeps a file from loading on the target, apart from its device code.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use gpusetup_profiles::{JETSON_CPU, Profiles, Version};
use gpusetup_scan::Linkage;
use gpusetup_toolchain::Target;

/// One fault, with all the files that have it.
#[derive(Debug)]
pub(crate) struct Warning {
    pub id: &'static str,
    pub message: String,
    pub paths: BTreeSet<PathBuf>,
    /// The libraries that it is about, if any.
    pub libraries: BTreeSet<String>,
}

/// What a Jetson comes with: in its own release if that is known, and otherwise in any.
struct Stock {
    name: String,
    glibc: Option<Version>,
    cuda_majors: BTreeSet<u32>,
}

impl Stock {
    fn of(target: &Target, profiles: &Profiles) -> Option<Self> {
        profiles.soc_with_sm(target.sm)?;
        let (name, releases) = match &target.l4t {
            Some(l4t) => (profiles.release_name(l4t), vec![l4t]),
            None => (
                format!("any JetPack for {}", target.sm),
                profiles.releases_for(target.sm).map(|row| &row.l4t).collect(),
            ),
        };
        let stock = releases.iter().filter_map(|l4t| profiles.least_driver(l4t));
        Some(Self {
            name,
            glibc: releases.iter().filter_map(|l4t| profiles.series(l4t)?.glibc.clone()).max(),
            cuda_majors: stock.chain(target.known_driver()).map(|cuda| cuda.major).collect(),
        })
    }
}

/// `provided` names the libraries among the scanned files, which need not come from the target.
pub(super) fn find(
    files: &[(PathBuf, Linkage)],
    provided: &HashSet<String>,
    targets: &[Target],
    profiles: &Profiles,
) -> Vec<Warning> {
    let mut found = BTreeMap::new();
    let mut add = |(id, message): Fault, path: &PathBuf, library: Option<&String>| {
        let empty = Warning {
            id,
            message: message.clone(),
            paths: BTreeSet::new(),
            libraries: BTreeSet::new(),
        };
        let warning = found.entry((id, message)).or_insert(empty);
        warning.paths.insert(path.clone());
        warning.libraries.extend(library.cloned());
    };
    for target in targets {
        let stock = Stock::of(target, profiles);
        for (path, linkage) in files {
            for fault in stock.iter().flat_map(|stock| system_faults(linkage, stock)) {
                add(fault, path, None);
            }
            for name in &linkage.needed {
                if let Some(fault) =
                    library_fault(name, provided.contains(name), target, stock.as_ref(), profiles)
                {
                    add(fault, path, Some(name));
                }
            }
        }
    }
    found.into_values().collect()
}

type Fault = (&'static str, String);

fn system_faults(linkage: &Linkage, stock: &Stock) -> Vec<Fault> {
    let mut faults = Vec::new();
    if linkage.cpu != JETSON_CPU {
        faults.push((
            "wrong-cpu",
            format!("built for {}, and a Jetson is {JETSON_CPU}", linkage.cpu),
        ));
    }
    if let Some((needed, newest)) = linkage.glibc.map(Version::from).zip(stock.glibc.as_ref())
        && needed > *newest
    {
        faults.push((
            "glibc-too-new",
            format!("needs glibc {needed}, newer than the {newest} of {}", stock.name),
        ));
    }
    faults
}

fn library_fault(
    name: &str,
    is_provided: bool,
    target: &Target,
    stock: Option<&Stock>,
    profiles: &Profiles,
) -> Option<Fault> {
    let majors = profiles.cuda_majors_of(name);
    let needs = format!(
        "needs libraries of CUDA {}",
        majors.iter().map(u32::to_string).collect::<Vec<_>>().join(" or ")
    );
    let oldest = *majors.first()?;
    let message = match (stock, target.known_driver()) {
        (_, Some(driver)) if oldest > driver.major => {
            format!("{needs}, and the driver is for CUDA {driver}")
        }
        (Some(stock), _)
            if !is_provided && majors.iter().all(|major| !stock.cuda_majors.contains(major)) =>
        {
            format!("{needs}, which do not come with {}", stock.name)
        }
        _ => return None,
    };
    Some(("other-cuda-major", message))
}
