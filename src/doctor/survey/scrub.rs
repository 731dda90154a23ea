//! Takes out of a capture all that could name a person or a machine.

use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};

use gpusetup_profiles::Version;

use crate::doctor::Docker;

/// The words of the paths that detection looks for. A person may have chosen any other.
const KNOWN_WORDS: &str = "aarch64 alternatives bin compat conf config containerenv crt cuda d daemon dev dgx \
    docker dockerd dockerenv dpkg driver etc g gnu gpu h host include jetson json l4t ld lib lib64 libcuda libs \
    linux local model nv nvcc nvgpu nvidia nvpmodel opengl openrm opt os release run sbsa so status targets \
    tegra tmp txt usr var version wsl x86";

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
        let mut renamed = PathBuf::new();
        for part in path.components() {
            match part {
                Component::ParentDir => _ = renamed.pop(),
                Component::Normal(name) => {
                    // The kernel names all that is in these.
                    let is_kernels =
                        ["proc", "sys"].iter().any(|top| renamed.join(name).starts_with(top));
                    renamed.push(if is_kernels {
                        name.to_owned()
                    } else {
                        self.of_name(name).into()
                    });
                }
                _ => {}
            }
        }
        renamed
    }

    /// It keeps its start as far as that is known, since `cuda-12.2-mine` is found by that.
    fn of_name(&mut self, name: &OsStr) -> String {
        let (text, mut known, mut numbers_left) = (name.to_string_lossy(), 0, 0_u8);
        for part in text.split_inclusive(['-', '_', '.', '+']) {
            let word = part.trim_end_matches(['-', '_', '.', '+']);
            let is_version = numbers_left > 0 && word.len() <= 3 && word.parse::<u16>().is_ok();
            if !(word.is_empty()
                || is_version
                || KNOWN_WORDS.split(' ').any(|listed| listed == word))
            {
                let ending = if name.as_encoded_bytes().ends_with(b".conf") { ".conf" } else { "" };
                // `cudaold` is a toolkit's folder too.
                let start =
                    if known == 0 && word.starts_with("cuda") { "cuda" } else { &text[..known] };
                return format!("{start}name{}{ending}", self.number(name.to_owned()));
            }
            known += part.len();
            // A version follows a word, and has fewer parts than a network address.
            if !word.is_empty() {
                numbers_left = if is_version { numbers_left - 1 } else { 3 };
            }
        }
        text.into_owned()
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
pub(super) fn excerpt(path: &Path, text: &str, pseudonyms: &mut Pseudonyms) -> String {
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
        // What is not JSON stays so, since `doctor` reports that.
        "daemon.json" => Docker::parse(text).map_or("?".to_owned(), Docker::into_settings),
        _ if path.starts_with("/etc/ld.so.conf.d") || path.ends_with("ld.so.conf") => {
            cuda_folders(text, pseudonyms)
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

fn cuda_folders(linker_conf: &str, pseudonyms: &mut Pseudonyms) -> String {
    let lines = lines_starting(linker_conf, &["/usr/local/cuda"]);
    let folders = lines.lines().filter_map(|line| Some(Path::new(line.split('#').next()?.trim())));
    folders.map(|dir| format!("/{}\n", pseudonyms.of(dir).display())).collect::<Vec<_>>().concat()
}
