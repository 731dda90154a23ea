//! Packs what detection read into a `.tar.gz`, and opens one as a root.
//!
//! Only lines that detection uses are kept, so serial numbers and names have no way in.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use gpusetup_machine::{Machine, Root, Source, Touched};
use gpusetup_profiles::{Cuda, Profiles};
use serde::{Deserialize, Serialize};
use tar::EntryType;
use tempfile::TempDir;

use super::scrub::{Pseudonyms, excerpt, is_about_the_board};
use super::system;
use crate::sys::gpu::probe::Gpu;
use crate::sys::{Failure, Loader, OnPath, Result, files, quote};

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
    let file = |content: &[u8]| entry(EntryType::Regular, 0o644, content.len());
    let json = serde_json::to_vec_pretty(header)?;
    archive.append_data(&mut file(&json), HEADER, json.as_slice())?;
    let mut pseudonyms = Pseudonyms::default();
    for (path, what) in touched.iter().filter(|(path, _)| is_about_the_board(path)) {
        let name = pseudonyms.of(path);
        match what {
            Touched::Folder => {
                archive.append_data(
                    &mut entry(EntryType::Directory, 0o755, 0),
                    name,
                    io::empty(),
                )?;
            }
            Touched::Link(target) => {
                // Relative, so that it stays inside the folder that it is unpacked in.
                let up: PathBuf = name.iter().skip(1).map(|_| "..").collect();
                let target = pseudonyms.of(&path.with_file_name("").join(target));
                let target = Path::new(".").join(up).join(target);
                archive.append_link(&mut entry(EntryType::Symlink, 0o777, 0), name, target)?;
            }
            Touched::File(read) => {
                let text = read
                    .as_ref()
                    .map(|(asked_as, text)| excerpt(asked_as, text, &mut pseudonyms))
                    .unwrap_or_default();
                archive.append_data(&mut file(text.as_bytes()), name, text.as_bytes())?;
            }
        }
    }
    archive.into_inner()?.finish()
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
            None if !is_a_root(&root, &machine) => return Err(no_root(path, profiles)),
            None => {}
        }
        Ok(Self { root, machine, _unpacked: unpacked })
    }
}

/// A copy of just the files that tell a board counts too.
fn is_a_root(root: &Root, machine: &Machine) -> bool {
    let Machine { board, soc, gpu, l4t, os, toolkits, driver_library, kernel, .. } = machine;
    [board, soc, gpu, os].iter().any(|fact| fact.is_some())
        || l4t.is_some()
        || kernel.is_some()
        || driver_library.is_some()
        || !toolkits.is_empty()
        || ["/etc/os-release", "/etc/passwd"].iter().any(|file| root.resolve(file).is_some())
}

fn no_root(dir: &Path, profiles: &Profiles) -> Failure {
    let is_one = |inner: &PathBuf| {
        Root::open(inner).is_ok_and(|root| is_a_root(&root, &Machine::read(&root, profiles)))
    };
    let hint = match files::entries(dir).filter(|path| path.is_dir()).find(is_one) {
        Some(inner) => format!("there is one inside it: --root {}", quote(inner)),
        None => "name the folder that holds the board's etc and usr".to_owned(),
    };
    Failure::cannot(format!(
        "{} is no root file system: nothing in it tells of a system or a board",
        dir.display()
    ))
    .hint(hint)
}

fn unpack(file: &Path) -> Result<TempDir> {
    let dir = files::temporary_dir()?;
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
