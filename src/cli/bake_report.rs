//! The outcome of a bake, as text and as JSON.

use std::path::Path;

use gpusetup_profiles::{Profiles, Sm};
use serde_json::{Value, json};

use super::{build_summary, output};
use crate::bake::{Bake, Change, Leftovers, Outcome};
use crate::inspect::baking::Obstacle;
use crate::products::BuiltTarget;
use crate::sys::invocation::Invocation;
use crate::sys::words;

/// What a dry run can tell of the work.
pub(super) fn forecast(bake: &Bake, profiles: &Profiles) -> Vec<String> {
    let lines = bake.choices.iter().map(|choice| {
        let needs = bake.survey.needs_with(choice, profiles, &mut Leftovers::default());
        let modules = words::count(needs.iter().map(|need| need.count).sum(), "module");
        let sizes = needs.iter().map(|need| need.code.size.saturating_mul(need.count as u64));
        let size = words::size(sizes.fold(0, u64::saturating_add));
        format!("For {} that assembles up to {modules}, from {size} of PTX", choice.target.sm)
    });
    let nothing = bake.choices.is_empty().then(|| "There is nothing to assemble".to_owned());
    let leftovers = bake.leftovers.all().map(|((file, sm, obstacle), count)| {
        let (modules, (_, reason, _)) = (words::count(*count, "module"), explain(obstacle, *sm));
        format!("It leaves {modules} of {}, for {sm}: {reason}", file.display())
    });
    lines.chain(nothing).chain(leftovers).collect()
}

/// A name for programs, the reason, and what to do instead.
fn explain(obstacle: &Obstacle, sm: Sm) -> (&'static str, String, String) {
    let rebuild = format!("rebuild it with `gpusetup build --arch {sm} -- COMMAND`");
    let rebuild_or_warm =
        format!("{rebuild}, or fill the driver's cache with `gpusetup warm -- PROGRAM`");
    let (id, reason, instead) = match obstacle {
        Obstacle::NoPtx => (
            "no-ptx",
            format!("there is no PTX for {sm} or an earlier GPU"),
            format!("install a build made for {sm}, or {rebuild}"),
        ),
        Obstacle::PtxTooNew((major, minor)) => (
            "ptx-too-new",
            format!(
                "it is PTX {major}.{minor}, too new for any ptxas here whose code the driver loads"
            ),
            format!(
                "leave out any --ptxas and --offline, install a build for an older CUDA, or {rebuild}"
            ),
        ),
        Obstacle::UnloadableCubin(cuda) => (
            "unloadable-cubin",
            format!("it has a cubin from CUDA {cuda}, which the driver would pick and cannot load"),
            format!("install a build for an older CUDA, or {rebuild}"),
        ),
        Obstacle::Relocatable => (
            "relocatable",
            "it is relocatable code, which is linked with other modules before it runs".to_owned(),
            rebuild_or_warm,
        ),
        Obstacle::Text => (
            "ptx-as-text",
            "the PTX is plain text, with no fatbin to add a cubin to".to_owned(),
            format!(
                "for candle, use `gpusetup build --arch {sm} PROJECT`; otherwise fill the driver's cache with `gpusetup warm -- PROGRAM`"
            ),
        ),
        Obstacle::NotLinked => (
            "not-linked",
            "it is in an object or a static library".to_owned(),
            "link it, and bake the program or shared library".to_owned(),
        ),
        Obstacle::Pinned => (
            "pinned",
            "the file's own code finds the fatbin, so that cannot move or grow".to_owned(),
            rebuild_or_warm,
        ),
        Obstacle::Nested => (
            "nested",
            "it is in an archive inside the wheel".to_owned(),
            "take that archive out, and bake it on its own".to_owned(),
        ),
        Obstacle::Layout(why) => {
            ("layout", format!("the file's layout is not understood: {why}"), rebuild_or_warm)
        }
        Obstacle::Unreadable(why) => {
            ("unreadable", format!("the PTX cannot be used: {why}"), rebuild_or_warm)
        }
        Obstacle::Rejected(why) => ("rejected", format!("ptxas rejects the PTX: {why}"), rebuild),
    };
    (id, reason, instead)
}

