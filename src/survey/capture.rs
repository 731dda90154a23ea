//! Packs what detection read into a `.tar.gz`, and opens one as a root.
//!
//! Only lines that detection uses are kept, so serial numbers and names have no way in.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use gpusetup_machine::{Machine, Root, Source, Touched};
use gpusetup_profiles::{Cuda, Profiles, Version};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tempfile::TempDir;

use super::{loader::Loader, system};
use crate::failure::{Failure, OnPath, Result};
use crate::files;
use crate::gpu::probe::Gpu;

const HEADER: &str = "gpusetup-capture.json";
const SCHEMA: u32 = 1;
/// A capture is a few kilobytes.
const MAX_UNPACKED: u64 = 16 << 20;

/// What no file on the board says.
#[derive(Serialize, Deserialize)]
struct Header {
    schema: u32,
    /// The running driver's answer.
    driver_cuda: Option<Cuda>,
    gpu: Option<Gpu>,
}

/// Writes a capture of `root`, whose facts are `machine`, to a file that must not exist.
pub(crate) fn write(
    file: &Path,
    root: &Root,
    machine: &Machine,
    profiles: &Profiles,
) -> Result<()> {
    // Read again, so that what was touched for other reasons, such as Python, stays out.
    let root = root.reopened();
    system::observe(&root, &Machine::read(&root, profiles), &Loader::new(&root, None));
    let gpu =
        machine.gpu.as_ref().filter(|gpu| gpu.source == Source::Driver).zip(machine.sm.as_ref());
    let header = Header {
        schema: SCHEMA,
        driver_cuda: machine
            .driver_cuda
            .as_ref()
            .filter(|cuda| cuda.source == Source::Driver)
            .map(|cuda| cuda.value),
        gpu: gpu.map(|(name, sm)| Gpu { name: name.value.clone(), sm: sm.value }),
    };
    files::create_new(file, &pack(&root.touched(), &header).on_path("write", file)?)
}

fn pack(touched: &BTreeMap<PathBuf, Touched>, header: &Header) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    let entry = |kind, mode, size: usize| {
        let mut entry = tar::Header::new_gnu();
        entry.set_entry_type(kind);
        entry.set_mode(mode);
        entry.set_size(size as u64);
        entry
    };
    let json = serde_json::to_vec_pretty(header)?;
    archive.append_data(
        &mut entry(tar::EntryType::Regular, 0o644, json.len()),
        HEADER,
        json.as_slice(),
    )?;
    for (path, what) in touched.iter().filter(|(path, _)| is_about_the_board(path)) {
        let name = anonymous(path);
        match what {
            Touched::Folder => archive.append_data(
                &mut entry(tar::EntryType::Directory, 0o755, 0),
                name,
                io::empty(),
            )?,
            Touched::Link(target) => {
                // Relative, so that it stays inside the folder that it is unpacked in.
                let up: PathBuf = name.iter().skip(1).map(|_| "..").collect();
                let target = if target.is_absolute() {
                    up.join(anonymous(target))
                } else {
                    anonymous(target)
                };
                archive.append_link(
                    &mut entry(tar::EntryType::Symlink, 0o777, 0),
                    name,
                    Path::new(".").join(target),
                )?;
            }
            Touched::File(read) => {
                let text = read
                    .as_ref()
                    .map(|(asked_as, text)| excerpt(asked_as, text))
                    .unwrap_or_default();
                archive.append_data(
                    &mut entry(tar::EntryType::Regular, 0o644, text.len()),
                    name,
                    text.as_bytes(),
                )?;
            }
        }
    }
    archive.into_inner()?.finish()
}

/// A process's own files and cgroups describe a login or a container, and name them.
fn is_about_the_board(path: &Path) -> bool {
    let is_process = path
        .strip_prefix("/proc")
        .ok()
        .and_then(|rest| rest.iter().next()?.to_str())
        .is_some_and(|name| name == "self" || name.parse::<u32>().is_ok());
    !is_process && !path.starts_with("/sys/fs")
}

/// The path without its leading slash, and without the name of any home folder.
fn anonymous(path: &Path) -> PathBuf {
    let mut names: Vec<_> = path
        .components()
        .filter(|part| *part != Component::RootDir)
        .map(Component::as_os_str)
        .collect();
    if let Some(user) = names
        .iter()
        .position(|name| *name == "home" || *name == "media")
        .and_then(|home| names.get_mut(home + 1))
    {
        *user = "user".as_ref();
    }
    names.into_iter().collect()
}

/// The part of a file that detection uses. Of a file that is not known here, nothing.
fn excerpt(path: &Path, text: &str) -> String {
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
        _ if path.starts_with("/etc/ld.so.conf.d") || path.ends_with("ld.so.conf") => lines(&["/usr/local/cuda"]),
        _ => String::new(),
    }
}

/// A root that the user named: a folder, or a capture that is unpacked for as long as this lives.
pub(crate) struct NamedRoot {
    pub root: Root,
    pub machine: Machine,
    _unpacked: Option<TempDir>,
}

impl NamedRoot {
    pub(crate) fn open(path: &Path, profiles: &Profiles) -> Result<Self> {
        let unpacked = path.is_file().then(|| unpack(path)).transpose()?;
        let root = Root::open(unpacked.as_ref().map_or(path, TempDir::path))
            .on_path("read the root", path)?;
        let mut machine = Machine::read(&root, profiles);
        let invalid = |why: String| {
            Failure::cannot(format!(
                "{} is not a capture that this gpusetup reads: {why}",
                path.display()
            ))
        };
        match root.read(HEADER).map(|text| serde_json::from_str::<Header>(&text)) {
            Some(Ok(Header { schema: SCHEMA, driver_cuda: Some(cuda), gpu })) => {
                machine.learn_from_driver(cuda, gpu.map(|gpu| (gpu.name, gpu.sm)));
            }
            Some(Ok(Header { schema: SCHEMA, .. })) => {}
            Some(Ok(Header { schema, .. })) => {
                return Err(invalid(format!("it has schema {schema}")).hint("update gpusetup"));
            }
            Some(Err(error)) => return Err(invalid(error.to_string())),
            None if unpacked.is_some() => return Err(invalid(format!("it has no {HEADER}"))),
            None => {}
        }
        Ok(Self { root, machine, _unpacked: unpacked })
    }
}

fn unpack(file: &Path) -> Result<TempDir> {
    let dir = tempfile::tempdir().on_path("create a folder in", &std::env::temp_dir())?;
    let unpack = || {
        let mut archive = tar::Archive::new(GzDecoder::new(File::open(file)?).take(MAX_UNPACKED));
        archive.set_preserve_mtime(false);
        archive.unpack(fs::canonicalize(&dir)?)
    };
    let hint =
        "--root takes a folder, or a file of at most 16 MiB from `gpusetup doctor --capture`";
    unpack().on_path("unpack", file).map_err(|failure| failure.hint(hint))?;
    Ok(dir)
}
