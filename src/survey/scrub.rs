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

/// The part of a file that detection uses. Of a file that is not known here, nothing.
pub(super) fn excerpt(path: &Path, text: &str) -> String {
    let lines = |starts: &[&str]| {
        let kept = text
            .lines()
            .filter(|line| starts.iter().any(|start| line.trim_start().starts_with(start)));
        kept.flat_map(|line| [line, "\n"]).collect::<String>()
    };
    let first_line = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    match path.file_name().and_then(|name| name.to_str()).unwrap_or_default() {
        "compatible" | "model" | "nv_jetson_model" | "soc_id" | "family" | "tegra_chip_id" | "product_name" | "version.json" | "version.txt" | "min_freq" | "max_freq" => text.to_owned(),
        "nv_tegra_release" => first_line.split(", GCID").next().unwrap_or_default().to_owned(),
        "os-release" => lines(&["PRETTY_NAME="]),
        "dgx-release" => lines(&["DGX_NAME="]),
        "information" => lines(&["Model:"]),
        "meminfo" => lines(&["MemTotal:", "MemAvailable:"]),
        "cuda.h" => lines(&["#define CUDA_VERSION "]),
        "host_config.h" => lines(&["#if __GNUC__ > "]),
        "nvpmodel.conf" => lines(&["< POWER_MODEL"]),
        "status" if path.starts_with("/var/lib/nvpmodel") => lines(&["pmode:"]),
        "status" => {
            let stanza = text.split("\n\n").find(|stanza| stanza.lines().any(|line| line.trim_end() == "Package: nvidia-l4t-core"));
            let fields = stanza.unwrap_or_default().lines().filter(|line| ["Package:", "Status:", "Version:"].iter().any(|name| line.starts_with(name)));
            fields.flat_map(|line| [line, "\n"]).collect()
        }
        // Whoever built a kernel or a driver is named after its version.
        "version" => first_line.split_whitespace().find(|word| word.parse::<Version>().is_ok()).unwrap_or_default().to_owned(),
        "osrelease" => {
            let [kernel, l4t] = [Some(text), text.split_once("-l4t-r").map(|(_, rest)| rest)].map(|text| text.and_then(Version::leading));
            kernel.map(|kernel| kernel.to_string()).unwrap_or_default() + &l4t.map(|l4t| format!("-l4t-r{l4t}")).unwrap_or_default()
        }
        "swaps" => {
            let line = |line: &str| Some(format!("{} - {}\n", if line.starts_with("/dev/zram") { "/dev/zram" } else { "disk" }, line.split_whitespace().nth(2)?));
            text.lines().filter_map(line).collect()
        }
        "daemon.json" => serde_json::from_str::<serde_json::Value>(text).map_or("?".repeat(usize::from(!first_line.is_empty())), |all| {
            let runtime = all["runtimes"]["nvidia"].is_object().then(|| json!({}));
            json!({ "runtimes": { "nvidia": runtime }, "default-runtime": (all["default-runtime"] == "nvidia").then_some("nvidia") }).to_string()
        }),
        _ if path.starts_with("/etc/ld.so.conf.d") || path.ends_with("ld.so.conf") => lines(&["/usr/local/cuda"]).lines().flat_map(|line| [line.split('#').next().unwrap_or_default(), "\n"]).collect(),
        _ => String::new(),
    }
}
