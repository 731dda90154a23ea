//! What a running program shows from outside: its use of the GPU, and the files that it loads.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use gpusetup_machine::Environment;

use super::Proof;
use crate::sys::gpu::contact;
use crate::sys::gpu::contact::Contact;
use crate::verify::caches::{DRIVER_PLACE, DRIVER_SWITCH, Owner, driver};

/// A large program has thousands of mappings, and reaching the GPU takes ten times as long.
const PAUSE: Duration = Duration::from_millis(20);
const DRIVER: &str = "/libcuda.so";

#[derive(Debug, Default)]
pub(crate) struct Watch {
    contact: Contact,
    /// What any process has mapped: its program, its libraries, and perhaps data.
    pub(super) files: BTreeSet<PathBuf>,
    /// Those of the processes that have loaded the driver.
    pub(super) programs: BTreeSet<PathBuf>,
    last_look: Option<Instant>,
    /// The variables that the proof rests on, as gpusetup has set them.
    setting: Vec<(&'static str, Option<OsString>)>,
    /// One of those that the command has changed for a process with the driver.
    pub overridden: Option<&'static str>,
}

impl Watch {
    /// For a command that gets `set` on top of `env`.
    pub(crate) fn new(set: &[(&'static str, OsString)], env: &Environment) -> Self {
        let value = |name| {
            let ours = set.iter().find(|(set, _)| *set == name).map(|(_, value)| value.as_os_str());
            (name, ours.or_else(|| env.get(name)).map(OsStr::to_owned))
        };
        let names = set.iter().map(|(name, _)| *name).filter(|name| *name != driver::LIMIT);
        let is_cache_off = set.iter().any(|(name, value)| *name == DRIVER_SWITCH && value == "1");
        let names = names.chain([DRIVER_SWITCH]).chain((!is_cache_off).then_some(DRIVER_PLACE));
        Self { setting: names.map(value).collect(), ..Self::default() }
    }

    fn changed_by(&self, pid: i32) -> Option<&'static str> {
        let block = fs::read(format!("/proc/{pid}/environ")).ok()?;
        let variables: Vec<_> = block.split(|&byte| byte == 0).collect();
        let value = |name: &str| {
            let mut values = variables
                .iter()
                .filter_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="));
            values.next().filter(|value| !value.is_empty())
        };
        // A process that sets its title writes that over its variables.
        let is_readable = block.is_empty() || block.contains(&b'=');
        let changed = self
            .setting
            .iter()
            .find(|(name, ours)| value(name) != ours.as_ref().map(|ours| ours.as_encoded_bytes()));
        // It may have ended, or become another program, since it was seen.
        changed
            .filter(|_| is_readable && contact::mappings(pid).contains(DRIVER))
            .map(|(name, _)| *name)
    }

    pub(crate) fn look(&mut self, pids: &[i32], proof: &Proof) {
        if self.contact < proof.contact {
            self.contact = pids.iter().map(Contact::of).fold(self.contact, Ord::max);
        }
        if self.last_look.is_none_or(|last| last.elapsed() >= PAUSE) {
            self.last_look = Some(Instant::now());
            for pid in pids {
                let mappings = contact::mappings(pid);
                self.files.extend(mappings.lines().filter_map(mapped_file).map(PathBuf::from));
                if mappings.contains(DRIVER) {
                    self.overridden = self.overridden.or_else(|| self.changed_by(*pid));
                    self.programs.extend(fs::read_link(format!("/proc/{pid}/exe")));
                }
            }
        }
    }

    /// Measured against gpusetup's own context, since drivers differ in what they show. `None` if
    /// use of the GPU cannot be seen on this machine.
    pub(crate) fn used_gpu(&self, proof: &Proof) -> Option<bool> {
        (proof.contact > Contact::None).then_some(self.contact >= proof.contact)
    }

    /// Whether the path of some loaded file holds this text.
    pub(crate) fn has_loaded(&self, text: &str) -> bool {
        self.files.iter().any(|file| file.to_string_lossy().contains(text))
    }

    /// Whether it has imported a compiled module of that library.
    pub(crate) fn has_imported(&self, owner: Owner) -> bool {
        matches!(owner, Owner::Library(library, _) if self.has_loaded(&format!("/{}/", library.folder())))
    }

    /// cuFFT has the driver compile code that is in no file.
    pub(crate) fn has_cufft(&self) -> bool {
        self.has_loaded("/libcufft.so")
    }
}

/// The file in a line of `/proc/PID/maps`. Under qemu no code is marked as executable there.
fn mapped_file(line: &str) -> Option<&str> {
    Some(&line[line.find('/')?..]).filter(|path| !path.starts_with("/dev/"))
}
