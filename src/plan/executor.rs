//! Carries out stages, and logs all that their commands print.

use std::io::Read;
use std::path::Path;

use super::{Action, Outline, Stage, Step};
use crate::sys::{
    Ending, Failure, Invocation, Lock, Log, Result, Status, interrupt, process, relay,
};

const SHOWN_LINES: usize = 20;
/// From such a line on, pip only tidies up after a failed build, at great length.
const AFTERMATH: [&str; 2] = ["See above for output", "Running setup.py clean"];

/// How the work is going.
#[derive(Clone, Copy)]
pub(crate) enum Progress<'a> {
    /// Another run has a folder that this one needs.
    Waiting,
    Began(&'a Outline),
    Running(&'a Invocation),
    Printed(&'a str),
    /// Nothing may be drawn from now on: the stage has ended, or its command has the terminal.
    Paused,
}

/// Gives the hints for what a failed command has printed.
type Explainer<'a> = Box<dyn Fn(&mut dyn Read) -> Vec<String> + 'a>;

pub(crate) struct Executor<'a> {
    log: Log,
    on_progress: Box<dyn Fn(Progress) + 'a>,
    explain: Explainer<'a>,
    /// That of the current stage.
    title: String,
}

impl<'a> Executor<'a> {
    pub(crate) fn new(
        log: Log,
        on_progress: impl Fn(Progress) + 'a,
        explain: impl Fn(&mut dyn Read) -> Vec<String> + 'a,
    ) -> Self {
        Self {
            log,
            on_progress: Box::new(on_progress),
            explain: Box::new(explain),
            title: String::new(),
        }
    }

    pub(crate) fn log(&self) -> &Path {
        &self.log.path
    }

    pub(crate) fn run<T>(&mut self, stage: Stage<T>) -> Result<T> {
        let _alone = self.lock(&stage)?;
        self.run_locked(stage)
    }

    pub(crate) fn run_any<T>(&mut self, stage: Option<Stage<T>>) -> Result<Option<T>> {
        stage.map(|stage| self.run(stage)).transpose()
    }

    pub(crate) fn run_all<'s>(
        &mut self,
        stages: impl IntoIterator<Item = Stage<'s>>,
    ) -> Result<()> {
        for stage in stages {
            let _alone = self.lock(&stage)?;
            // Another run may have made it since the plan was written.
            if !stage.makes.as_ref().is_some_and(|path| path.exists()) {
                self.run_locked(stage)?;
            }
        }
        Ok(())
    }

    /// Takes a step that puts things back, even after Ctrl-C.
    pub(crate) fn undo(&mut self, step: Step) -> Result<()> {
        self.run(Stage { work: step.work, ..Stage::new("Putting everything back as it was", []) })
    }

    fn lock<T>(&self, stage: &Stage<T>) -> Result<Option<Lock>> {
        let acquire = |dir| Lock::acquire(dir, || (self.on_progress)(Progress::Waiting));
        stage.lock.as_deref().map(acquire).transpose()
    }

    fn run_locked<T>(&mut self, Stage { outline, work, .. }: Stage<T>) -> Result<T> {
        (self.on_progress)(Progress::Began(&outline));
        self.title = outline.title;
        let result = work(self);
        (self.on_progress)(Progress::Paused);
        result
    }

    pub(super) fn take<T>(&mut self, step: Step<T>) -> Result<T> {
        interrupt::check()?;
        match &step.action {
            Action::Own(description) => self.log.record(&format!("# {description}")),
            Action::Command(command) => (self.on_progress)(Progress::Running(command)),
        }
        (step.work)(self)
    }

    /// Runs a command, and logs each line of its output that `claims` does not take.
    pub(crate) fn capture(
        &mut self,
        command: &Invocation,
        mut claims: impl FnMut(&str) -> bool,
    ) -> Result<()> {
        self.log.begin_command(&command.to_string());
        let ending = process::capture(command, None, |line| {
            if !claims(line) {
                self.log.record(line);
                (self.on_progress)(Progress::Printed(line));
            }
        })?;
        if ending.succeeded() {
            return Ok(());
        }
        let recent = self.log.recent();
        let mut parts = recent.split(|line| AFTERMATH.iter().any(|text| line.contains(text)));
        let recent = parts.next().unwrap_or(recent);
        let shown = recent[recent.len().saturating_sub(SHOWN_LINES)..].join("\n  | ");
        let failure = Failure::failed(format!(
            "{} failed: this command {ending}\n  $ {command}\n  | {shown}\n  The whole log is {}",
            self.title,
            self.log.path.display()
        ));
        self.log.record(&format!("the command {ending}"));
        Err(self.explained(failure))
    }

    /// Runs the user's own command on their terminal, and gives all that it has printed.
    pub(crate) fn relay(&mut self, command: &Invocation, keep_stdout_free: bool) -> Result<String> {
        (self.on_progress)(Progress::Paused);
        if let Ending::Exited(status) = relay::run(command, &mut self.log, keep_stdout_free)?
            && !status.success()
        {
            let message = format!(
                "the command ended with {status}; its output is in {}",
                self.log.path.display()
            );
            return Err(self.explained(Failure {
                status: Status::of_child(status),
                ..Failure::failed(message)
            }));
        }
        let mut printed = Vec::new();
        // What cannot be read back only goes unseen.
        self.log.reader().read_to_end(&mut printed).ok();
        Ok(String::from_utf8_lossy(&printed).into_owned())
    }

    fn explained(&mut self, failure: Failure) -> Failure {
        (self.explain)(&mut self.log.reader()).into_iter().fold(failure, Failure::hint)
    }
}
