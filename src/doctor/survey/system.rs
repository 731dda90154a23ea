//! What the files under any root show of Docker, compilers, swap and power.

use std::path::Path;

use gpusetup_machine::{Machine, Root};
use gpusetup_profiles::{Cuda, Version};
use serde_json::json;

use crate::doctor::{Docker, Power, Seen, System, Toolkit};
use crate::projects::toolkit::homes;
use crate::sys::{Loader, swap};

/// Parts of the GPU's name under `/sys/class/devfreq`, from the Nano to Thor.
const GPU_CLOCKS: [&str; 5] = [".gpu", ".gp10b", ".gv11b", ".ga10b", "gpu-gpc"];

pub(super) fn observe(root: &Root, machine: &Machine, loader: &Loader) -> System {
    let selected = root.resolve("/usr/local/cuda");
    let mut installed: Vec<_> = machine.toolkits.iter().collect();
    installed.sort_by_key(|toolkit| Some(&toolkit.dir) != selected.as_ref());
    let has_nvcc = |dir: &Path| root.resolve(dir.join("bin/nvcc")).is_some();
    let (disk_swap, zram) = swap::sizes(root);
    System {
        docker: docker(root),
        image_l4t: machine.container.as_ref().and_then(|_| gpusetup_machine::packaged_l4t(root)),
        compat: compat(root, loader),
        toolkit: installed
            .iter()
            .find(|found| has_nvcc(&found.dir))
            .map(|found| toolkit(root, &found.dir, found.cuda.value)),
        // Debian's g++ is a link to a name such as aarch64-linux-gnu-g++-9.
        gxx: root.resolve("/usr/bin/g++").and_then(|path| gxx_major(&path)),
        other_gxx: root
            .list("/usr/bin", "g++-")
            .iter()
            .filter(|path| root.resolve(path).is_some())
            .filter_map(|path| gxx_major(path))
            .collect(),
        has_broken_link: selected.is_none()
            && root.list("/usr/local", "cuda").contains(&"/usr/local/cuda".into()),
        desktop_driver: root.list("/usr/lib/aarch64-linux-gnu", "libcuda.so.").into_iter().find(
            |path| {
                let version =
                    path.to_str().and_then(|path| Version::leading(path.split_once(".so.")?.1));
                version.is_some_and(|version| version.part(0) >= 100)
                    && root.resolve(path).is_some()
            },
        ),
        disk_swap,
        zram,
        power: power(root),
        clock: clock(root).ok_or_else(|| "the GPU is not under /sys/class/devfreq".to_owned()),
    }
}

fn gxx_major(path: &Path) -> Option<u32> {
    Some(Version::leading(path.file_name()?.to_str()?.rsplit_once("g++-")?.1)?.part(0))
}

pub(super) fn toolkit(root: &Root, dir: &Path, cuda: Cuda) -> Toolkit {
    // Debian keeps the headers in /usr/include.
    let debian = dir.starts_with("/usr/lib").then(|| "/usr".into());
    let includes: Vec<_> = homes(dir).chain(debian).map(|dir| dir.join("include")).collect();
    let limits = includes
        .iter()
        .find_map(|dir| root.read(dir.join("crt/host_config.h")))
        .unwrap_or_default();
    Toolkit {
        dir: dir.to_owned(),
        cuda,
        has_header: includes.iter().any(|dir| root.resolve(dir.join("cuda.h")).is_some()),
        newest_gcc: limits.lines().find_map(|line| {
            Some(Version::leading(line.strip_prefix("#if __GNUC__ > ")?)?.part(0))
        }),
    }
}

pub(crate) fn docker_defaults_to_nvidia(root: &Root) -> bool {
    matches!(docker(root), Some(Ok(Docker { is_default: true, .. })))
}

fn docker(root: &Root) -> Option<Seen<Docker>> {
    let text = match root.resolve(Docker::SETTINGS) {
        Some(_) => root.read(Docker::SETTINGS),
        None => root.resolve("/usr/bin/dockerd").map(|_| Some(String::new()))?,
    };
    let docker = text.and_then(|text| Docker::parse(&text));
    Some(docker.ok_or_else(|| format!("{} cannot be read, or is not JSON", Docker::SETTINGS)))
}

impl Docker {
    pub(crate) const SETTINGS: &str = "/etc/docker/daemon.json";

    pub(super) fn parse(settings: &str) -> Option<Self> {
        let text = if settings.trim().is_empty() { "{}" } else { settings };
        let json: serde_json::Value = serde_json::from_str(text).ok()?;
        Some(Self {
            has_runtime: json["runtimes"]["nvidia"].is_object(),
            is_default: json["default-runtime"] == "nvidia",
        })
    }

    /// The settings that say this and no more.
    pub(super) fn into_settings(self) -> String {
        let runtime = self.has_runtime.then(|| json!({}));
        let default = self.is_default.then_some("nvidia");
        json!({ "runtimes": { "nvidia": runtime }, "default-runtime": default }).to_string()
    }
}

fn compat(root: &Root, loader: &Loader) -> Vec<(std::path::PathBuf, Cuda, bool)> {
    let in_toolkit = |dir: std::path::PathBuf| {
        let cuda = Cuda::leading(dir.file_name()?.to_str()?.strip_prefix("cuda-")?)?;
        let compat = dir.join("compat");
        root.resolve(compat.join("libcuda.so.1"))
            .map(|_| (compat.clone(), cuda, loader.searches(&compat)))
    };
    root.list("/usr/local", "cuda-").into_iter().filter_map(in_toolkit).collect()
}

fn power(root: &Root) -> Seen<Power> {
    let status = root.read("/var/lib/nvpmodel/status").unwrap_or_default();
    let current =
        status.split_whitespace().find_map(|word| word.strip_prefix("pmode:")?.parse().ok());
    let current = current.ok_or("/var/lib/nvpmodel/status gives no mode")?;
    let mode = |line: &str| {
        let (number, name) = line
            .trim()
            .strip_prefix('<')?
            .trim()
            .strip_prefix("POWER_MODEL ID=")?
            .split_once("NAME=")?;
        Some((number.trim().parse().ok()?, name.trim_end_matches(['>', ' ']).to_owned()))
    };
    let modes = root.read("/etc/nvpmodel.conf").ok_or("/etc/nvpmodel.conf cannot be read")?;
    Ok(Power { current, modes: modes.lines().filter_map(mode).collect() })
}

fn clock(root: &Root) -> Option<(u64, u64)> {
    let is_gpu = |dir: &std::path::PathBuf| {
        GPU_CLOCKS.iter().any(|name| dir.to_string_lossy().contains(name))
    };
    let dir = root.list("/sys/class/devfreq", "").into_iter().find(is_gpu)?;
    let hertz = |name| root.read(dir.join(name))?.trim().parse().ok();
    Some((hertz("min_freq")?, hertz("max_freq")?))
}
