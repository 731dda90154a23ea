//! Takes out of a capture all that could name a person or a machine.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use gpusetup_profiles::Version;
use serde_json::json;

/// Folders whose contents are named by packages and the kernel, not by people.
const SYSTEM: [&str; 10] =
    [".dockerenv", "dev", "etc", "lib", "lib64", "proc", "run", "sys", "usr", "var"];

/// A process's own files and cgroups describe a login or a container, and name them.
pub(super) fn is_about_the_board(path: &Path) -> bool {
    let is_process = path
        .strip_prefix("/proc")
        .ok()
        .and_then(|rest| rest.iter().next()?.to_str())
        .is_some_and(|name| name == "self" || name.parse::<u32>().is_ok());
    !is_process && !path.starts_with("/sys/fs")
}

/// Gives each name that a person may have chosen a number in its place.
#[derive(Default)]
pub(super) struct Pseudonyms(Vec<OsString>);

impl Pseudonyms {
    /// The absolute `path` as a relative one, without `..` and without such names.
    pub(super) fn of(&mut self, path: &Path) -> PathBuf {
        let (mut real, mut renamed) = (PathBuf::new(), PathBuf::new());
        for part in path.components() {
            match part {
                Component::ParentDir => _ = (real.pop(), renamed.pop()),
                Component::Normal(name) => {
                    real.push(name);
                    let is_conf = real.parent() == Some("etc/ld.so.conf.d".as_ref());
                    let is_nvidias = |name: &std::ffi::OsStr| {
                        ["cuda", "nvidia", "nv_jetson"]
                            .iter()
                            .any(|start| name.to_string_lossy().starts_with(start))
                    };
                    let is_standard = SYSTEM.iter().any(|dir| real.starts_with(dir))
                        || real.iter().any(is_nvidias)
                        || ["opt", "tmp"].iter().any(|dir| real == Path::new(dir));
                    if is_standard && !is_conf {
                        renamed.push(name);
                    } else {
                        renamed.push(format!(
                            "name{}{}",
                            self.number(name.to_owned()),
                            if is_conf { ".conf" } else { "" }
                        ));
                    }
                }
                _ => {}
            }
        }
        renamed
    }

    fn number(&mut self, name: OsString) -> usize {
        self.0.iter().position(|known| *known == name).unwrap_or_else(|| {
            self.0.push(name);
            self.0.len() - 1
        })
    }
}

/// Files that describe only the hardware or the toolkit.
const KEPT_WHOLE: [&str; 11] = [
    "compatible",
    "family",
    "max_freq",
    "min_freq",
    "model",
    "nv_jetson_model",
    "product_name",
    "soc_id",
    "tegra_chip_id",
    "version.json",
    "version.txt",
];

/// The part of a file that detection uses. Of a file that is not known here, nothing.
pub(super) fn excerpt(path: &Path, text: &str) -> String {
    let first_line = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    match path.file_name().and_then(|name| name.to_str()).unwrap_or_default() {
        name if KEPT_WHOLE.contains(&name) => text.to_owned(),
        "nv_tegra_release" => first_line.split(", GCID").next().unwrap_or_default().to_owned(),
        "os-release" => lines_starting(text, &["PRETTY_NAME="]),
        "dgx-release" => lines_starting(text, &["DGX_NAME="]),
        "information" => lines_starting(text, &["Model:"]),
        "meminfo" => lines_starting(text, &["MemTotal:", "MemAvailable:"]),
        "cuda.h" => lines_starting(text, &["#define CUDA_VERSION "]),
        "host_config.h" => lines_starting(text, &["#if __GNUC__ > "]),
        "nvpmodel.conf" => lines_starting(text, &["< POWER_MODEL"]),
        "status" if path.starts_with("/var/lib/nvpmodel") => lines_starting(text, &["pmode:"]),
        "status" => l4t_package(text),
        // Whoever built a kernel or a driver is named after its version.
        "version" => first_line
            .split_whitespace()
            .find(|word| word.parse::<Version>().is_ok())
            .unwrap_or_default()
            .to_owned(),
        "osrelease" => kernel_release(text),
        "swaps" => text.lines().filter_map(swap_area).collect(),
        "daemon.json" if !first_line.is_empty() => docker_runtimes(text),
        _ if path.starts_with("/etc/ld.so.conf.d") || path.ends_with("ld.so.conf") => {
            cuda_folders(text)
        }
        _ => String::new(),
    }
}

fn lines_starting(text: &str, starts: &[&str]) -> String {
    let is_kept = |line: &&str| starts.iter().any(|start| line.trim_start().starts_with(start));
    text.lines().filter(is_kept).flat_map(|line| [line, "\n"]).collect()
}

fn l4t_package(dpkg_status: &str) -> String {
    let is_name = |line: &str| line.trim_end() == "Package: nvidia-l4t-core";
    let is_kept =
        |line: &&str| ["Package:", "Status:", "Version:"].iter().any(|name| line.starts_with(name));
    let stanza = dpkg_status.split("\n\n").find(|stanza| stanza.lines().any(is_name));
    stanza.unwrap_or_default().lines().filter(is_kept).flat_map(|line| [line, "\n"]).collect()
}

fn kernel_release(text: &str) -> String {
    let kernel = Version::leading(text).map(|kernel| kernel.to_string()).unwrap_or_default();
    match text.split_once("-l4t-r").and_then(|(_, rest)| Version::leading(rest)) {
        Some(l4t) => format!("{kernel}-l4t-r{l4t}"),
        None => kernel,
    }
}

fn swap_area(line: &str) -> Option<String> {
    let kind = if line.starts_with("/dev/zram") { "/dev/zram" } else { "disk" };
    Some(format!("{kind} - {}\n", line.split_whitespace().nth(2)?))
}

/// What is not JSON stays so, since `doctor` reports that.
fn docker_runtimes(text: &str) -> String {
    let Ok(settings) = serde_json::from_str::<serde_json::Value>(text) else {
        return "?".to_owned();
    };
    let runtime = settings["runtimes"]["nvidia"].is_object().then(|| json!({}));
    let default = (settings["default-runtime"] == "nvidia").then_some("nvidia");
    json!({ "runtimes": { "nvidia": runtime }, "default-runtime": default }).to_string()
}

fn cuda_folders(linker_conf: &str) -> String {
    lines_starting(linker_conf, &["/usr/local/cuda"])
        .lines()
        .flat_map(|line| [line.split('#').next().unwrap_or_default(), "\n"])
        .collect()
}
