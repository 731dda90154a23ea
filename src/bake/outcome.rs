//! What a bake did, as `inspect` judges the files before and after.

use std::path::PathBuf;

use gpusetup_profiles::Sm;

use super::file::Ordered;
use super::survey::Files;
use super::{Bake, Baked, Tally};
use crate::inspect::baking::Obstacle;
use crate::inspect::{self, Verdict};
use crate::sys::{Failure, Result, files};

/// One file on one GPU.
pub(crate) struct Change {
    pub file: PathBuf,
    pub sm: Sm,
    pub before: Verdict,
    pub after: Verdict,
    /// Whether something in it still needs the driver's JIT, or cannot run.
    is_error: bool,
    /// The modules with kernels that gained a cubin.
    pub baked: usize,
    /// How many could not, by cause, unless the file works without them.
    pub leftovers: Vec<(Obstacle, usize)>,
}

pub(crate) struct Outcome {
    /// False if something is amiss and nothing could be baked.
    pub is_written: bool,
    pub changes: Vec<Change>,
    pub tally: Tally,
}

impl Outcome {
    pub(crate) fn is_complete(&self) -> bool {
        self.changes.iter().all(|change| !change.is_error)
    }
}

impl Bake<'_> {
    pub(super) fn changes(&self, baked: &Baked, after: &Files) -> Vec<Change> {
        let mut changes = Vec::new();
        for (file, old) in &self.survey.files {
            let new = after.iter().find(|(name, _)| name == file).map_or(old, |(_, new)| new);
            let gains = || baked.values().filter(|own| own.name == *file).flat_map(Ordered::gains);
            for target in self.targets {
                let judge = |contents| {
                    inspect::judge(&files::file_name(file), contents, target, self.profiles)
                };
                let (sm, before, after) = (target.sm, judge(old), judge(new));
                // `inspect` would excuse a library that picks its kernels for the few that were baked.
                let is_error =
                    after.is_error || (before.is_error && after.verdict < Verdict::Native);
                changes.push(Change {
                    file: file.clone(),
                    sm,
                    before: before.verdict,
                    after: after.verdict,
                    is_error,
                    baked: gains().filter(|gain| *gain == (sm, true)).count(),
                    leftovers: if is_error { self.leftovers.of(file, sm) } else { Vec::new() },
                });
            }
        }
        changes.retain(|change| change.before != Verdict::NoDeviceCode);
        changes
    }

    /// The copy must hold every module once, with all the code that it had and the new cubins, and
    /// whatever is not native must have a known cause.
    pub(super) fn check(&self, baked: &Baked, after: &Files) -> Result<Vec<Change>> {
        let count = |files: &Files| {
            let containers = files.iter().flat_map(|(_, contents)| &contents.containers);
            containers.fold((0, 0), |(modules, codes), (container, count)| {
                (modules + count, codes + count * container.codes.len())
            })
        };
        let ((modules, codes), changes) = (count(&self.survey.files), self.changes(baked, after));
        let gained = baked.values().flat_map(Ordered::gains).count();
        if count(after) == (modules, codes + gained)
            && changes.iter().all(|change| !change.is_error || !change.leftovers.is_empty())
        {
            return Ok(changes);
        }
        Err(Failure::failed("the baked copy does not hold what it should, so it was thrown away")
            .hint("if the input did not change meanwhile and ptxas is NVIDIA's own, report this as a bug"))
    }
}
