//! A plan as a person reads it: what comes from where, what changes, and how long that takes.

use serde_json::{Value, json};

use super::{Show, Style, lines, output};
use crate::ops::Preview;
use crate::plan::{Action, Effect, Outline};
use crate::sys::{Status, words};

impl Show for Preview {
    fn json(&self) -> Value {
        let (mut fields, stages) = (json!(self), self.plan.stages.iter());
        let effects = stages.clone().flat_map(|stage| &stage.effects);
        fields["effects"] =
            effects.map(|(action, what)| json!({ "action": action, "what": what })).collect();
        fields["minutes"] = json!(stages.clone().map(|stage| stage.minutes).sum::<Option<u32>>());
        fields["steps"] =
            stages.flat_map(|stage| &stage.actions).map(|action| json!(action)).collect();
        fields["on_failure"] = json!(self.plan.on_failure);
        fields
    }

    fn status(&self) -> Status {
        Status::of_check(!self.will_fail)
    }

    fn text(&self, style: Style) -> Vec<String> {
        let stages = &self.plan.stages;
        let notices = stages.iter().filter_map(|stage| stage.notice.clone());
        let has_commands = stages.iter().flat_map(commands).next().is_some();
        let undo = (!self.plan.on_failure.is_empty())
            .then(|| "If a step fails, everything is put back as it was.".to_owned());
        let more =
            if has_commands && !style.verbose { " Add --verbose to see its commands." } else { "" };
        let end = format!("This was a dry run, so nothing has changed.{more}");
        vec![
            lines(stages.iter().flat_map(|stage| stage_lines(stage, style.verbose))),
            lines(
                notices
                    .chain(self.plan.remarks.clone())
                    .chain(undo)
                    .chain(duration(stages))
                    .chain([end]),
            ),
        ]
    }
}

fn verb(effect: Effect) -> &'static str {
    match effect {
        Effect::Fetch => "Fetch",
        Effect::Build => "Build",
        Effect::Remove => "Remove",
        Effect::Install => "Install",
        Effect::Write => "Write",
        Effect::Run => "Run",
        Effect::Check => "Check",
    }
}

fn commands(stage: &Outline) -> impl Iterator<Item = String> {
    stage.actions.iter().filter_map(|action| match action {
        Action::Command(command) => Some(format!("    $ {command}")),
        Action::Own(_) => None,
    })
}

fn stage_lines(stage: &Outline, verbose: bool) -> Vec<String> {
    let effect = |(effect, what): &(Effect, String)| format!("{:9}{what}", verb(*effect));
    let mut lines: Vec<_> = stage.effects.iter().map(effect).collect();
    if verbose {
        let needs_title = lines.is_empty() && commands(stage).next().is_some();
        lines.extend(needs_title.then(|| stage.title.clone()).into_iter().chain(commands(stage)));
    }
    lines.iter().map(|line| output::printable(line)).collect()
}

fn duration(stages: &[Outline]) -> Option<String> {
    let minutes = stages.iter().filter_map(|stage| stage.minutes).sum::<u32>() as usize;
    let rough = words::duration(minutes);
    let depends = "The time depends on what is built or run.";
    (!stages.is_empty()).then(|| {
        match (stages.iter().all(|stage| stage.minutes.is_some()), minutes) {
            (true, _) => format!("In all, that takes {rough} on a small board."),
            (false, 0) => depends.to_owned(),
            (false, _) => format!("{depends} On a small board the rest takes {rough}."),
        }
    })
}
