//! Replaces the PTX in CuPy's cache with native code for this GPU.

use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};
use std::{fs, io};

use gpusetup_fatbin::Arch;
use gpusetup_profiles::{Profiles, Sm};
use gpusetup_toolchain::Compiler;
use serde::Serialize;

use crate::bake::{Assembler, Module, Tally};
use crate::caches::Owner;
use crate::caches::cupy::Entry;
use crate::failure::{OnPath, Result};
use crate::pending::Pending;
use crate::runner::pool::Room;

/// What became of the entries that were not native.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Counts {
    pub assembled: usize,
    /// PTX that another GPU put there, which a cubin for this one would break.
    pub for_other_gpus: usize,
    pub of_unknown_form: usize,
    /// What ptxas said of each one that it rejected.
    pub rejected: Vec<String>,
}

/// The PTX entries of this GPU.
#[derive(Default)]
pub(crate) struct PtxEntries {
    entries: Vec<(PathBuf, Entry)>,
    pub counts: Counts,
}

impl PtxEntries {
    /// `fresh` are the entries that a run on this GPU has just written.
    pub(crate) fn find(dir: &Path, sm: Sm, fresh: &[PathBuf], profiles: &Profiles) -> Self {
        let mut found = Self::default();
        // CuPy compiles for the GPU, or for the newest one before it that its compiler knows.
        let could_be_ours = |made_for: &Sm| {
            *made_for == sm || (*made_for < sm && profiles.soc_with_sm(*made_for).is_none())
        };
        let mut ours = None;
        for path in Owner::Cupy.entries(dir) {
            let Some(entry) = Entry::read(&path) else {
                found.counts.of_unknown_form += 1;
                continue;
            };
            ours = ours.max(Some(Sm::new(entry.arch.number)).filter(could_be_ours));
            found.entries.extend(entry.ptx.map(|_| (path, entry)));
        }
        let all = found.entries.len();
        found.entries.retain(|(path, entry)| {
            let made_for = Sm::new(entry.arch.number);
            Some(made_for) == ours || (made_for <= sm && fresh.contains(path))
        });
        found.counts.for_other_gpus = all - found.entries.len();
        found
    }

    pub(crate) fn versions(&self) -> Vec<(u16, u16)> {
        self.entries.iter().filter_map(|(_, entry)| entry.ptx).collect()
    }

    pub(crate) fn assemble(
        &mut self,
        (ptxas, sm): (&Compiler, Sm),
        assembler: &mut Assembler,
        room: Room,
        progress: impl FnMut(&Tally),
    ) -> Result<()> {
        let order = |(_, entry): &(PathBuf, Entry)| {
            let text = entry.code.split(|&byte| byte == 0).next().unwrap_or_default();
            assembler.order(ptxas, Arch { number: sm.number(), ..entry.arch }, &[], text)
        };
        let modules: Vec<Module> = self.entries.iter().map(order).collect::<Result<_>>()?;
        assembler.run(room, progress)?;
        for ((path, entry), module) in self.entries.iter().zip(&modules) {
            if let Some(why) = assembler.rejection(module) {
                self.counts.rejected.push(why.to_owned());
            } else {
                replace(path, &entry.with(&assembler.cubin(module)?))?;
                self.counts.assembled += 1;
            }
        }
        Ok(())
    }

    /// Puts the PTX back.
    pub(crate) fn restore(&mut self) -> Result<()> {
        self.counts.assembled = 0;
        self.entries.iter().try_for_each(|(path, entry)| replace(path, &entry.with(&entry.code)))
    }
}

/// CuPy's entries are private, so one that root wrote would lock their owner out.
fn replace(path: &Path, content: &[u8]) -> Result<()> {
    let old = fs::metadata(path).on_path("read", path)?;
    let pending = Pending::new(path, old.mode() & 0o777)?;
    // Only root may, and for anyone else it is theirs already.
    fchown(pending.file(), Some(old.uid()), Some(old.gid())).ok();
    io::Write::write_all(&mut pending.file(), content).on_path("write", path)?;
    pending.publish()
}
