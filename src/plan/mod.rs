//! What a command will do, decided before it does any of it.
//!
//! A [`Stage`] holds its work together with an [`Outline`] of it. A dry run gathers the outlines into
//! a [`Plan`], and a real run gives the stages to the [`Executor`].

mod executor;
pub(crate) mod fetch;
pub(crate) mod patch;
mod step;

use std::path::PathBuf;

pub(crate) use executor::{Executor, Progress};
use serde::Serialize;
pub(crate) use step::{Action, Step};

use self::step::Work;

#[derive(Debug, Default)]
pub(crate) struct Plan {
    pub stages: Vec<Outline>,
    /// What puts things back if a step fails or is interrupted.
    pub on_failure: Vec<Action>,
    /// What else a reader should know.
    pub remarks: Vec<String>,
}

impl Plan {
    pub(crate) fn add<'s, 'a: 's, T: 's>(
        &mut self,
        stages: impl IntoIterator<Item = &'s Stage<'a, T>>,
    ) {
        self.stages.extend(stages.into_iter().map(|stage| stage.outline.clone()));
    }
}

/// What a stage does to the machine.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Effect {
    Fetch,
    Build,
    Remove,
    Install,
    Write,
    Run,
    Check,
}

/// All that can be said of a stage before it runs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outline {
    /// Such as `Fetching NVRTC 11.8`.
    pub title: String,
    /// What the user must be told before it runs.
    pub notice: Option<String>,
    pub effects: Vec<(Effect, String)>,
    /// Roughly how long a small board takes; `None` if that is up to the user's own command.
    pub minutes: Option<u32>,
    pub actions: Vec<Action>,
}

impl Outline {
    /// For one piece of work that a command does without the executor.
    pub(crate) fn of(effect: Effect, what: String, minutes: Option<u32>, action: Action) -> Self {
        Self { effects: vec![(effect, what)], minutes, actions: vec![action], ..Self::default() }
    }

    pub(crate) fn writing(what: String) -> Self {
        let action = Action::Own(format!("Write {what}"));
        Self::of(Effect::Write, what, Some(0), action)
    }
}

/// Steps that a user thinks of as one. Its result is that of the last.
#[must_use]
pub(crate) struct Stage<'a, T = ()> {
    outline: Outline,
    /// The folder that it needs to itself.
    lock: Option<PathBuf>,
    /// It is not needed if this exists.
    makes: Option<PathBuf>,
    work: Work<'a, T>,
}

impl<'a> Stage<'a> {
    pub(crate) fn new(title: impl Into<String>, steps: impl IntoIterator<Item = Step<'a>>) -> Self {
        let outline = Outline { title: title.into(), minutes: Some(0), ..Outline::default() };
        let empty = Self { outline, lock: None, makes: None, work: Box::new(|_| Ok(())) };
        steps.into_iter().fold(empty, Self::then)
    }

    pub(crate) fn then<T: 'a>(self, step: Step<'a, T>) -> Stage<'a, T> {
        let Self { mut outline, lock, makes, work } = self;
        outline.actions.push(step.action.clone());
        let work: Work<T> = Box::new(|executor| work(executor).and_then(|()| executor.take(step)));
        Stage { outline, lock, makes, work }
    }

    /// Makes it a stage that fills a cache which all runs share, and that is left out once `path` is there.
    pub(crate) fn making(self, path: PathBuf, cache: PathBuf) -> Self {
        Self { makes: Some(path), ..self.alone_in(cache) }
    }
}

impl<T> Stage<'_, T> {
    pub(crate) fn does(mut self, effect: Effect, what: impl Into<String>) -> Self {
        self.outline.effects.push((effect, what.into()));
        self
    }

    pub(crate) fn takes(mut self, minutes: Option<u32>) -> Self {
        self.outline.minutes = minutes;
        self
    }

    pub(crate) fn announcing(mut self, notice: Option<String>) -> Self {
        self.outline.notice = notice;
        self
    }

    pub(crate) fn alone_in(self, dir: PathBuf) -> Self {
        Self { lock: Some(dir), ..self }
    }
}
