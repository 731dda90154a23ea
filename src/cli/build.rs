//! `gpusetup build`: choose, plan, run, read the product back, publish it, and run it if we can.

use std::fs;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use gpusetup_machine::Machine;
use gpusetup_toolchain::{Chooser, Fetching, Host, variable};
use serde_json::json;

use super::progress::Spinner;
use super::target::TargetArgs;
use super::{build_summary, output, verify};
use crate::array_source;
use crate::doctor::{self, Setting};
use crate::failure::{Failure, OnPath, Result, Status};
use crate::gpu::{self, probe::Depth};
use crate::products::{self, BuiltTarget, CRATE, Manifest, Product, SMOKE};
use crate::recipe::array::{self, Recipe};
use crate::runner::{self, Lock, Log, interrupt, tools};
use crate::verify::{Proof, smoke};

#[derive(Debug, clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub(super) struct Args {
    /// What to build
    #[arg(default_value = "array")]
    library: Library,
    /// The folder for the products and their manifest
    #[arg(long, value_name = "DIR", default_value = products::DEFAULT_OUT)]
    out: PathBuf,
    /// Add PTX for the newest SM, which later GPUs can compile at run time
    #[arg(long)]
    ptx: bool,
    /// Use this nvcc and no other compiler [env: NVCC]
    #[arg(long, value_name = "PATH")]
    nvcc: Option<PathBuf>,
    /// Build even if the target's driver could not load the result
    #[arg(long)]
    any_driver: bool,
    /// Download nothing
    #[arg(long)]
    offline: bool,
    /// Compilers to run at once [default: as many as fit the cores and the free memory]
    #[arg(short, long, value_name = "N")]
    jobs: Option<std::num::NonZero<u16>>,
    /// Print the commands instead of running them
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    target: TargetArgs,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Library {
    /// gpusetup-array, the Rust GPU array crate
    Array,
}

impl Args {
    pub(super) fn run(self, host: &Host, as_json: bool) -> Result<Status> {
        let _signals = interrupt::defer();
        let rust = tools::rust(host)?;
        let (machine, answer) = gpu::this_machine(host, Depth::Identity)?;
        let recipe = match self.library {
            Library::Array => self.recipe(host, &machine, rust)?,
        };
        let out = std::path::absolute(&self.out).on_path("use", &self.out)?;
        check_out(&out, &recipe)?;
        let targets = recipe.choices.iter().map(|choice| BuiltTarget::new(choice, &host.profiles));
        let mut manifest = Manifest::new("array", &recipe.rust_target, targets.collect(), self.ptx);
        output::note(&build_summary::choices(&recipe, &manifest, &host.profiles));
        if self.dry_run {
            return print_plan(&recipe, &manifest, &out, as_json);
        }

        let wait = || output::note("Waiting for another gpusetup build to finish");
        let _cache = Lock::acquire(&recipe.cache.join("array"), wait)?;
        let mut log = Log::start(&recipe.cache.join("logs"))?;
        let outcome = runner::carry_out(&recipe.plan(), &mut log, &mut Spinner::start());
        outcome.map_err(|failure| {
            explained(failure, &mut log, &recipe, host)
                .hint(format!("nothing in {} has changed", out.display()))
        })?;
        let products = collect(&recipe)?;
        let modules =
            products::check_device_code(&products[0], &recipe.targets(), self.ptx, &host.profiles)?;
        interrupt::check()?;
        let _out = Lock::acquire(&out, wait)?;
        products::publish(&out, &products, &mut manifest)?;
        products::remember_last(&recipe.cache, &out)?;

        let verification = match &answer.gpu {
            Some(gpu) if smoke::is_for(&manifest, gpu.sm, &host.profiles) => {
                output::note("Running the smoke kernels with JIT off");
                let run = |proof| {
                    Ok((
                        smoke::run(
                            &out,
                            &mut manifest,
                            &proof,
                            &host.profiles,
                            verify::TIME_LIMIT,
                        )?,
                        proof,
                    ))
                };
                Some(Proof::establish(verify::TIME_LIMIT).and_then(run))
            }
            _ => None,
        };
        interrupt::check()?;
        let summary = build_summary::Summary {
            recipe,
            manifest,
            out,
            modules,
            log: log.path,
            answer,
            verification,
        };
        summary.print(&host.profiles, as_json)
    }

