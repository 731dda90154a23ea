//! `gpusetup install`: choose a release, get its wheel, inspect it, swap it in, and run it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use gpusetup_toolchain::Host;
use serde_json::json;

use super::install_summary::{self, Outcome, Summary};
use super::work::WorkArgs;
use super::{build_wheel, output, plan, verify};
use crate::install::{self, SetupSearch};
use crate::products::Manifest;
use crate::products::wheels::Bundle;
use crate::python::{Library, Limit, limits, snapshot};
use crate::recipe::Plan;
use crate::recipe::python::{
    Build, Change, Install, Options, PythonSetup, Selection, Supply, verification_stage,
};
use crate::sys::Log;
use crate::sys::failure::{Failure, OnPath, Result, Status};
use crate::sys::files;
use crate::sys::gpu::probe::Answer;
use crate::sys::interrupt;
use crate::worker::Worker;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// What to install
    library: Library,
    /// Take the wheel from a folder that `gpusetup build` made
    #[arg(long, value_name = "DIR", conflicts_with_all = ["version", "patch", "out"])]
    from: Option<PathBuf>,
    /// If a wheel is built from source, keep it in this folder too, for --from
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Do not run the library on the GPU
    #[arg(long)]
    no_verify: bool,
    /// End the run on the GPU after this many seconds [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = verify::seconds)]
    timeout: Option<Duration>,
    #[command(flatten)]
    work: WorkArgs,
}

/// The options, with all that they resolve to.
struct Request<'a> {
    args: &'a Args,
    place: SetupSearch<'a>,
    answer: Answer,
    setup: PythonSetup,
    options: Options,
    from: Option<Bundle>,
    out: Option<PathBuf>,
}

/// A plan, and how it gets the wheel.
struct Route {
    plan: Plan,
    how: String,
    /// The folder of a wheel that is not the official one.
    bundle: Option<PathBuf>,
    is_current: bool,
}

enum Attempt {
    Ended(Status),
    /// The official wheel will not do, and nothing has changed.
    Refused(String),
}

impl Args {
    pub(super) fn run(self, host: &Host, as_json: bool) -> Result<Status> {
        let _signals = interrupt::defer();
        let (options, (place, answer)) =
            (self.work.options(false)?, self.work.place(self.library, host)?);
        let absolute = |dir: &Path| std::path::absolute(dir).on_path("use", dir);
        let out = self.out.as_deref().map(absolute).transpose()?;
        let _lock = self.work.lock(host)?;
        let setup = self.settled_situation(&place)?;
        let from =
            self.from.as_deref().map(|dir| self.bundle(&absolute(dir)?, &setup)).transpose()?;
        let request = Request { args: &self, place, answer, setup, options, from, out };

        let mut must_build = request.from.is_some();
        loop {
            match request.attempt(must_build, as_json)? {
                Attempt::Ended(status) => return Ok(status),
                Attempt::Refused(why) => {
                    output::note(&format!("{why}\nSo it is built from source instead."));
                }
            }
            must_build = true;
        }
    }

    /// The setup once any install that was killed has been undone.
    fn settled_situation(&self, place: &SetupSearch) -> Result<PythonSetup> {
        let setup = self.work.setup(place)?;
        let destination = setup.python.destinations.first().filter(|_| setup.is_here);
        let Some(site) = destination.filter(|site| snapshot::is_pending(site)) else {
            return Ok(setup);
        };
        let unfinished = format!("install into {} did not finish", site.display());
        if self.work.dry_run {
            return Err(Failure::cannot(format!("an earlier {unfinished}"))
                .hint("run this without --dry-run, which first undoes it"));
        }
        output::note(&format!("An earlier {unfinished}; putting everything back as it was"));
        snapshot::restore(site)?;
        self.work.setup(place)
    }

    fn bundle(&self, dir: &Path, setup: &PythonSetup) -> Result<Bundle> {
        // By default `build` puts each library in a folder of its own.
        let (name, own) = (self.library.name(), dir.join(self.library.name()));
        let bundle =
            Bundle::open(if own.join(Manifest::NAME).exists() { &own } else { dir }, self.library)?;
        let Some(why) = bundle.misfit(&setup.python.version, &setup.python.cpu, setup.cuda) else {
            return Ok(bundle);
        };
        Err(Failure::cannot(format!("the wheel in {} {why}", bundle.dir.display())).hint(format!(
            "run `gpusetup build {name}` on a machine like this one, or leave out --from"
        )))
    }
}

