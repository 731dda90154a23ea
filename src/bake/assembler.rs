//! Assembles PTX with ptxas. Each result is kept as it comes, so an interrupted run resumes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use gpusetup_fatbin::{Arch, Cubin};
use gpusetup_toolchain::Compiler;
use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGTERM};
use tempfile::TempDir;

use crate::sys::pool::{self, Job};
use crate::sys::{Failure, Invocation, Lock, OnPath, Result, Room, files, interrupt, swap};

/// ptxas 11.8 takes about 80 MiB, and 30 bytes for each byte of PTX.
const BASE_MEMORY: u64 = 128 << 20;
const MEMORY_PER_BYTE: u64 = 40;
/// With less left on the disk, that is why ptxas failed, whatever it says.
const LEAST_FREE: u64 = 1 << 20;
/// A kept module is the SHA-256 of its cubin, in hex, and then the cubin.
const HASH_SIZE: usize = 64;

/// Stands for one PTX text, assembled in one way.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Module(String);

/// How far the work has come.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    /// The modules that an earlier run had assembled.
    pub reused: usize,
    pub modules: usize,
    pub modules_done: usize,
    pub ptx_bytes: u64,
    pub ptx_bytes_done: u64,
}

struct Order {
    job: Job,
    ptx_bytes: u64,
}

pub(crate) struct Assembler {
    store: PathBuf,
    work: TempDir,
    orders: BTreeMap<Module, Order>,
    reused: BTreeSet<Module>,
    rejections: BTreeMap<Module, String>,
    /// Last, so that the work folder is gone before another run comes in.
    _lock: Lock,
}

impl Assembler {
    /// Works in gpusetup's cache, since /tmp may be memory. Calls `on_wait` if another run is there.
    pub(crate) fn open(cache: &Path, on_wait: impl FnOnce()) -> Result<Self> {
        let home = cache.join("bake");
        let (lock, works) = (Lock::acquire(&home, on_wait)?, home.join("work"));
        // The ptxas of a killed run may still be writing there, so this can fail, and the name is new.
        files::remove_tree(&works).ok();
        let work = fs::create_dir_all(&works).and_then(|()| tempfile::tempdir_in(&works));
        Ok(Self {
            store: home.join("modules"),
            work: work.on_path("create a folder in", &works)?,
            orders: BTreeMap::new(),
            reused: BTreeSet::new(),
            rejections: BTreeMap::new(),
            _lock: lock,
        })
    }

    /// A folder for files that are needed only during this run.
    pub(crate) fn scratch(&self) -> &Path {
        self.work.path()
    }

    fn file(&self, module: &Module, ending: &str) -> PathBuf {
        self.scratch().join(format!("{}.{ending}", module.0))
    }

    /// Asks for `text` to be assembled by the next [`Self::run`].
    pub(crate) fn order(
        &mut self,
        ptxas: &Compiler,
        arch: Arch,
        options: &[String],
        text: &[u8],
    ) -> Result<Module> {
        interrupt::check()?;
        let way = format!("{ptxas} {} {arch} {options:?} {}", ptxas.build, files::sha256(text));
        let module = Module(files::sha256(way.as_bytes()));
        if self.orders.contains_key(&module) || self.reused.contains(&module) {
            return Ok(module);
        }
        if self.cubin(&module).is_ok() {
            self.reused.insert(module.clone());
            return Ok(module);
        }
        let source = self.file(&module, "ptx");
        fs::write(&source, text).on_path("write", &source)?;
        let invocation = Invocation::new(&ptxas.path)
            .arg(format!("-arch=sm_{arch}"))
            .args(options)
            .arg(source)
            .arg("-o")
            .arg(self.file(&module, "cubin"));
        let ptx_bytes = text.len() as u64;
        let memory = BASE_MEMORY + MEMORY_PER_BYTE * ptx_bytes;
        let job = Job { invocation, memory, log: self.file(&module, "log") };
        self.orders.insert(module.clone(), Order { job, ptx_bytes });
        Ok(module)
    }

