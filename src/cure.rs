//! How to get a build of a library that suits the GPU. `inspect`, `doctor` and `explain` all say this.

use gpusetup_profiles::{Cuda, Profiles, PythonLibrary, Sm, Version};

/// The row of the tables for NVIDIA's own libraries.
pub(crate) const NVIDIAS: &str = "nvidia";
/// A build from source that takes longer than this is worth a warning.
const MINUTES_TO_WARN_OF: u16 = 120;

/// Where the library is to run.
pub(crate) struct Place<'a> {
    /// The command that starts the user's Python.
    pub python: &'a str,
    pub l4t: Option<&'a Version>,
    pub driver: Option<Cuda>,
    pub sm: Option<Sm>,
}

/// Whether the GPU is known to be no Jetson's.
pub(crate) fn is_desktop(sm: Option<Sm>, l4t: Option<&Version>, profiles: &Profiles) -> bool {
    l4t.is_none() && sm.is_some_and(|sm| profiles.soc_with_sm(sm).is_none())
}

/// Lines of advice, of which those that start with two spaces are commands.
pub(crate) fn of(library: &PythonLibrary, place: &Place, profiles: &Profiles) -> Option<String> {
    let rows = profiles.packages(&library.name);
    let is_desktop = is_desktop(place.sm, place.l4t, profiles);
    let is_offered = match (is_desktop, place.driver) {
        _ if library.script.is_none() => false,
        (true, Some(cuda)) if library.gap(None).is_some() => {
            rows.iter().any(|row| row.serves_others(cuda))
        }
        _ => true,
    };
    if !is_offered {
        return Some(library.advice(is_desktop, place.driver)?.replace("{python}", place.python));
    }
    let minutes = rows.iter().map(|row| row.source.as_ref().and_then(|source| source.minutes));
    let what = if library.system_package.is_some() {
        format!("This makes JetPack's {library} visible to this Python")
    } else if minutes.min().flatten() > Some(MINUTES_TO_WARN_OF) {
        format!("This builds {library} with CUDA for this GPU, which takes hours on a small board")
    } else {
        format!("This installs a build of {library} for this GPU and CUDA, and removes any other")
    };
    let gap = place.l4t.and_then(|l4t| library.gap(Some(l4t)));
    let gap = gap.map(|why| format!("On this JetPack, {library} takes a step first: {why}.\n"));
    let names = [&library.needs[..], std::slice::from_ref(&library.name)].concat().join(" ");
    Some(format!(
        "{}{what}:\n  gpusetup install {names} --python {}",
        gap.unwrap_or_default(),
        place.python
    ))
}