impl Request<'_> {
    fn attempt(&self, must_build: bool, as_json: bool) -> Result<Attempt> {
        let Self { args, setup, place: SetupSearch { host, .. }, .. } = self;
        let selection = self.select(must_build)?;
        let change = Change { setup, selection: &selection };
        let route = self.route(change)?;
        output::note(&install_summary::choices(setup, &selection, &route.how));
        if self.out.is_some() && route.bundle.is_none() {
            output::note(&format!(
                "note: nothing is built, so --out is not written; `gpusetup build {}` always writes it",
                args.library.name()
            ));
        }
        if args.work.dry_run {
            return Self::print(&route, change, as_json).map(Attempt::Ended);
        }
        // The plan says it too, but perhaps only after an hour of compiling.
        if let Some(announcement) =
            change.announcement().filter(|_| route.bundle.is_some() && !route.is_current)
        {
            output::note(&announcement);
        }

        let (mut log, mut worker) = (Log::start(&host.cache()?.join("logs"))?, Worker::new(host));
        let ran = plan::carry_out(&route.plan, &mut log, &build_wheel::setting(setup), &mut worker);
        interrupt::check()?;
        if let Some(why) = worker.objection {
            return Ok(Attempt::Refused(why));
        }
        let has_failed_on_gpu =
            worker.verification.as_ref().is_some_and(|(report, _)| !report.results.passed);
        let is_undone =
            || setup.builds_of(args.library).next().is_some() && !snapshot_is_left(setup);
        let outcome = match ran {
            Err(failure) if !has_failed_on_gpu || snapshot_is_left(setup) => {
                return Err(self.with_advice(failure));
            }
            _ if route.is_current => Outcome::Unchanged,
            Err(_) if is_undone() => Outcome::Restored,
            _ => Outcome::Installed,
        };
        let bundle = route.bundle.and_then(|dir| Manifest::read(&dir).ok()??.wheel);
        let summary = Summary {
            change,
            outcome,
            wheel: bundle,
            log: log.path,
            answer: &self.answer,
            is_skipped: args.no_verify,
            verification: worker.verification,
        };
        summary.print(as_json).map(Attempt::Ended)
    }

    fn select(&self, must_build: bool) -> Result<Selection<'_>> {
        let Self { args, setup, place: SetupSearch { host, .. }, .. } = self;
        let built = self.from.as_ref().map(|bundle| &bundle.wheel.version);
        let within = |limits: &[Limit]| {
            args.work.select(args.library, setup, built, limits, must_build, &host.profiles)
        };
        let selection = within(&setup.limits)?;
        if !selection.numpy.changes_major {
            return Ok(selection);
        }
        let mut limits = limits::of_modules(&setup.installed, &setup.python, &files::this_root()?);
        limits.retain(|limit| !args.library.owns(&limit.by.0));
        within(&[&setup.limits[..], &limits].concat())
    }

    fn route(&self, change: Change) -> Result<Route> {
        let Self { args, setup, place, options, .. } = self;
        let (selection, profiles) = (change.selection, &place.host.profiles);
        let (verify, gate) = (self.time_limit(), &args.work.gate);
        let build = || Build::new(setup, selection, options, profiles);
        let wheel_of = |bundle: &Bundle| bundle.dir.join(&bundle.wheel.file);
        let is_current = match &self.from {
            Some(bundle) => install::is_current(change, Some(&wheel_of(bundle)), gate, profiles),
            None if options.patches.is_empty() => install::is_current(change, None, gate, profiles),
            None => build_wheel::cached(&build()?).is_some_and(|bundle| {
                install::is_current(change, Some(&wheel_of(&bundle)), gate, profiles)
            }),
        };
        if is_current {
            let stages =
                verify.map(|limit| verification_stage(change, limit)).into_iter().collect();
            return Ok(Route {
                plan: Plan { stages },
                how: "installed already".to_owned(),
                bundle: None,
                is_current,
            });
        }

        let site = install::check_install(change, self.from.is_some(), place.host)?;
        let (mut stages, supply, how) = if let Some(Bundle { dir, wheel, .. }) = &self.from {
            (
                Vec::new(),
                Supply::Bundle { dir: dir.clone(), file: Some(wheel.file.clone()) },
                format!("from {}", dir.display()),
            )
        } else if let Some(name) = selection.official {
            (
                Vec::new(),
                Supply::Official,
                format!("the official wheel {name}, if it passes inspection"),
            )
        } else {
            let build = build()?;
            let (stages, how) = build_wheel::stages(&build, self.out.as_deref(), place)?;
            (stages, Supply::Bundle { dir: build.bundle(), file: None }, how)
        };
        let bundle = match &supply {
            Supply::Bundle { dir, .. } => Some(dir.clone()),
            Supply::Official => None,
        };
        stages.extend(
            Install { change, supply, site, offline: args.work.offline, gate, verify, profiles }
                .stages()?,
        );
        Ok(Route { plan: Plan { stages }, how, bundle, is_current })
    }

    /// That of the run on the GPU; none if there is to be no run.
    fn time_limit(&self) -> Option<Duration> {
        let (setup, profiles) = (&self.setup, &self.place.host.profiles);
        let has_gpu = self.answer.gpu.as_ref().is_some_and(|gpu| {
            setup.sms().into_iter().any(|sm| profiles.cubin_runs_on(sm, gpu.sm))
        });
        let can_run = has_gpu || !setup.is_here;
        (can_run && !self.args.no_verify)
            .then(|| self.args.timeout.unwrap_or(verify::PYTHON_TIME_LIMIT))
    }

    fn print(route: &Route, change: Change, as_json: bool) -> Result<Status> {
        let Change { setup, selection } = change;
        let comment = if route.is_current {
            Some(format!("{selection} is installed already, so nothing changes"))
        } else {
            selection.official.map(|_| "If the official wheel does not pass inspection, this stops there, and gpusetup itself goes on to build from source".to_owned())
        };
        let mut notes = install_summary::notes(setup, selection);
        notes.extend(change.announcement().filter(|_| !route.is_current));
        let fields =
            json!({ "package": install_summary::package(setup, selection), "notes": notes });
        plan::print(&route.plan, comment.as_slice(), fields, as_json)
    }

    fn with_advice(&self, mut failure: Failure) -> Failure {
        if self.args.work.offline
            && self.from.is_none()
            && failure.message.contains("No matching distribution")
        {
            failure = failure.hint("with --offline, pip finds only what is in PIP_FIND_LINKS; or name a build's folder with --from");
        }
        failure
    }
}

/// Whether putting things back has failed.
fn snapshot_is_left(setup: &PythonSetup) -> bool {
    setup.python.destinations.iter().any(|site| snapshot::is_pending(site))
}
