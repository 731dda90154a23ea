//! Prints a plan, or carries it out where the user can watch.

use gpusetup_profiles::Profiles;
use serde_json::{Value, json};

use super::output;
use super::progress::Spinner;
use crate::doctor::{self, KnownBoard};
use crate::recipe::{Plan, Stage, Step, Task};
use crate::runner;
use crate::sys::Lock;
use crate::sys::Log;
use crate::sys::failure::{Failure, Result, Status};
use crate::sys::secrets;
use crate::worker::Worker;

pub(super) fn announce_wait() {
    output::note("Waiting for another gpusetup build to finish");
}

/// A failed command gets what `explain` makes of its output.
pub(super) fn carry_out(
    plan: &Plan,
    log: &mut Log,
    setting: &KnownBoard,
    worker: &mut Worker,
) -> Result<()> {
    let outcome =
        runner::carry_out(plan, log, &mut Spinner::start(), &mut |task| worker.perform(task));
    outcome.map_err(|failure| match failure.status {
        Status::FAILED => explained(failure, log, setting, &worker.host.profiles),
        _ => failure,
    })
}

/// Carries out stages that make things in the cache which all builds share.
pub(super) fn prepare(
    plan: &Plan,
    log: &mut Log,
    setting: &KnownBoard,
    worker: &mut Worker,
) -> Result<()> {
    // The array crate's build fetches the same compilers, under this lock.
    let _shared = Lock::acquire(&worker.host.cache()?.join("array"), announce_wait)?;
    carry_out(plan, log, setting, worker)
}

/// Adds the causes that the output of the log's last command shows.
pub(super) fn explained(
    failure: Failure,
    log: &mut Log,
    setting: &KnownBoard,
    profiles: &Profiles,
) -> Failure {
    let findings = doctor::explain(log.reader(), setting, profiles).unwrap_or_default();
    findings.iter().fold(failure, |failure, finding| {
        failure.hint(format!("{}\n{}", finding.message, finding.fix))
    })
}

/// `comments` end the text, and `fields`, an object, goes into the JSON.
pub(super) fn print(
    plan: &Plan,
    comments: &[String],
    mut fields: Value,
    as_json: bool,
) -> Result<Status> {
    let mut commands = plan.stages.iter().flat_map(|stage| &stage.steps).map(Step::invocation);
    if commands.any(|command| secrets::holds_any(&command.to_string())) {
        output::note(
            "note: a secret is shown as ****, so put it back before you run this plan by hand",
        );
    }
    if as_json {
        let steps = plan.stages.iter().flat_map(|stage| &stage.steps).map(Step::invocation);
        let undo = plan.stages.iter().flat_map(|stage| &stage.undo).map(Task::invocation);
        fields["steps"] = json!(steps.collect::<Vec<_>>());
        fields["on_failure"] = json!(undo.collect::<Vec<_>>());
        output::json(fields)?;
    } else {
        // The subshell stops at the first failure, and leaves the user's own shell open.
        let stages = plan.stages.iter().map(script);
        let lines = ["(\nset -e".to_owned()].into_iter().chain(stages).chain([")".to_owned()]);
        output::text(
            &lines.chain(comments.iter().map(|text| comment(text))).collect::<Vec<_>>().join("\n"),
        )?;
    }
    Ok(Status::FINE)
}

fn comment(text: &str) -> String {
    format!("# {}", output::printable(text))
}

fn script(stage: &Stage) -> String {
    let mut lines: Vec<_> =
        [&stage.title].into_iter().chain(&stage.notice).map(|text| comment(text)).collect();
    let commands = stage.steps.iter().map(|step| step.invocation().to_string());
    match &stage.undo {
        None => lines.extend(commands),
        Some(undo) => {
            let chain = commands.collect::<Vec<_>>().join(" &&\n");
            lines.push(format!("{chain} ||\n{{ {}; exit 1; }}", undo.invocation()));
        }
    }
    lines.join("\n")
}
