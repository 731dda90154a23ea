//! The files that go into an image's context: gpusetup's own, and the checks of the user's.

use std::path::Path;

use gpusetup_scan::Contents;

use super::Base;
use crate::products::{self, Manifest};
use crate::sys::{Failure, OnPath, Result, files};

const OWN: [(&str, &str); 2] = [
    ("Dockerfile", include_str!("../../docker/Dockerfile")),
    ("constraints.txt", include_str!("../../docker/constraints.txt")),
];

pub(super) fn unpack(dir: &Path) -> Result<()> {
    OWN.iter().try_for_each(|(name, text)| files::replace(&dir.join(name), text.as_bytes()))
}

/// Fails unless this gpusetup would start inside the image.
pub(crate) fn check_binary(path: &Path, cpu: &str, base: &Base) -> Result<()> {
    let linkage = Contents::of_file(path).on_path("read", path)?.linkage;
    let glibc = base.glibc.as_ref().filter(|_| base.is_listed);
    let why = linkage.map_or(Some("is no program".to_owned()), |linkage| {
        products::unfit_for(&linkage, cpu, glibc)
    });
    why.map_or(Ok(()), |why| {
        Err(Failure::cannot(format!("gpusetup goes into the image, and {} {why}", path.display()))
            .hint(format!("give --binary the program from gpusetup's archive for {cpu}, which `cargo xtask package` makes")))
    })
}

/// Fails unless `dir` is a build of the array crate for the image's CPU and GPUs.
pub(crate) fn check_array(dir: &Path, cpu: &str, base: &Base) -> Result<()> {
    let fits = |manifest: &Manifest| {
        manifest.files.contains_key(products::SMOKE)
            && manifest.cpu() == cpu
            && base.sms.iter().all(|sm| manifest.sms().contains(sm))
    };
    Manifest::read(dir)?.filter(fits).map(drop).ok_or_else(|| {
        let sms = gpusetup_profiles::Sm::join(base.sms.iter().copied(), ",");
        Failure::cannot(format!("{} holds no build of the array crate for {cpu} and {sms}", dir.display()))
            .hint(format!("make one with `gpusetup build --arch {sms} --target {cpu}-unknown-linux-gnu`, or leave out --array"))
    })
}
