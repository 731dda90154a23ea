//! The outcome of a bake, as text and as JSON.

use std::path::Path;

use serde_json::{Value, json};

use super::{Show, Style, choices, lines, output};
use crate::bake::{Advice, Change, advice};
use crate::ops::bake::Report;
use crate::sys::{Invocation, Status, words};

impl Show for Report {
    fn json(&self) -> Value {
        let module = |change: &Change| {
            let leftovers = change.leftovers.iter().map(|(obstacle, modules)| {
                let Advice { id, reason, fix } = advice(obstacle, change.sm);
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
            "targets": self.targets,
            "files": self.outcome.changes.iter().map(module).collect::<Value>(),
        })
    }

    fn status(&self) -> Status {
        Status::of_check(self.outcome.is_complete())
    }

    fn text(&self, style: Style) -> Vec<String> {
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
                let Advice { reason, fix, .. } = advice(obstacle, change.sm);
                let (modules, name) = (words::count(*count, "module"), self.name_of(change));
                let line = format!("NOT baked: {modules} of {name}, for {}: {reason}.", change.sm);
                format!("{}\n  instead: {fix}", output::printable(&line))
            })
        });
        let table = output::table(&[heading].into_iter().chain(rows).collect::<Vec<_>>());
        vec![table, lines(leftovers), self.conclusion(style)]
    }
}

impl Report {
    fn name_of(&self, change: &Change) -> String {
        let member = change.file.strip_prefix(&self.input).ok();
        member.filter(|_| self.is_wheel).unwrap_or(&change.file).display().to_string()
    }

    fn conclusion(&self, style: Style) -> String {
        let (targets, out) = (&self.targets, output::printable(&self.out.to_string_lossy()));
        if !self.outcome.is_written {
            return "Nothing could be baked, so nothing was written.".to_owned();
        }
        if targets.is_empty() {
            return format!("Nothing needed baking, so {out} is a plain copy.");
        }
        let how_far = if self.outcome.is_complete() { "Baked" } else { "Partly baked" };
        let usage = if self.is_wheel {
            let pip = Invocation::new("python3").args([
                "-m",
                "pip",
                "install",
                "--force-reinstall",
                "--no-deps",
            ]);
            let renamed = self.out.file_name() != self.input.file_name();
            let warning = if renamed {
                "\nIts name has changed, and pip reads the version and platform from that."
            } else {
                ""
            };
            format!("Install it with:\n    {}{warning}", pip.arg(Path::new(".").join(&self.out)))
        } else {
            "Use it in place of the original, and check it with `gpusetup verify -- PROGRAM`."
                .to_owned()
        };
        let loading = lines(choices::loading(targets, style.profiles));
        format!("{how_far} into {out}\n{loading}\n{usage}")
    }
}