pub(super) struct Report<'a> {
    pub bake: &'a Bake<'a>,
    pub outcome: &'a Outcome,
    pub out: &'a Path,
    pub profiles: &'a Profiles,
}

impl Report<'_> {
    /// The targets that gained code.
    fn targets(&self) -> Vec<BuiltTarget> {
        let has_gained =
            |sm| self.outcome.changes.iter().any(|change| change.sm == sm && change.baked > 0);
        let choices = self.bake.choices.iter().filter(|choice| has_gained(choice.target.sm));
        choices.map(|choice| BuiltTarget::new(choice, self.profiles)).collect()
    }

    pub(super) fn json(&self) -> Value {
        let module = |change: &Change| {
            let leftovers = change.leftovers.iter().map(|(obstacle, modules)| {
                let (id, reason, fix) = explain(obstacle, change.sm);
                json!({ "id": id, "modules": modules, "reason": reason, "fix": fix })
            });
            json!({
                "path": change.file.to_string_lossy(),
                "sm": change.sm,
                "before": change.before,
                "after": change.after,
                "baked": change.baked,
                "not_baked": leftovers.collect::<Value>(),
            })
        };
        json!({
            "out": self.outcome.is_written.then(|| self.out.to_string_lossy()),
            "complete": self.outcome.is_complete(),
            "assembled": self.outcome.tally.modules,
            "reused": self.outcome.tally.reused,
            "targets": self.targets(),
            "files": self.outcome.changes.iter().map(module).collect::<Value>(),
        })
    }

    fn name_of(&self, change: &Change) -> String {
        let member = change.file.strip_prefix(&self.bake.survey.path).ok();
        member.filter(|_| self.bake.survey.is_wheel).unwrap_or(&change.file).display().to_string()
    }

    pub(super) fn text(&self) -> String {
        let changes = &self.outcome.changes;
        let heading = ["File", "GPU", "Before", "After", "Modules baked"].map(str::to_owned);
        let rows = changes.iter().map(|change| {
            let Change { sm, before, after, baked, .. } = change;
            [
                self.name_of(change),
                sm.to_string(),
                before.to_string(),
                after.to_string(),
                baked.to_string(),
            ]
        });
        let leftovers = changes.iter().flat_map(|change| {
            change.leftovers.iter().map(|(obstacle, count)| {
                let (_, reason, instead) = explain(obstacle, change.sm);
                let (modules, name) = (words::count(*count, "module"), self.name_of(change));
                let line = format!("NOT baked: {modules} of {name}, for {}: {reason}.", change.sm);
                format!("{}\n  instead: {instead}", output::printable(&line))
            })
        });
        let table = output::table(&[heading].into_iter().chain(rows).collect::<Vec<_>>());
        let mut parts = vec![table, leftovers.collect::<Vec<_>>().join("\n"), self.conclusion()];
        parts.retain(|part| !part.is_empty());
        parts.join("\n\n")
    }

    fn conclusion(&self) -> String {
        let (targets, out) = (self.targets(), output::printable(&self.out.to_string_lossy()));
        if !self.outcome.is_written {
            return "Nothing could be baked, so nothing was written.".to_owned();
        }
        if targets.is_empty() {
            return format!("Nothing needed baking, so {out} is a plain copy.");
        }
        let how_far = if self.outcome.is_complete() { "Baked" } else { "Partly baked" };
        let usage = if self.bake.survey.is_wheel {
            let pip = Invocation::new("python3").args([
                "-m",
                "pip",
                "install",
                "--force-reinstall",
                "--no-deps",
            ]);
            let renamed = self.out.file_name() != self.bake.survey.path.file_name();
            let warning = if renamed {
                "\nIts name has changed, and pip reads the version and platform from that."
            } else {
                ""
            };
            format!("Install it with:\n    {}{warning}", pip.arg(Path::new(".").join(self.out)))
        } else {
            "Use it in place of the original, and check it with `gpusetup verify -- PROGRAM`."
                .to_owned()
        };
        let loading =
            build_summary::loading(&targets, self.profiles).collect::<Vec<_>>().join("\n");
        format!("{how_far} into {out}\n{loading}\n{usage}")
    }
}
