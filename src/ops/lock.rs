//! `gpusetup lock`: settle every file that a project's boards will install.

use std::fs;
use std::path::{Path, PathBuf};

use super::python_work::{Announcer, Way, stock_board};
use super::{Context, Outcome, Preview, TargetOptions, absolute};
use crate::doctor::KnownBoard;
use crate::inspect::Gate;
use crate::plan::{Effect, Executor, Outline, Stage, Step};
use crate::python::lock::{self, Board, Library, Lock, Project, Resolver};
use crate::python::{
    Asked, Limit, Origin, Part, Pins, Requirement, Selection, Stack, Supply, Wanted, Workshop,
    first_objection, preflight, probe, wheel,
};
use crate::sys::{Failure, OnPath, Result, files, interrupt, secrets};

const LEAVE_OUT: &str = "take what cannot be had out of `libraries`";
const WHEELS: &str = "wheels";

pub(crate) struct Options {
    pub out: Option<PathBuf>,
    /// The Python of this machine that runs pip.
    pub python: Option<PathBuf>,
    pub index_url: Option<String>,
    pub has_consent: bool,
    pub gate: Gate,
    pub offline: bool,
    pub dry_run: bool,
}

pub(crate) struct Report {
    pub lock: Lock,
    pub out: Option<PathBuf>,
    /// What the boards need of apt.
    pub apt: Option<String>,
    pub log: PathBuf,
}

pub(crate) fn lock(options: &Options, cx: &Context) -> Result<Outcome<Report>> {
    let (host, _signals) = (cx.host, interrupt::defer());
    if !Path::new(Project::FILE).exists() {
        return Err(Failure::cannot(format!("this folder has no {}", Project::FILE))
            .hint("write one like this:\n  jetpack = \"6.2\"\n  boards = [\"orin-nano\"]\n  libraries = [\"torch\", \"torchvision\"]"));
    }
    let project = Project::read(Project::FILE.as_ref(), &host.profiles)?;
    let asked = Asked::with_needs(
        Asked::all(&project.libraries, &host.profiles)?,
        &|_| false,
        &host.profiles,
    );
    let targets = TargetOptions::of_project(&project).aim(host)?.required()?.targets;
    let setup = stock_board(&targets, project.python.clone(), &asked, options.offline, host)?;
    let (local, dir) =
        (probe::ask_or_refuse(host, options.python.as_deref())?, setup.cache.join("lock"));
    let Options { gate, offline, .. } = options;
    let shop = Workshop {
        setup: &setup,
        python: &local.program,
        dir: &dir,
        offline: *offline,
        gate,
        profiles: &host.profiles,
    };
    let names = asked.iter().map(|one| one.library);
    let provided =
        names.flat_map(|it| it.stands_in_for.iter().cloned().chain([it.distribution().to_owned()]));
    let resolver = Resolver { shop, local: &local, provided: provided.collect() };
    let job = Job { options, cx, project: &project, asked: &asked, resolver: &resolver };

    // What is wrong with the libraries alone is said before anything is fetched.
    let stack = job.choose(Vec::new())?;
    if options.dry_run {
        return job.preview(&stack).map(Outcome::from);
    }
    stack.refusal(options.has_consent, LEAVE_OUT).map_or(Ok(()), Err)?;
    let _alone = cx.lock(&setup.cache)?;
    let mut executor = cx.executor(KnownBoard::of_targets(&setup.targets))?;
    executor.run(resolver.preparation()?)?;
    let stack = job.choose(job.numpy_ceiling(&mut executor)?)?;
    stack.refusal(options.has_consent, LEAVE_OUT).map_or(Ok(()), Err)?;
    job.run(&stack.members, &mut executor).map(Outcome::Done)
}

struct Job<'j, 'a> {
    options: &'j Options,
    cx: &'j Context<'a>,
    project: &'j Project,
    asked: &'j [Asked<'a>],
    resolver: &'j Resolver<'j>,
}

