//! `gpusetup build PATH` and `gpusetup build candle`: build a Cargo project, and inspect its products.

use std::path::{Path, PathBuf};

use gpusetup_machine::Machine;
use gpusetup_toolchain::{Host, Target, variable};
use serde_json::json;

use super::build_review::Review;
use super::project_summary::Summary;
use super::verify::{self, Verification};
use super::work::WorkArgs;
use super::{build_summary, output, plan};
use crate::doctor::KnownBoard;
use crate::inspect::Verdict;
use crate::products::{self, BuiltTarget, Manifest, SMOKE};
use crate::projects::cargo::{self as project, Cargo, Crate, Graph, Part};
use crate::recipe::project::{
    Compilers, MEMORY_PER_JOB, OWN_KERNELS, Recipe, candle, cudarc, needing_toolkit,
};
use crate::recipe::wrapped::Wrapped;
use crate::recipe::{self, Plan, Stage, Step, Task};
use crate::runner::cross;
use crate::runner::tools;
use crate::sys::Lock;
use crate::sys::Log;
use crate::sys::failure::{Failure, Result, Status};
use crate::sys::files;
use crate::sys::gpu::{self, probe::Answer, probe::Depth};
use crate::sys::interrupt;
use crate::worker::Worker;

/// Whose project it is.
pub(super) enum Source {
    Users(PathBuf, Part),
    /// gpusetup's small program, which `verify` can run.
    Candle,
}

impl Source {
    pub(super) fn library(&self) -> &'static str {
        match self {
            Self::Users(..) => "project",
            Self::Candle => "candle",
        }
    }
}

pub(super) struct Request<'a> {
    pub source: Source,
    pub work: &'a WorkArgs,
    pub out: PathBuf,
    pub ptx: bool,
    pub require_code: bool,
    /// `--target`.
    pub cross: Option<&'a str>,
    pub host: &'a Host,
}

/// What cargo says of the project.
struct Reading {
    /// The folder for the files of its builds; none for gpusetup's own program.
    target_dir: Option<PathBuf>,
    graph: Graph,
    /// Where the crates to patch are, or why candle cannot be patched.
    sources: Result<Vec<PathBuf>, String>,
}