    fn recipe(&self, host: &Host, machine: &Machine, rust: tools::Rust) -> Result<Recipe> {
        let targets =
            self.target.require(self.target.resolve(host, machine, self.any_driver)?)?;
        let cache = host.cache()?;
        let fetching = if self.offline { Fetching::Offline } else { Fetching::Allowed };
        let chooser = Chooser::new(host, machine, self.nvcc.as_deref(), fetching)?;
        let choices = targets
            .into_iter()
            .map(|target| chooser.choose(target))
            .collect::<Result<Vec<_>, _>>()?;
        let needs_pip = choices.iter().any(|choice| choice.compiler.missing.is_some());
        Ok(Recipe {
            choices,
            ptx: self.ptx,
            offline: self.offline,
            jobs: self.jobs.map_or_else(|| array::jobs(machine.memory), |jobs| jobs.get().into()),
            cache,
            profiles: host
                .env
                .path(variable::PROFILES)
                .and_then(|dir| std::path::absolute(dir).ok()),
            cargo: rust.cargo,
            rust_target: rust.host,
            pip: needs_pip.then(|| tools::pip(host)).transpose()?,
        })
    }
}

/// Adds what `explain` makes of a failed step's log.
fn explained(failure: Failure, log: &mut Log, recipe: &Recipe, host: &Host) -> Failure {
    if failure.status != Status::FAILED {
        return failure;
    }
    let findings =
        doctor::explain(log.reader(), &Setting::of_targets(&recipe.targets()), &host.profiles);
    findings.unwrap_or_default().iter().fold(failure, |failure, finding| {
        failure.hint(format!("{}\n{}", finding.message, finding.fix))
    })
}

/// Refuses a folder now that would be refused after the build.
fn check_out(out: &Path, recipe: &Recipe) -> Result<()> {
    if out.starts_with(recipe.cache.join("array")) {
        return Err(Failure::cannot(format!("{} is gpusetup's own work folder", out.display()))
            .hint("name another with --out"));
    }
    let in_crate = array_source::names().map(|name| format!("{CRATE}/{name}"));
    products::check_replaceable(out, in_crate.chain([SMOKE.to_owned()]))
}

/// The smoke program, then the crate's files as cargo left them.
fn collect(recipe: &Recipe) -> Result<Vec<Product>> {
    let in_crate = array_source::names()
        .map(|name| (format!("{CRATE}/{name}"), recipe.source_dir().join(name)));
    let read = |(name, path): (String, PathBuf)| {
        Ok(Product {
            content: fs::read(&path).on_path("read", &path)?,
            is_program: name == SMOKE,
            name,
        })
    };
    [(SMOKE.to_owned(), recipe.program())].into_iter().chain(in_crate).map(read).collect()
}

fn print_plan(recipe: &Recipe, manifest: &Manifest, out: &Path, as_json: bool) -> Result<Status> {
    let plan = recipe.plan();
    if as_json {
        let steps: Vec<_> = plan
            .stages
            .iter()
            .flat_map(|stage| &stage.steps)
            .map(super::super::recipe::Step::invocation)
            .collect();
        output::json(json!({ "steps": steps, "targets": manifest.targets }))?;
        return Ok(Status::FINE);
    }
    let comment = |text: &str| format!("# {}", output::printable(text));
    let mut lines = Vec::new();
    for stage in &plan.stages {
        lines.extend([&stage.title].into_iter().chain(&stage.notice).map(|text| comment(text)));
        lines.extend(stage.steps.iter().map(|step| step.invocation().to_string()));
    }
    lines.push(comment(&format!("That makes {}", recipe.program().display())));
    lines.push(comment(&format!(
        "gpusetup then checks it and puts it, the crate and a manifest in {}",
        out.display()
    )));
    output::text(&lines.join("\n")).map(|()| Status::FINE)
}
