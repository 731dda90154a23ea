//! One attempt at an install, from the choice of releases to the report.

use super::extras::Extras;
use super::means::Provided;
use super::{Fate, LEAVE_OUT, Locked, Member, Report, Request};
use crate::ops::python_work::{Announcer, PythonWork};
use crate::ops::verify::{self, LibraryRun, Proven};
use crate::ops::{Context, Outcome, Package, Preview};
use crate::plan::{Effect, Executor, Outline, Stage, Step};
use crate::products::Manifest;
use crate::python::guard::{self, Guard};
use crate::python::preflight::{self, Obstacles};
use crate::python::{Change, Install, InstallStages, Objection, Selection, probe};
use crate::sys::{Failure, Result, interrupt};
use crate::verify::{Proof, python};

type Runs = Vec<Proven<LibraryRun>>;

impl<'a> Request<'_, 'a> {
    pub(super) fn attempt(&self) -> Result<Result<Outcome<Report<'a>>, Objection>> {
        let Self { options, cx, python, .. } = *self;
        let stack = self.choose(&self.asked)?;
        let refusal = stack.refusal(options.has_consent, LEAVE_OUT);
        if let Some(refusal) = refusal.as_ref().filter(|_| !options.work.run.dry_run) {
            return Err(refusal.clone());
        }
        let announcer = Announcer::new(cx, &python.setup, &stack.members);
        let (means, mut obstacles) = (self.means(&stack.members)?, Obstacles::default());
        let Provided { parts, building, extras } =
            self.provided(&means, &announcer, &mut obstacles)?;
        announcer.notes();
        let change = Change {
            setup: &python.setup,
            stack: &stack.members,
            parts,
            locked: self.locked.map(Locked::pins),
        };
        let pip_dir = self
            .locked
            .map(|it| it.pip_dir(&python.setup, &cx.host.profiles))
            .transpose()?
            .flatten();
        if !change.is_empty() {
            obstacles.of_install(&change, pip_dir.is_some() || options.from.is_some(), cx.host);
        }
        obstacles.refuse()?;
        let site = python.setup.python.destinations.first().cloned().unwrap_or_default();
        let install = Install { change: &change, shop: self.shop(), site: &site, pip_dir };
        let stages = (!change.is_empty()).then(|| install.stages()).transpose()?;
        if options.work.run.dry_run {
            return Ok(Ok(self
                .preview(&change, stages, &building, &extras)
                .refusing(refusal)
                .into()));
        }

        change.announcement().inspect(|text| cx.note(text));
        let mut executor = cx.executor(python.board())?;
        let (fate, runs) = if let Some(stages) = stages {
            match self.carry_out(&change, stages, building, extras, &mut executor)? {
                Ok(done) => done,
                Err(objection) => return Ok(Err(objection)),
            }
        } else {
            executor.run_all(building).and_then(|()| extras.run(&mut executor, cx))?;
            (Fate::Unchanged, self.run_checks(change.stack, &mut executor)?)
        };
        self.report(&stack.members, &change, fate, runs, &executor)
            .map(|report| Ok(Outcome::Done(report)))
    }

    fn carry_out(
        &self,
        change: &Change,
        InstallStages { fetch, inspect, dependencies, swap, accept, undo }: InstallStages,
        building: Vec<Stage>,
        extras: Extras,
        executor: &mut Executor,
    ) -> Result<Result<(Fate, Runs), Objection>> {
        let get = || {
            if let Some(objection) = executor.run_all(fetch).and_then(|()| executor.run(inspect))? {
                return Ok(Some(objection));
            }
            executor.run_all(building).and_then(|()| extras.run(executor, self.cx))?;
            executor.run(dependencies)
        };
        if let Some(objection) = get().map_err(|failure| self.advice_on(failure))? {
            return Ok(Err(objection));
        }
        // With nothing to go back to, a library that fails on the GPU stays for a closer look.
        let is_replacing =
            change.new_builds().any(|it| change.setup.builds_of(it.library).next().is_some());
        let (first, later) =
            if is_replacing { (change.stack, &[][..]) } else { (&[][..], change.stack) };
        let guarded = executor.run(swap).and_then(|()| self.run_checks(first, executor));
        if guarded.as_ref().is_ok_and(|runs| runs.iter().all(Proven::passed)) {
            executor.settle("Cleaning up", accept)?;
            // The checks that follow may be interrupted.
            self.guard(change.stack)?;
            let runs = guarded?.into_iter().chain(self.run_checks(later, executor)?);
            return Ok(Ok((Fate::Installed, runs.collect())));
        }
        let undone = executor.settle("Putting everything back as it was", undo);
        undone.map_err(|second| could_not_undo(guarded.as_ref().err(), &second))?;
        Ok(Ok((Fate::Restored, guarded?)))
    }

    fn preview(
        &self,
        change: &Change,
        stages: Option<InstallStages>,
        building: &[Stage],
        extras: &Extras,
    ) -> Preview {
        let mut preview = Preview::of_stack(change.setup, change.stack);
        preview.notes.extend(change.announcement());
        let plan = &mut preview.plan;
        plan.remarks.extend(change.numpy_announcement());
        plan.add(stages.iter().flat_map(|stages| &stages.fetch));
        plan.add(stages.iter().map(|stages| &stages.inspect));
        plan.add(building);
        extras.add_to(plan);
        plan.add(stages.iter().map(|stages| &stages.dependencies));
        plan.add(stages.iter().map(|stages| &stages.swap));
        plan.add(&change.stack.iter().filter_map(|member| self.check(member)).collect::<Vec<_>>());
        if let Some(InstallStages { accept, undo, .. }) = stages {
            plan.stages.push(Outline {
                actions: vec![accept.action],
                minutes: Some(0),
                ..Outline::default()
            });
            plan.on_failure.push(undo.action);
        }
        let staying = change.stack.iter().filter(|member| !change.changes(member));
        plan.remarks
            .extend(staying.map(|it| format!("{it} is installed already, so it stays as it is.")));
        let published = change.new_builds().filter(|it| !it.is_built());
        plan.remarks.extend(published.filter(|it| self.can_build(&it.library.name)).map(|it| {
            format!(
                "If the wheel of {it} does not pass inspection, it is built from source instead."
            )
        }));
        let apt = Some(preflight::apt_packages(change.stack))
            .filter(|it| !it.is_empty() && !change.setup.is_here);
        plan.remarks.extend(apt.map(|it| {
            format!("First run this on that machine:\n  {}", preflight::apt_install(it))
        }));
        preview
    }

    fn run_checks(&self, members: &[Selection], executor: &mut Executor) -> Result<Runs> {
        members
            .iter()
            .filter_map(|member| self.check(member))
            .map(|stage| executor.run(stage))
            .collect()
    }

    /// The run on the GPU, with the variables that the user is told to set; none if there is to be none.
    fn check<'s>(
        &'s self,
        &Selection { library, .. }: &Selection<'s>,
    ) -> Option<Stage<'s, Proven<LibraryRun>>> {
        let Self { options, cx: Context { host, .. }, python: PythonWork { setup, .. }, .. } =
            *self;
        let has_gpu = self.work.answer.gpu.as_ref().is_some_and(|gpu| {
            setup.sms().into_iter().any(|sm| host.profiles.cubin_runs_on(sm, gpu.sm))
        });
        let limit = options.timeout.unwrap_or(verify::PYTHON_TIME_LIMIT);
        let run = Step::own(format!("Run the checks of {library} on the GPU"), move || {
            let (proof, env) = (Proof::establish(limit)?, setup.with(setup.exports(library)));
            // Its folder may be new, and so only now on the search path.
            let python = &probe::ask_or_refuse(host, Some(&setup.python.program))?;
            let run =
                verify::run_library(&python::Check { python, library, env, limit }, &proof, host)?;
            interrupt::check().map(|()| Proven { run, proof })
        });
        let stage =
            Stage::new(format!("Verifying {library} on the GPU"), []).then(run).takes(Some(1));
        (options.verify && (has_gpu || !setup.is_here))
            .then(|| stage.does(Effect::Check, format!("{library} on the GPU, against NumPy")))
    }

    fn guard(&self, stack: &[Selection]) -> Result<Option<Guard>> {
        if !stack.iter().any(|selection| selection.library.is_held) {
            return Ok(None);
        }
        guard::refresh(&probe::ask_or_refuse(
            self.cx.host,
            Some(&self.python.setup.python.program),
        )?)
    }

    /// `runs` has one for each library, or none.
    fn report(
        &self,
        stack: &[Selection<'a>],
        change: &Change,
        fate: Fate,
        runs: Runs,
        executor: &Executor,
    ) -> Result<Report<'a>> {
        let (setup, mut runs, mut exports) = (change.setup, runs.into_iter(), Vec::new());
        let member = |selection: &Selection<'a>| {
            let part = change.parts.iter().find(|it| {
                it.selection().is_some_and(|it| it.library.name == selection.library.name)
            });
            let built = part.and_then(|part| Manifest::read(part.bundle()?).ok()??.wheel);
            Member {
                library: selection.library,
                package: Package::of(setup, selection),
                fate: if part.is_some() { fate } else { Fate::Unchanged },
                missing_modules: built.map(|wheel| wheel.missing_modules),
                verification: runs.next(),
            }
        };
        for export in stack.iter().flat_map(|selection| setup.exports(selection.library)) {
            exports.extend(Some(export).filter(|export| !exports.contains(export)));
        }
        Ok(Report {
            python: setup.python.program.clone(),
            fate,
            members: stack.iter().map(member).collect(),
            exports,
            guard: if fate == Fate::Restored { None } else { self.guard(stack)? },
            log: executor.log().to_owned(),
            answer: self.options.verify.then(|| self.work.answer.clone()),
        })
    }
}

fn could_not_undo(first: Option<&Failure>, second: &Failure) -> Failure {
    let first = first
        .cloned()
        .unwrap_or_else(|| Failure::failed("the new library does not work on the GPU"));
    first.hint(format!(
        "putting things back failed too: {}; gpusetup will try again when it is next run",
        second.message
    ))
}
