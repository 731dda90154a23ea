//! What every build goes through: plan, run, inspect, publish, and run the result where that is ours.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gpusetup_profiles::PythonLibrary;

use super::Options;
use crate::doctor::KnownBoard;
use crate::ops::verify::{self, Proven};
use crate::ops::work::Work;
use crate::ops::{Context, Outcome, Preview};
use crate::plan::{Outline, Stage};
use crate::products::{self, BuiltTarget, Manifest, Product, Review};
use crate::sys::{Answer, Result, Status, interrupt};
use crate::verify::smoke;

pub(super) struct Pipeline<'p, 'a> {
    /// What the manifest calls the build.
    pub name: &'a str,
    pub out: Option<PathBuf>,
    pub options: &'a Options,
    pub work: &'p Work<'p>,
    pub cx: &'p Context<'a>,
}

/// What one kind of build hands to the pipeline.
pub(super) struct Job<'j, 'a> {
    pub targets: Vec<BuiltTarget>,
    pub board: KnownBoard,
    /// What a dry run says apart from the stages.
    pub preview: Preview,
    pub prepare: Vec<Stage<'j>>,
    pub build: Stage<'j, Made<'a>>,
}

/// The result of a job.
pub(super) struct Made<'a> {
    pub built: Built<'a>,
    /// Only a user's own build has one. gpusetup's own fail unless they hold just the chosen code.
    pub review: Option<Review>,
    /// None if there is nothing to publish.
    pub products: Option<(Vec<Product>, Manifest)>,
}

/// What there is to say of each kind of build.
pub(crate) enum Built<'a> {
    Array {
        modules: usize,
        /// With these, the user's own build comes to the same choices.
        variables: Vec<(&'static str, OsString)>,
        is_cross: bool,
    },
    Wheel(&'a PythonLibrary),
    Project {
        had_toolkit: bool,
        /// The toolkit's libraries, if the loader does not find them.
        hidden_libraries: Option<PathBuf>,
    },
    Command {
        nvcc: PathBuf,
        /// The files that the command found up to date.
        kept: BTreeSet<PathBuf>,
    },
}

pub(crate) struct Report<'a> {
    pub built: Built<'a>,
    pub out: Option<PathBuf>,
    /// None if nothing was published.
    pub manifest: Option<Manifest>,
    pub review: Option<Review>,
    /// None if the smoke program has not run.
    pub verification: Option<Result<Proven<smoke::Report>>>,
    pub notes: Vec<String>,
    /// What this machine's driver said.
    pub answer: Answer,
    pub log: PathBuf,
}

impl Report<'_> {
    pub(crate) fn status(&self) -> Status {
        match &self.verification {
            Some(Ok(proven)) => Status::of_check(proven.run.results.passed),
            Some(Err(failure)) => failure.status,
            None => self.review.as_ref().map_or(Status::FINE, |review| review.ruling().status()),
        }
    }
}

impl<'a> Pipeline<'_, 'a> {
    /// Refuses a folder now that would be refused after the build. `names` are those known to go in it.
    pub(super) fn check_out(
        &self,
        work: Option<&Path>,
        names: impl IntoIterator<Item = String>,
    ) -> Result<()> {
        let Some(out) = &self.out else { return Ok(()) };
        work.into_iter().try_for_each(|work| products::check_outside(out, work))?;
        products::check_replaceable(out, self.name, names)
    }

    /// A job for these targets, with nothing else to say.
    pub(super) fn job<'j>(
        &self,
        manifest: &Manifest,
        prepare: Vec<Stage<'j>>,
        build: Stage<'j, Made<'a>>,
    ) -> Job<'j, 'a> {
        let board = KnownBoard::of_targets(&self.work.aim.targets);
        Job {
            targets: manifest.targets.clone(),
            board,
            preview: Preview::default(),
            prepare,
            build,
        }
    }

    /// Inspects the files of a user's own build.
    pub(super) fn review<'f>(&self, paths: impl IntoIterator<Item = &'f PathBuf>) -> Review {
        let (Options { work, require_code, .. }, host) = (self.options, self.cx.host);
        Review::of(
            paths,
            &self.work.aim.destinations(host),
            &work.gate,
            *require_code,
            &host.profiles,
        )
    }

    pub(super) fn run(
        &self,
        Job { targets, board, mut preview, prepare, build }: Job<'_, 'a>,
    ) -> Result<Outcome<Report<'a>>> {
        let Self { out, cx, .. } = self;
        if self.options.work.run.dry_run {
            preview.plan.add(&prepare);
            preview.plan.add([&build]);
            let writing = |out: &PathBuf| {
                Outline::writing(format!("the products and their manifest to {}", out.display()))
            };
            preview.plan.stages.extend(out.iter().map(writing));
            return Ok(Preview { targets: Some(targets), ..preview }.into());
        }
        let mut executor = cx.executor(board)?;
        let made = executor.run_all(prepare).and_then(|()| executor.run(build));
        let Made { built, review, products } = made.map_err(|failure| match out {
            Some(out) => failure.hint(format!("gpusetup has changed nothing in {}", out.display())),
            None => failure,
        })?;
        interrupt::check()?;
        let (mut manifest, mut verification) = (None, None);
        if let Some((out, (products, mut listed))) = out.as_ref().zip(products) {
            let _out = cx.lock(out)?;
            products::publish(out, &products, &mut listed)?;
            // A wheel cannot be run where it lies, and a user's program runs only when they ask.
            if listed.wheel.is_none() {
                products::remember_last(&cx.host.cache()?, out)?;
                if listed.programs.is_none() {
                    verification = verify::after_build(out, &mut listed, &self.work.answer, cx);
                    interrupt::check()?;
                }
            }
            manifest = Some(listed);
        }
        let (out, answer, log) = (out.clone(), self.work.answer.clone(), executor.log().to_owned());
        Ok(Outcome::Done(Report {
            built,
            out,
            manifest,
            review,
            verification,
            notes: preview.notes,
            answer,
            log,
        }))
    }
}
