//! Replaces the PTX in CuPy's cache with native code for this GPU.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use gpusetup_fatbin::Arch;
use gpusetup_profiles::{Profiles, Sm};
use gpusetup_toolchain::Compiler;
use serde::Serialize;

use crate::bake::{Assembler, Module, Tally};
use crate::sys::{OnPath, Pending, Result, Room};
use crate::verify::caches::cupy::Entry;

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
    pub(crate) fn find(
        paths: Vec<PathBuf>,
        sm: Sm,
        fresh: &[PathBuf],
        profiles: &Profiles,
    ) -> Self {
        let mut found = Self::default();
        for path in paths {
            match Entry::read(&path) {
                Some(entry) => found.entries.extend(entry.ptx.map(|_| (path, entry))),
                None => found.counts.of_unknown_form += 1,
            }
        }
        // CuPy compiles for the GPU, or for the newest one before it that it and its compiler know.
        let made_for = |entry: &Entry| Sm::new(entry.arch.number);
        let is_tegra = |sm| profiles.soc_with_sm(sm).is_some();
        let fresh = found.entries.iter().filter(|(path, _)| fresh.contains(path));
        let fresh: BTreeSet<_> = fresh.map(|(_, entry)| made_for(entry)).collect();
        let stands_in = |other: Sm| {
            fresh.contains(&other)
                || (is_tegra(sm) && !is_tegra(other) && other.major() == sm.major())
        };
        let all = found.entries.len();
        found.entries.retain(|(_, entry)| {
            made_for(entry) == sm || (made_for(entry) < sm && stands_in(made_for(entry)))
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
    let pending = Pending::holding(path, content, 0o600)?;
    // Only root may, and for anyone else it is theirs already.
    fchown(pending.file(), Some(old.uid()), Some(old.gid())).ok();
    pending.file().set_permissions(old.permissions()).on_path("write", path)?;
    pending.publish()
}
