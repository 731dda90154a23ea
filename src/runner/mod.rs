//! Carries out a [`Plan`]: processes, logs, progress and time limits.

pub(crate) mod interrupt;
mod lock;
mod log;
pub(crate) mod process;
pub(crate) mod tools;
mod tree;

use std::fs;

pub(crate) use lock::Lock;
pub(crate) use log::Log;

use crate::failure::{Failure, OnPath, Result};
use crate::invocation::Invocation;
use crate::recipe::{Plan, Stage, Step};
use crate::{array_source, files};

const SHOWN_LINES: usize = 20;

/// Whoever shows how a plan is going.
pub(crate) trait Progress {
    fn begin(&mut self, stage: &Stage);
    fn output(&mut self, line: &str);
}

pub(crate) fn carry_out(plan: &Plan, log: &mut Log, progress: &mut dyn Progress) -> Result<()> {
    // Another run may have made a stage's product since the plan was written.
    for stage in
        plan.stages.iter().filter(|stage| !stage.makes.as_ref().is_some_and(|path| path.exists()))
    {
        progress.begin(stage);
        for step in &stage.steps {
            interrupt::check()?;
            log.begin_command(&step.invocation().to_string());
            match step {
                Step::Run(invocation) => run(stage, invocation, log, progress)?,
                Step::MakeDir(dir) => fs::create_dir_all(dir).on_path("create", dir)?,
                Step::RemoveDir(dir) => files::remove_tree(dir)?,
                Step::Write { path, lines } => {
                    files::replace(path, (lines.join("\n") + "\n").as_bytes())?;
                }
                Step::Rename { from, to } => fs::rename(from, to).on_path("create", to)?,
                Step::UnpackArraySource(dir) => array_source::unpack(dir)?,
            }
        }
    }
    Ok(())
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
    let shown = recent[recent.len().saturating_sub(SHOWN_LINES)..].join("\n  | ");
    let failure = Failure::failed(format!(
        "{} failed: this command {ending}\n  $ {invocation}\n  | {shown}\n  The whole log is {path}",
        stage.title
    ));
    log.record(&format!("the command {ending}"));
    Err(failure)
}
