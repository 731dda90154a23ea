//! What a running program shows from outside: its use of the GPU, and the files that it loads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use gpusetup_profiles::Profiles;
use serde::Serialize;

use super::Proof;
use crate::files;
use crate::gpu::contact::{self, Contact};
use crate::inspect::{self, Verdict, baking};

/// A large program has thousands of mappings, and reaching the GPU takes ten times as long.
const PAUSE: Duration = Duration::from_millis(20);
/// The driver and NVIDIA's compilers, whose device code is not there to be loaded.
const NVIDIAS_OWN: [&str; 6] =
    ["libcuda.", "libcudadebugger", "libnvidia-", "libnvrtc", "libnvJitLink", "libnvvm"];

#[derive(Debug, Default)]
pub(crate) struct Watch {
    contact: Contact,
    /// What any process has mapped: its program, its libraries, and perhaps data.
    files: BTreeSet<PathBuf>,
    last_look: Option<Instant>,
}

/// A loaded file that has kernels without native code.
#[derive(Debug, Serialize)]
pub(crate) struct Lacking {
    pub path: String,
    pub verdict: Verdict,
    pub reason: String,
    /// The command that cures it, if baking would.
    pub bake: Option<String>,
}

impl Watch {
    pub(crate) fn look(&mut self, pids: &[i32], proof: &Proof) {
        if self.contact < proof.contact {
            self.contact = pids.iter().map(Contact::of).fold(self.contact, Ord::max);
        }
        if self.last_look.is_none_or(|last| last.elapsed() >= PAUSE) {
            self.last_look = Some(Instant::now());
            for pid in pids {
                self.files.extend(
                    contact::mappings(pid).lines().filter_map(mapped_file).map(PathBuf::from),
                );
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

    pub(crate) fn lacking(&self, proof: &Proof, profiles: &Profiles) -> Vec<Lacking> {
        let is_nvidias =
            |file: &Path| NVIDIAS_OWN.iter().any(|name| inspect::file_name(file).starts_with(name));
        let paths: Vec<_> = self
            .files
            .iter()
            .filter(|file| !is_nvidias(file) && files::magic(file) == *b"\x7fELF")
            .cloned()
            .collect();
        let targets = [proof.target()];
        let lacking =
            inspect::inspect(&paths, &targets, profiles).files.into_iter().filter_map(|file| {
                let judgement = file.judgements.into_iter().find(|judgement| judgement.is_error)?;
                let bake = judgement
                    .bakeable
                    .then(|| baking::command_in_place(&file.path, &targets[0], profiles));
                let path = file.path.to_string_lossy().into_owned();
                Some(Lacking { path, verdict: judgement.verdict, reason: judgement.reason, bake })
            });
        lacking.collect()
    }
}

/// The file in a line of `/proc/PID/maps`. Under qemu no code is marked as executable there.
fn mapped_file(line: &str) -> Option<&str> {
    Some(&line[line.find('/')?..]).filter(|path| !path.starts_with("/dev/"))
}
