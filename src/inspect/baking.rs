//! Whether assembling a module's PTX would make it native, and the command that does so.

use std::path::Path;

use gpusetup_fatbin::Kind;
use gpusetup_profiles::{Cuda, Profiles};
use gpusetup_scan::{Code, Container, Form, Linkage};
use gpusetup_toolchain::Target;

use super::loading::{self, Loading};
use crate::sys::Invocation;

/// The CPUs whose relocations `bake` knows.
const CPUS: [&str; 2] = ["aarch64", "x86_64"];

/// Why a module cannot be baked.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Obstacle {
    NoPtx,
    PtxTooNew((u16, u16)),
    /// It has a cubin for the GPU, from this toolkit, which the driver would pick and not load.
    UnloadableCubin(Cuda),
    Relocatable,
    Text,
    NotLinked,
    /// Something other than the CUDA runtime finds it, so it cannot move.
    Pinned,
    /// It lies in an archive inside the wheel.
    Nested,
    Layout(String),
    /// Its PTX cannot be read, or comes with an option that is not known to be safe.
    Unreadable(String),
    /// What ptxas said.
    Rejected(String),
}

/// A PTX entry that could be assembled, with its place in the container.
pub(crate) type Source = (usize, Code);

/// The best PTX for `target` among the versions that `reads` takes; `None` if it needs none.
pub(crate) fn source(
    container: &Container,
    linkage: Option<&Linkage>,
    target: &Target,
    profiles: &Profiles,
    reads: impl Fn((u16, u16)) -> bool,
) -> Result<Option<Source>, Obstacle> {
    match loading::of_container(&container.codes, target, profiles) {
        Loading::Native => return Ok(None),
        Loading::CubinTooNew(cuda) => return Err(Obstacle::UnloadableCubin(cuda)),
        _ => {}
    }
    let fits = |(_, code): &Source| code.kind == Kind::Ptx && loading::is_in_reach(code, target.sm);
    let fitting = || container.codes.iter().copied().enumerate().filter(fits);
    let oldest = fitting().filter_map(|(_, code)| code.version).min().ok_or(Obstacle::NoPtx)?;
    match (container.form, linkage) {
        (Form::Relocatable, _) => Err(Obstacle::Relocatable),
        (Form::Bare, _) => Err(Obstacle::Text),
        (_, Some(linkage)) if !linkage.is_linked => Err(Obstacle::NotLinked),
        (_, Some(Linkage { cpu, .. })) if !CPUS.contains(&cpu.as_str()) => {
            Err(Obstacle::Layout(format!("it is for an {cpu} CPU")))
        }
        _ => {
            let readable = fitting().filter(|(_, code)| code.version.is_some_and(&reads));
            readable.max_by_key(|(_, code)| code.arch).map(Some).ok_or(Obstacle::PtxTooNew(oldest))
        }
    }
}

/// Whether some release of ptxas makes the module native, as far as can be told from a scan.
pub(super) fn would_cure(
    container: &Container,
    linkage: Option<&Linkage>,
    target: &Target,
    profiles: &Profiles,
) -> bool {
    let newest = profiles.toolkits().iter().rfind(|row| target.is_served_by(row.cuda, profiles));
    let reads = |version: (u16, u16)| {
        newest.is_some_and(|toolkit| profiles.driver_reads_ptx(toolkit.cuda, &version.into()))
    };
    let source = source(container, linkage, target, profiles, reads);
    source.is_ok_and(|source| source.is_none() || container.form == Form::Regular)
}

/// The command that bakes a copy of `file` for this very target.
pub(crate) fn command(file: &Path, out: &Path, target: &Target, profiles: &Profiles) -> Invocation {
    let soc = profiles.soc_with_sm(target.sm);
    let jetpack = target.l4t.as_ref().and_then(|l4t| profiles.jetpack_of(l4t, soc));
    // A name that starts with a dash would be taken for an option.
    let here =
        Path::new(if file.as_os_str().as_encoded_bytes().starts_with(b"-") { "." } else { "" });
    Invocation::new("gpusetup")
        .arg("bake")
        .arg(here.join(file))
        .arg("-o")
        .arg(out)
        .args(["--arch", &target.sm.to_string()])
        .args(jetpack.into_iter().flat_map(|jetpack| ["--jetpack".to_owned(), jetpack.to_string()]))
}

/// The line that puts a baked copy in the place of an installed file, whose path is absolute.
pub(crate) fn command_in_place(file: &Path, target: &Target, profiles: &Profiles) -> String {
    let mut copy = file.as_os_str().to_owned();
    copy.push(".baked");
    let rename = Invocation::new("mv").arg(&copy).arg(file);
    format!("{} && {rename}", command(file, copy.as_ref(), target, profiles))
}