    /// Assembles all that was ordered. `progress` hears of the start, and of each module.
    pub(crate) fn run(&mut self, room: Room, mut progress: impl FnMut(&Tally)) -> Result<Tally> {
        let orders = std::mem::take(&mut self.orders).into_iter();
        let (modules, jobs): (Vec<_>, Vec<_>) =
            orders.map(|(module, order)| ((module, order.ptx_bytes), order.job)).unzip();
        let mut tally = Tally {
            reused: self.reused.len(),
            modules: modules.len(),
            ptx_bytes: modules.iter().map(|(_, size)| size).sum(),
            ..Tally::default()
        };
        progress(&tally);
        pool::run(&jobs, room, |index, status| {
            let (module, size) = &modules[index];
            self.take_result(module, status)?;
            tally.modules_done += 1;
            tally.ptx_bytes_done += size;
            progress(&tally);
            Ok(())
        })?;
        Ok(tally)
    }

    fn take_result(&mut self, module: &Module, status: ExitStatus) -> Result<()> {
        let log = fs::read(self.file(module, "log")).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        // Neither says anything about the PTX.
        if status.signal() == Some(SIGKILL) || log.contains("Memory allocation failure") {
            return Err(Failure::failed(
                "ptxas was killed or gave up, most likely for lack of memory",
            )
            .hint("run this again with `--jobs 1`; it goes on where it stopped")
            .hint(format!("or add swap:\n{}", swap::ADD)));
        } else if let Some(signal @ (SIGHUP | SIGINT | SIGTERM)) = status.signal() {
            return Err(Failure::failed(format!("ptxas was stopped by signal {signal}"))
                .hint("run this again; it goes on where it stopped"));
        }
        let made = fs::read(self.file(module, "cubin")).ok();
        match made.filter(|cubin| status.success() && Cubin::parse(cubin).is_ok()) {
            Some(cubin) => {
                let kept = [files::sha256(&cubin).as_bytes(), &cubin].concat();
                files::replace(&self.store.join(&module.0), &kept)?;
            }
            None if files::free_space(self.scratch()).is_some_and(|free| free < LEAST_FREE) => {
                return Err(io::Error::from(ErrorKind::StorageFull))
                    .on_path("write to", self.scratch());
            }
            None => {
                let why = first_error(&log)
                    .unwrap_or_else(|| format!("it ended with {status} and made no cubin"));
                self.rejections.insert(module.clone(), why);
            }
        }
        for ending in ["ptx", "cubin", "log"] {
            // What stays goes with the folder.
            fs::remove_file(self.file(module, ending)).ok();
        }
        Ok(())
    }

    /// Why ptxas did not assemble the module, if it did not.
    pub(crate) fn rejection(&self, module: &Module) -> Option<&str> {
        self.rejections.get(module).map(String::as_str)
    }

    pub(crate) fn cubin(&self, module: &Module) -> Result<Vec<u8>> {
        let path = self.store.join(&module.0);
        let kept = fs::read(&path).on_path("read", &path)?;
        match kept.split_at_checked(HASH_SIZE) {
            Some((hash, cubin)) if hash == files::sha256(cubin).as_bytes() => Ok(cubin.to_vec()),
            _ => {
                Err(Failure::cannot(format!("{} is damaged", path.display()))
                    .hint("run this again"))
            }
        }
    }
}

/// Without the name of our work file, as in `ptxas x.ptx, line 9; error   : Unknown symbol 'a'`.
fn first_error(log: &str) -> Option<String> {
    let message = |line: &str| {
        let (_, rest) = line.split_once("error ").or_else(|| line.split_once("fatal "))?;
        Some(rest.trim_start_matches([' ', ':']).to_owned())
    };
    log.lines().find_map(message).or_else(|| log.lines().next().map(str::to_owned))
}