impl<'a> Job<'_, 'a> {
    fn choose(&self, mut needs: Vec<Requirement>) -> Result<Stack<'a>> {
        let (Options { index_url, has_consent, .. }, setup) =
            (self.options, self.resolver.shop.setup);
        needs.extend(self.project.requirements.iter().flat_map(|text| Requirement::parse(text)));
        let limits: Vec<_> = needs.into_iter().map(Limit::of_project).collect();
        let (sms, index) = (setup.sms(), index_url.as_deref());
        let wanted =
            Wanted { limits: &limits, index, has_consent: *has_consent, ..Wanted::of(setup, &sms) };
        Stack::choose(self.asked, &wanted, &self.cx.host.profiles)
    }

    /// The project's own, but for those that a library meets.
    fn requirements(&self) -> Vec<String> {
        let is_met = |text: &&String| {
            Requirement::parse(text).is_ok_and(|need| self.resolver.provided.contains(&need.name))
        };
        self.project.requirements.iter().filter(|text| !is_met(text)).cloned().collect()
    }

    /// The newest NumPy that the project's own requirements allow, which may rule out a library's release.
    fn numpy_ceiling(&self, executor: &mut Executor) -> Result<Vec<Requirement>> {
        let needs = &self.requirements();
        let stage = (!needs.is_empty()).then(|| self.resolver.resolving(needs, "requirements"));
        let wheels = executor.run_any(stage).map_err(unresolved)?.unwrap_or_default();
        let numpy = wheels.iter().filter(|path| wheel::distribution_name(path) == "numpy");
        numpy
            .filter_map(|path| wheel::version(path))
            .map(|it| Requirement::parse(&format!("numpy<={it}")))
            .collect()
    }

    /// The wheels that the tables settle. It tells the user of each library.
    fn parts<'s>(&self, stack: &'s [Selection<'s>]) -> Vec<Part<'s>> {
        let Workshop { setup, offline, .. } = self.resolver.shop;
        let (announcer, mut parts) = (Announcer::new(self.cx, setup, stack), Vec::new());
        for selection in stack {
            let part = Part::published(selection, &setup.cache, offline);
            announcer
                .release(selection, if part.is_some() { Way::Published } else { Way::OnBoard });
            parts.extend(part.into_iter().chain(Part::companions(selection)));
        }
        announcer.notes();
        parts
    }

    /// So that the lock has their hashes.
    fn fetching_sources(&self, stack: &[Selection]) -> Vec<Stage<'static>> {
        let Workshop { setup, python, offline, .. } = self.resolver.shop;
        let one = |member: &Selection| {
            let download = member.source_download(&setup.cache)?;
            let what = format!("the source of {member} from {}", download.described());
            let stage = Stage::new(
                format!("Fetching the source of {member}"),
                [download.step(python, offline)],
            );
            Some(stage.does(Effect::Fetch, what))
        };
        stack.iter().filter_map(one).collect()
    }

    /// What pip is asked for, apart from what the libraries' wheels declare.
    fn needs(&self, stack: &[Selection]) -> Vec<String> {
        // What CuPy and PyCUDA need may have no wheels. Their builds keep it beside their own.
        let listed = stack.iter().filter(|it| !it.is_built() || it.library.declares_needs);
        let listed = listed.flat_map(|member| &member.requires);
        let needs = listed.chain(stack.first().map(|member| &member.numpy.wanted));
        needs.map(ToString::to_string).chain(self.requirements()).collect()
    }

    fn preview(&self, stack: &Stack) -> Result<Preview> {
        let (&Self { options, resolver, .. }, members) = (self, &stack.members);
        let (parts, pip) = (self.parts(members), resolver.pip());
        let mut preview = Preview::of_stack(resolver.shop.setup, members)
            .refusing(stack.refusal(options.has_consent, LEAVE_OUT));
        let plan = &mut preview.plan;
        plan.add([&resolver.preparation()?]);
        plan.add(
            &parts.iter().filter_map(|part| part.fetching(&pip, resolver.shop)).collect::<Vec<_>>(),
        );
        plan.add(&self.fetching_sources(members));
        plan.add([&resolver.resolving(&self.needs(members), "dependencies")]);
        plan.stages.push(Outline::writing(Lock::FILE.to_owned()));
        plan.stages.extend(
            options
                .out
                .iter()
                .map(|out| Outline::writing(format!("every wheel to {}", out.display()))),
        );
        let older =
            "If your `requirements` limit NumPy, an older release of a library may be chosen.";
        plan.remarks.extend((!self.project.requirements.is_empty()).then(|| older.to_owned()));
        Ok(preview)
    }

    fn run(&self, stack: &[Selection], executor: &mut Executor) -> Result<Report> {
        let (&Self { options, resolver, .. }, shop) = (self, self.resolver.shop);
        let (parts, pip) = (self.parts(stack), resolver.pip());
        executor.run_all(parts.iter().filter_map(|part| part.fetching(&pip, shop)))?;
        executor.run_all(self.fetching_sources(stack))?;
        let inspect = Step::own("Inspect the wheels", || first_objection(&parts, shop));
        if let Some(objection) =
            executor.run(Stage::new("Inspecting the wheels", []).then(inspect))?
        {
            return Err(Failure::failed(objection.why));
        }
        let (mut needs, mut wheels) = (self.needs(stack), Vec::new());
        for part in &parts {
            let path = wheel::only_one_at(&part.place(shop.dir))?;
            if let Some(selection) = part.selection().filter(|it| it.library.declares_needs) {
                let declared = wheel::requirements(&path, &shop.setup.python)?.into_iter();
                let open = declared.filter(|need| {
                    selection.heeds(need) && !resolver.provided.contains(&need.name)
                });
                needs.extend(open.map(|need| need.with_extras().to_string()));
            }
            wheels.push((self.entry(&path, Some(&part.supply))?, path));
        }
        let further =
            executor.run(resolver.resolving(&needs, "dependencies")).map_err(unresolved)?;
        let inspect = Step::own("Inspect the further wheels", || {
            let is_new =
                |path: &&PathBuf| parts.iter().all(|it| it.name != wheel::distribution_name(path));
            let one = |path: &PathBuf| {
                resolver.check(path, stack, shop.gate).and_then(|()| interrupt::check())?;
                Ok((self.entry(path, None)?, path.clone()))
            };
            further.iter().filter(is_new).map(one).collect::<Result<Vec<_>>>()
        });
        wheels.extend(executor.run(Stage::new("Inspecting the further wheels", []).then(inspect))?);

        let libraries = stack.iter().map(|member| library_of(member, &wheels, &shop.setup.cache));
        let board = Board::new(shop.setup, self.project.clone(), libraries.collect::<Result<_>>()?);
        let lock = Lock::new(board, wheels.iter().map(|(package, _)| package.clone()).collect());
        lock.write(Lock::FILE.as_ref())?;
        let out = options.out.as_deref().map(absolute).transpose()?;
        if let Some(out) = &out {
            executor.run_all([resolver.fetching_pip(out)?, keeping(&wheels, lock.board(), out)])?;
        }
        files::remove_tree(shop.dir)?;
        let apt = Some(preflight::apt_packages(stack)).filter(|packages| !packages.is_empty());
        let apt = apt.map(|packages| preflight::apt_install(packages).to_string());
        Ok(Report { lock, out, apt, log: executor.log().to_owned() })
    }

    fn entry(&self, path: &Path, supply: Option<&Supply>) -> Result<lock::Package> {
        let package = lock::Package::of(path)?;
        Ok(match supply {
            Some(Supply::File(..)) => {
                let inside = path.strip_prefix(absolute(".".as_ref())?).unwrap_or(path);
                package.at(None, Some(inside.to_string_lossy().into_owned()))
            }
            Some(Supply::Download(download)) => {
                package.at(Some(secrets::redact(&download.source()?)), None)
            }
            _ => package.at(Some(self.resolver.address_of(path)?), None),
        })
    }
}