impl Request<'_> {
    pub(super) fn run(&self, as_json: bool) -> Result<Status> {
        let (host, out, cache) = (self.host, &self.out, self.host.cache()?);
        let (machine, answer) = gpu::this_machine(host, Depth::Identity)?;
        let targets = self.work.targets(host, &machine)?;
        let (cargo, is_cross) = self.cargo(&machine, &cache)?;
        products::check_outside(out, &cache.join("candle"))?;
        products::check_replaceable(out, self.source.library(), [""; 0])?;
        let Reading { graph, sources, target_dir } = self.read(&cargo, &targets)?;
        let compilers = self.compilers(&graph, &targets, is_cross, &machine)?;
        let crates: Vec<&Crate> = candle::patchable(&graph).unwrap_or_default();
        let recipe = Recipe {
            cargo: &cargo,
            graph: &graph,
            targets: &targets,
            compilers: &compilers,
            patched: crates.into_iter().zip(sources.clone().unwrap_or_default()).collect(),
            target_dir,
            ptx: self.ptx,
            jobs: self.work.jobs().unwrap_or_else(|| recipe::jobs(machine.memory, MEMORY_PER_JOB)),
            cache: &cache,
            profiles: host
                .env
                .path(variable::PROFILES)
                .and_then(|dir| std::path::absolute(dir).ok()),
            glibc: is_cross.then(|| cross::OLDEST_GLIBC.into()),
            cudarc: host.env.text(cudarc::VARIABLE),
        };
        let mut manifest = self.manifest(&recipe);
        let unpatched = sources
            .err()
            .map(|why| format!("candle will JIT-compile its kernels at first use: {why}"));
        if let Some(why) = unpatched.as_ref().filter(|_| !self.work.gate.allows(Verdict::Jit)) {
            return Err(Failure::failed(why).hint(
                "use a release of candle that gpusetup patches, or accept the JIT with --allow jit",
            ));
        }
        let warnings: Vec<_> = recipe.warnings()?.into_iter().chain(unpatched).collect();
        let choices = build_summary::choices(compilers.choices(), &host.profiles);
        let notes = choices
            .lines()
            .map(str::to_owned)
            .chain(warnings.iter().map(|text| format!("warning: {text}")));
        notes.for_each(|line| output::note(&line));

        let (mut stages, build) = recipe.stages();
        let unpack = Step::Own(Task::UnpackCandleProgram { dir: cargo.dir.clone() });
        stages.extend(
            matches!(self.source, Source::Candle)
                .then(|| Stage::new("Unpacking the program", [unpack])),
        );
        if self.work.dry_run {
            stages.push(build);
            let comments = [format!(
                "gpusetup then inspects the products, and copies them to {}",
                out.display()
            )];
            let fields = json!({ "targets": manifest.targets, "notes": warnings });
            return plan::print(&Plan { stages }, &comments, fields, as_json);
        }
        let (mut log, setting) =
            (Log::start(&cache.join("logs"))?, KnownBoard::of_targets(&targets));
        let worker = &mut Worker::new(host);
        plan::prepare(&Plan { stages }, &mut log, &setting, worker)?;
        plan::carry_out(&Plan { stages: vec![build] }, &mut log, &setting, worker)?;

        let artifacts = project::artifacts(&log.artifacts);
        let paths = artifacts.iter();
        let destinations = self.work.destinations(host, &machine)?;
        let review = Review::of(paths, &destinations, &self.work.gate, &host.profiles);
        interrupt::check()?;
        let outcome = review.outcome(self.require_code);
        let is_published = outcome.status() == Status::FINE && !artifacts.is_empty();
        let verification =
            if is_published { self.publish(&artifacts, &mut manifest, &answer)? } else { None };
        let manifest = is_published.then_some(manifest);
        Summary {
            out,
            log: &log.path,
            manifest,
            review,
            outcome,
            warnings,
            compilers: &compilers,
            verification,
        }
        .print(host, as_json)
    }

    /// cargo for the project, and whether it builds for another machine.
    fn cargo(&self, machine: &Machine, cache: &Path) -> Result<(Cargo, bool)> {
        let (dir, part) = match &self.source {
            Source::Users(path, part) => (Cargo::folder_of(path)?, part.clone()),
            Source::Candle => {
                (cache.join("candle"), Part { example: Some(SMOKE.to_owned()), ..Part::default() })
            }
        };
        let rust = tools::rust(self.host)?;
        let cross = cross::checked(self.cross, &rust, machine, self.host)?;
        let rust_target = cross.map_or(rust.host, str::to_owned);
        Ok((
            Cargo { program: rust.cargo, dir, part, offline: self.work.offline, rust_target },
            cross.is_some(),
        ))
    }

    fn read(&self, cargo: &Cargo, targets: &[Target]) -> Result<Reading> {
        let read = |cargo: &Cargo, target_dir| {
            output::note("Asking cargo what the project depends on");
            let graph = cargo.graph()?;
            let sources = if graph.has(candle::KERNELS) {
                candle::check_targets(targets)?;
                match candle::patchable(&graph) {
                    Ok(crates) => Ok(cargo.sources(&crates)?),
                    Err(why) => Err(why),
                }
            } else {
                Ok(Vec::new())
            };
            Ok(Reading { target_dir, graph, sources })
        };
        if matches!(self.source, Source::Candle) {
            candle::check_targets(targets)?;
            let copy = files::temporary_dir()?;
            project::unpack_candle_program(copy.path())?;
            return read(&Cargo { dir: copy.path().to_owned(), ..cargo.clone() }, None);
        }
        let workspace = cargo.workspace()?;
        let read = || read(cargo, Some(workspace.target_directory.clone()));
        if self.work.dry_run { workspace.keeping_lockfile(read) } else { read() }
    }

    /// A toolkit where the project needs one or an installed one fits.
    fn compilers(
        &self,
        graph: &Graph,
        targets: &[Target],
        is_cross: bool,
        machine: &Machine,
    ) -> Result<Compilers> {
        let (host, cache) = (self.host, self.host.cache()?);
        let wrapped = self.work.wrapped(targets, self.ptx, host, machine);
        // What gpusetup fetches is only a compiler.
        let is_whole =
            |wrapped: &Wrapped| !wrapped.nvcc().path.starts_with(cache.join("compilers"));
        if let Some(name) = needing_toolkit(graph) {
            let lacking =
                |what: &str| Failure::cannot(format!("{name} needs CUDA's libraries, and {what}"));
            if is_cross {
                return Err(lacking("so cannot be built for another machine")
                    .hint("build it on a board, or in that board's container"));
            }
            let wrapped = wrapped
                .map_err(|failure| failure.hint(format!("{name} needs a whole CUDA toolkit")))?;
            if !is_whole(&wrapped) {
                return Err(lacking("no installed toolkit fits the target")
                    .hint("on a Jetson, run `sudo apt install nvidia-jetpack`; or name a toolkit's nvcc with --nvcc"));
            }
            return candle::check_toolkit(graph, wrapped.nvcc())
                .map(|()| Compilers::Toolkit(wrapped.into()));
        }
        let wrapped = if self.work.names_nvcc() { Some(wrapped?) } else { wrapped.ok() };
        if let Some(wrapped) = wrapped.filter(|wrapped| !is_cross && is_whole(wrapped)) {
            return Ok(Compilers::Toolkit(wrapped.into()));
        }
        let chooser = self.work.chooser(host, machine)?;
        let own = targets.iter().filter(|_| graph.has(OWN_KERNELS));
        let choices =
            own.map(|target| chooser.choose(target.clone())).collect::<Result<Vec<_>, _>>()?;
        let pip = tools::pip_for(&choices, host)?;
        Ok(Compilers::Own(choices, pip))
    }

    fn manifest(&self, recipe: &Recipe) -> Manifest {
        let profiles = &self.host.profiles;
        let built = recipe.compilers.choices().iter().map(|choice| match recipe.compilers {
            Compilers::Toolkit(_) => BuiltTarget::wrapped(choice, profiles),
            Compilers::Own(..) => BuiltTarget::new(choice, profiles),
        });
        Manifest::new(self.source.library(), &recipe.cargo.rust_target, built.collect(), self.ptx)
    }

    /// Copies the products to `--out`. Only gpusetup's own program is then run unasked.
    fn publish(
        &self,
        artifacts: &[PathBuf],
        manifest: &mut Manifest,
        answer: &Answer,
    ) -> Result<Verification> {
        let paths: Vec<_> = artifacts.iter().map(PathBuf::as_path).collect();
        let (products, _) = products::lay_out(&paths, &self.out)?;
        let is_ours = matches!(self.source, Source::Candle);
        if !is_ours {
            manifest.programs = Some(products::programs(&products));
        }
        let _out = Lock::acquire(&self.out, plan::announce_wait)?;
        products::publish(&self.out, &products, manifest)?;
        products::remember_last(&self.host.cache()?, &self.out)?;
        if is_ours { verify::after_build(&self.out, manifest, answer, self.host) } else { Ok(None) }
    }
}
