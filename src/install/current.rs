//! Tells whether an install would change anything.

use std::path::{Path, PathBuf};

use gpusetup_profiles::{Profiles, Version};

use crate::inspect::{Destination, Gate};
use crate::python::{Code, wheel};
use crate::recipe::python::Change;
use crate::sys::files;

/// Whether the chosen release is in place, alone and whole, with code for the targets and all that it
/// needs. With `origin`, it must have come from that very wheel.
pub(crate) fn is_current(
    change: Change,
    origin: Option<&Path>,
    gate: &Gate,
    profiles: &Profiles,
) -> bool {
    let Change { setup, selection } = change;
    let library = selection.library;
    let (Some(present), Ok(root)) = (setup.builds_of(library).next(), files::this_root()) else {
        return false;
    };
    let destinations: Vec<_> = (setup.targets.iter())
        .map(|target| Destination::of_system(target.clone(), setup.system()))
        .collect();
    let fits = |code: Code| code.objection(library, &destinations, gate, profiles).is_none();
    let is_there = |file: &PathBuf| file.extension() == Some("pyc".as_ref()) || file.exists();
    setup.is_here
        && present.version.parse().is_ok_and(|version: Version| version == selection.version)
        && [library.name(), selection.official.unwrap_or_default()].contains(&present.name.as_str())
        && change.replaced().iter().all(|old| old.metadata == present.metadata)
        && change.lacking().is_empty()
        && present.files(&root).iter().all(is_there)
        && origin.is_none_or(|path| wheel::is_origin_of(path, &present.record(&root)))
        && Code::read(&present.import_dir().join(library.name())).is_ok_and(fits)
}