/// The usual advice on pip's errors is about the Python that runs it, and not about the boards.
fn unresolved(failure: Failure) -> Failure {
    let signs = ["No matching distribution", "ResolutionImpossible"];
    if !signs.iter().any(|sign| failure.message.contains(sign)) {
        return failure;
    }
    Failure { hints: Vec::new(), ..failure }
        .hint("check the names and limits in `requirements`; each package needs a wheel for the boards' Python and CPU")
}

fn library_of(
    selection: &Selection,
    wheels: &[(lock::Package, PathBuf)],
    cache: &Path,
) -> Result<Library> {
    let own = wheels.iter().find(|(package, _)| selection.library.owns(&package.name));
    let record = own.map(|(_, path)| wheel::record(path)).transpose()?;
    let source = selection.source_download(cache).map(|it| files::sha256_of(&it.path));
    Ok(Library {
        name: selection.library.name.clone(),
        version: selection.version.clone(),
        on_board: matches!(selection.origin, Origin::Source | Origin::System | Origin::Carried),
        pins: Pins {
            modules_sha256: record.as_deref().map(wheel::hash_of_modules),
            source_sha256: source.transpose()?,
        },
    })
}

/// The folder's own lock names its files by their paths. It comes last, so it is never ahead of them.
fn keeping<'s>(
    wheels: &'s [(lock::Package, PathBuf)],
    board: &'s Board,
    out: &'s Path,
) -> Stage<'s> {
    let keep = move |(package, path): &(lock::Package, PathBuf)| {
        let inside = format!("{WHEELS}/{}", package.file().name);
        let target = out.join(&inside);
        if !files::sha256_of(&target).is_ok_and(|hash| hash == *package.sha256()) {
            files::create_parent(&target)?;
            fs::copy(path, &target).on_path("write", &target)?;
        }
        Ok(package.clone().at(None, Some(inside)))
    };
    let what = format!("every wheel to {}", out.display());
    let copy = Step::own(format!("Copy {what}"), move || {
        let packages = wheels.iter().map(keep).collect::<Result<_>>()?;
        Lock::new(board.clone(), packages).write(&out.join(Lock::FILE))
    });
    Stage::new(format!("Putting the wheels in {}", out.display()), [copy]).does(Effect::Write, what)
}
