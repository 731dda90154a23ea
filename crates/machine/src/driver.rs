//! What the files say of the CUDA driver.

use std::path::{Path, PathBuf};

use gpusetup_profiles::{Cuda, Profiles, Version};

use crate::{Fact, Root};

/// In order: JetPack 3 to 5, 6 and 7.0, 7.2; Yocto; NixOS; servers and PCs; their containers; WSL.
const LIBRARY_DIRS: [&str; 11] = [
    "/usr/lib/aarch64-linux-gnu/tegra",
    "/usr/lib/aarch64-linux-gnu/nvidia",
    "/opt/nvidia/l4t-gpu-libs/nvgpu",
    "/opt/nvidia/l4t-gpu-libs/openrm",
    "/usr/lib",
    "/run/opengl-driver/lib",
    "/usr/lib/aarch64-linux-gnu",
    "/usr/lib/x86_64-linux-gnu",
    "/usr/lib64",
    "/usr/local/nvidia/lib64",
    "/usr/lib/wsl/lib",
];

pub(crate) fn library(root: &Root) -> Option<PathBuf> {
    let paths = LIBRARY_DIRS
        .iter()
        .flat_map(|dir| ["libcuda.so.1", "libcuda.so.1.1"].map(|name| Path::new(dir).join(name)));
    paths.into_iter().find(|path| root.resolve(path).is_some())
}

/// The CUDA level of a desktop or server driver, from the version of its kernel module.
pub(crate) fn level_of_kernel_module(root: &Root, profiles: &Profiles) -> Option<Fact<Cuda>> {
    root.fact("/proc/driver/nvidia/version", |text| {
        let mut words = text.lines().next()?.split_whitespace();
        let version = words.find_map(|word| word.parse::<Version>().ok())?;
        profiles.cuda_of_driver_branch(version.part(0))
    })
}
