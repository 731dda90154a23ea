//! Finds a g++ that nvcc accepts. nvcc runs it even when it builds only device code.

use std::path::{Path, PathBuf};

use gpusetup_profiles::Version;

use crate::{Host, ask};

/// The first with C++14.
const OLDEST_GCC: u32 = 5;

/// A g++ no newer than `newest`, or why there is none. `NVCC_CCBIN` leaves no other choice.
pub(crate) fn find(host: &Host, nvcc: &Path, newest: u32) -> Result<PathBuf, String> {
    let names: Vec<PathBuf> = match host.env.path("NVCC_CCBIN") {
        Some(dir) if dir.is_dir() => vec![dir.join("g++")],
        Some(program) => vec![program],
        None => {
            let conda = format!("{}-conda-linux-gnu-g++", std::env::consts::ARCH);
            (["CUDAHOSTCXX", "CXX"].into_iter().filter_map(|name| host.env.path(name)))
                .chain(["g++".into(), nvcc.with_file_name(conda)])
                .chain((OLDEST_GCC..=newest).rev().map(|major| format!("g++-{major}").into()))
                .collect()
        }
    };
    let mut too_new = None;
    for path in names.into_iter().filter_map(|name| host.program(name)) {
        match gxx_major(&path) {
            Some(major) if major <= newest => return Ok(path),
            Some(major) => too_new = too_new.or(Some((path, major))),
            None => {}
        }
    }
    Err(match too_new {
        Some((path, major)) => {
            format!("needs g++ {newest} or older, and {} is version {major}", path.display())
        }
        None => format!("needs g++ {newest} or older, and there is no g++"),
    })
}

/// Asks a g++ for its major version.
pub fn gxx_major(path: &Path) -> Option<u32> {
    Some(Version::leading(ask(path, &["-dumpversion"])?.trim())?.part(0))
}
