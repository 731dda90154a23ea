//! Carries out a [`Plan`]: processes, logs, progress and time limits.

pub(crate) mod cross;
pub(crate) mod tools;

use std::fs;

use crate::array_source;
use crate::recipe::{Plan, Stage, Step, Task};
use crate::sys::failure::{Failure, OnPath, Result};
use crate::sys::files;
use crate::sys::invocation::Invocation;
use crate::sys::{Log, interrupt, process};

const SHOWN_LINES: usize = 20;
/// From such a line on, pip only tidies up after a failed build, at great length.
const AFTERMATH: [&str; 2] = ["See above for output", "Running setup.py clean"];

/// Whoever shows how a plan is going.
pub(crate) trait Progress {
    fn begin(&mut self, stage: &Stage);
    fn output(&mut self, line: &str);
}

/// Whoever does the steps that are gpusetup's own.
pub(crate) type Perform<'a> = &'a mut dyn FnMut(&Task) -> Result<()>;

pub(crate) fn carry_out(
    plan: &Plan,
    log: &mut Log,
    progress: &mut dyn Progress,
    perform: Perform,
) -> Result<()> {
    // Another run may have made a stage's product since the plan was written.
    for stage in
        plan.stages.iter().filter(|stage| !stage.makes.as_ref().is_some_and(|path| path.exists()))
    {
        progress.begin(stage);
        let outcome =
            stage.steps.iter().try_for_each(|step| take(step, stage, log, progress, perform));
        if let (Err(failure), Some(undo)) = (&outcome, &stage.undo) {
            progress.begin(&Stage::new("Putting everything back as it was", []));
            perform(undo).map_err(|second| {
                let retry = "gpusetup will try again when it is next run";
                failure
                    .clone()
                    .hint(format!("putting things back failed too: {}; {retry}", second.message))
            })?;
        }
        outcome?;
    }
    Ok(())
}

fn take(
    step: &Step,
    stage: &Stage,
    log: &mut Log,
    progress: &mut dyn Progress,
    perform: Perform,
) -> Result<()> {
    interrupt::check()?;
    log.begin_command(&step.invocation().to_string());
    match step {
        Step::Run(invocation) => run(stage, invocation, log, progress),
        Step::MakeDir(dir) => fs::create_dir_all(dir).on_path("create", dir),
        Step::RemoveDir(dir) => files::remove_tree(dir),
        Step::Write { path, lines } => files::replace(path, (lines.join("\n") + "\n").as_bytes()),
        Step::Rename { from, to } => fs::rename(from, to).on_path("create", to),
        Step::UnpackArraySource(dir) => array_source::unpack(dir),
        Step::Own(task) => perform(task),
    }
}

fn run(
    stage: &Stage,
    invocation: &Invocation,
    log: &mut Log,
    progress: &mut dyn Progress,
) -> Result<()> {
    let ending = process::capture(invocation, None, |line| {
        log.record(line);
        progress.output(line);
    })?;
    if ending.succeeded() {
        return Ok(());
    }
    let path = log.path.display().to_string();
    let recent = log.recent();
    let recent = recent
        .split(|line| AFTERMATH.iter().any(|text| line.contains(text)))
        .next()
        .unwrap_or(recent);
    let shown = recent[recent.len().saturating_sub(SHOWN_LINES)..].join("\n  | ");
    let failure = Failure::failed(format!(
        "{} failed: this command {ending}\n  $ {invocation}\n  | {shown}\n  The whole log is {path}",
        stage.title
    ));
    log.record(&format!("the command {ending}"));
    Err(failure)
}
