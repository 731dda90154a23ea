//! The image to start from, and the board that it is for.

use gpusetup_profiles::{Profiles, Sm, Version};
use gpusetup_toolchain::Target;

use crate::sys::{Failure, Result};

#[derive(Debug)]
pub(crate) struct Base {
    pub image: String,
    /// Whether it is from the tables, and so a Jetson's.
    pub is_listed: bool,
    /// Whether it has no CUDA of its own, so that the container runtime must lend it the host's.
    pub borrows_cuda: bool,
    /// None for a GPU that is no Jetson's.
    pub jetpack: Option<Version>,
    /// The C library of that JetPack.
    pub glibc: Option<Version>,
    pub sms: Vec<Sm>,
}

impl Base {
    /// `named` is `--base`. Unless the user has named the GPUs, it is for all those of the JetPack.
    pub(crate) fn choose(
        targets: &[Target],
        names_gpus: bool,
        named: Option<&str>,
        profiles: &Profiles,
    ) -> Result<Self> {
        let own: Vec<_> = targets.iter().map(|target| target.sm).collect();
        let runs_all =
            |l4t: &&Version| own.iter().all(|&sm| profiles.sms_of_release(l4t).contains(&sm));
        let newest = || profiles.releases().iter().map(|row| &row.l4t).rfind(runs_all);
        let l4t = targets.first().and_then(|target| target.l4t.as_ref()).or_else(newest);
        let row = l4t.and_then(|l4t| profiles.image_for(l4t));
        let image = named.or(row.map(|row| row.base.as_str())).ok_or_else(|| {
            let what = l4t
                .map_or_else(|| Sm::join(own.clone(), " with "), |l4t| profiles.release_name(l4t));
            Failure::cannot(format!("gpusetup knows no base image for {what}"))
                .hint("name one with --base: Debian or Ubuntu, with the whole CUDA toolkit")
        })?;
        // An unlisted release has at least the driver of the one before it.
        let listed = l4t.and_then(|l4t| {
            profiles.releases().iter().rfind(|row| row.l4t <= *l4t && row.jetpack.is_some())
        });
        let all = l4t.filter(|_| !names_gpus).map(|l4t| profiles.sms_of_release(l4t));
        Ok(Self {
            image: image.to_owned(),
            is_listed: named.is_none(),
            borrows_cuda: row.is_some_and(|row| row.borrows_cuda),
            jetpack: listed.and_then(|row| row.jetpack.clone()),
            glibc: l4t.and_then(|l4t| profiles.series(l4t)?.glibc.clone()),
            sms: all.filter(|sms| !sms.is_empty()).unwrap_or(own),
        })
    }
}
