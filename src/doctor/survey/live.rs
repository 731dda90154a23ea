//! What only the running machine shows: this user's rights, environment and disks.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use gpusetup_machine::{Machine, Root};
use gpusetup_profiles::Version;
use gpusetup_toolchain::{Host, gxx_major, identify_nvcc};
use rustix::fs::{Access, access};

use super::system;
use crate::doctor::{ARCH_VARIABLES, JitCache, Live, OTHER_VARIABLES, System};
use crate::sys::{Answer, files};
use crate::verify::caches::Owner;

const DEVICE_FILES: [&str; 10] = [
    "/dev/nvmap",
    "/dev/nvhost-gpu",
    "/dev/nvhost-ctrl-gpu",
    "/dev/nvhost-as-gpu",
    "/dev/nvgpu/igpu0/ctrl",
    "/dev/nvgpu/igpu0/power",
    "/dev/dri/renderD128",
    "/dev/nvidia0",
    "/dev/nvidiactl",
    "/dev/nvidia-uvm",
];

pub(super) fn observe(host: &Host, machine: &Machine, answer: Answer) -> Live {
    // An empty CUDA_VISIBLE_DEVICES hides every GPU, so here empty is not unset.
    let variables =
        ARCH_VARIABLES.into_iter().chain(OTHER_VARIABLES).filter(|name| host.env.is_set(name));
    let is_needed = |path: &&str| machine.soc.is_some() || !path.starts_with("/dev/dri");
    Live {
        has_driver: answer.has_driver,
        gpu_error: answer.error,
        denied: DEVICE_FILES
            .into_iter()
            .filter(is_needed)
            .filter_map(|path| denied(&host.root, path))
            .collect(),
        env: variables.map(|name| (name, host.env.text(name).unwrap_or_default())).collect(),
        selected: selected(host, machine),
        free_disk: free_disk(host),
        jit_cache: jit_cache(host),
    }
}

/// Puts the nvcc and g++ that this environment selects in place of those that the files suggest.
pub(super) fn refine(system: &mut System, live: &Live, host: &Host) {
    if let Some((_, dir, Some(cuda))) = live.selected.iter().find(|(way, ..)| *way == "PATH") {
        system.toolkit = Some(system::toolkit(&host.root, dir, *cuda));
    }
    let named = ["NVCC_CCBIN", "CUDAHOSTCXX"].into_iter().find_map(|name| host.env.path(name));
    let gxx = host.program(named.filter(|path| !path.is_dir()).unwrap_or_else(|| "g++".into()));
    system.gxx = gxx.filter(|_| system.toolkit.is_some()).and_then(|path| gxx_major(&path));
    // Images of jetson-containers say so.
    let named_l4t = host
        .env
        .text("L4T_VERSION")
        .and_then(|text| Version::leading(text.trim_start_matches(['r', 'R'])));
    system.image_l4t = system.image_l4t.take().or(named_l4t);
}

fn denied(root: &Root, path: &str) -> Option<(PathBuf, String)> {
    let file = root.locate(path)?;
    access(&file, Access::READ_OK | Access::WRITE_OK).err()?;
    let number = file.metadata().ok()?.gid().to_string();
    let groups = root.read("/etc/group").unwrap_or_default();
    let name = groups
        .lines()
        .find(|line| line.split(':').nth(2) == Some(&number))
        .and_then(|line| line.split(':').next());
    Some((path.into(), name.unwrap_or(&number).to_owned()))
}

fn selected(
    host: &Host,
    machine: &Machine,
) -> Vec<(&'static str, PathBuf, Option<gpusetup_profiles::Cuda>)> {
    let on_path = host
        .program("nvcc")
        .and_then(identify_nvcc)
        .and_then(|nvcc| Some(("PATH", nvcc.path.parent()?.parent()?.to_owned(), Some(nvcc.cuda))));
    let named = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(|name| {
        let dir = host.env.path(name)?;
        let by_nvcc = || Some(identify_nvcc(dir.join("bin/nvcc"))?.cuda);
        let cuda = gpusetup_machine::toolkit_version(&host.root, &dir).or_else(by_nvcc);
        Some((name, dir, cuda))
    });
    let mut ways: Vec<_> = on_path.into_iter().chain(named).collect();
    // Builds fall back on the standard place unless a variable names another.
    if let Some(cuda) =
        machine.cuda.as_ref().filter(|_| ways.iter().all(|(way, ..)| *way == "PATH"))
    {
        ways.push(("the standard place", "/usr/local/cuda".into(), Some(cuda.value)));
    }
    ways
}

fn free_disk(host: &Host) -> Option<(PathBuf, u64)> {
    let free = |dir: PathBuf| files::free_space(&dir).map(|bytes| (dir, bytes));
    let temporary = host.env.path("TMPDIR").unwrap_or_else(|| "/tmp".into());
    host.cache().into_iter().chain([temporary]).filter_map(free).min_by_key(|(_, free)| *free)
}

fn jit_cache(host: &Host) -> Option<JitCache> {
    let dir = Owner::Driver.dir(&host.env)?;
    let is_writable = files::is_writable(&dir);
    let sizes = Owner::Driver.entries(&dir).into_iter().filter_map(|file| file.metadata().ok());
    let bytes = sizes.map(|file| file.len()).sum();
    Some(JitCache { dir, is_writable, bytes })
}
