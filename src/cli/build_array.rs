//! `gpusetup build array`: choose, plan, run, read the product back, publish it, and run it if we can.

use std::fs;
use std::path::{Path, PathBuf};

use gpusetup_machine::Machine;
use gpusetup_toolchain::{Host, variable};
use serde_json::json;

use super::work::WorkArgs;
use super::{build_summary, output, plan, verify};
use crate::array_source;
use crate::doctor::KnownBoard;
use crate::products::{self, BuiltTarget, CRATE, Manifest, Product, SMOKE};
use crate::recipe::array::{self, Recipe};
use crate::runner::cross;
use crate::runner::tools;
use crate::sys::Lock;
use crate::sys::Log;
use crate::sys::failure::{OnPath, Result, Status};
use crate::sys::gpu::{self, probe::Depth};
use crate::sys::interrupt;
use crate::worker::Worker;

const LIBRARY: &str = "array";

/// `cross` is `--target`.
pub(super) fn run(
    work: &WorkArgs,
    out: PathBuf,
    ptx: bool,
    cross: Option<&str>,
    host: &Host,
    as_json: bool,
) -> Result<Status> {
    let rust = tools::rust(host)?;
    let (machine, answer) = gpu::this_machine(host, Depth::Identity)?;
    let recipe = recipe(work, ptx, cross, host, &machine, rust)?;
    check_out(&out, &recipe)?;
    let targets = recipe.choices.iter().map(|choice| BuiltTarget::new(choice, &host.profiles));
    let mut manifest = Manifest::new(LIBRARY, &recipe.rust_target, targets.collect(), ptx);
    output::note(&build_summary::choices(&recipe.choices, &host.profiles));
    if work.dry_run {
        let comments = [
            format!("That makes {}", recipe.program().display()),
            format!(
                "gpusetup then checks it and puts it, the crate and a manifest in {}",
                out.display()
            ),
        ];
        return plan::print(
            &recipe.plan(),
            &comments,
            json!({ "targets": manifest.targets }),
            as_json,
        );
    }

    let _cache = Lock::acquire(&recipe.cache.join("array"), plan::announce_wait)?;
    let mut log = Log::start(&recipe.cache.join("logs"))?;
    let setting = KnownBoard::of_targets(&recipe.targets());
    plan::carry_out(&recipe.plan(), &mut log, &setting, &mut Worker::new(host))
        .map_err(|failure| failure.hint(format!("nothing in {} has changed", out.display())))?;
    let products = collect(&recipe)?;
    let is_for = recipe.glibc.as_ref().map(|glibc| (manifest.cpu(), glibc));
    let modules =
        products::check_program(&products[0], &recipe.targets(), ptx, is_for, &host.profiles)?;
    interrupt::check()?;
    let _out = Lock::acquire(&out, plan::announce_wait)?;
    products::publish(&out, &products, &mut manifest)?;
    products::remember_last(&recipe.cache, &out)?;

    let verification = verify::after_build(&out, &mut manifest, &answer, host)?;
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

fn recipe(
    work: &WorkArgs,
    ptx: bool,
    cross: Option<&str>,
    host: &Host,
    machine: &Machine,
    rust: tools::Rust,
) -> Result<Recipe> {
    let targets = work.targets(host, machine)?;
    let cross = cross::checked(cross, &rust, machine, host)?;
    let cache = host.cache()?;
    let chooser = work.chooser(host, machine)?;
    let choices =
        targets.into_iter().map(|target| chooser.choose(target)).collect::<Result<Vec<_>, _>>()?;
    Ok(Recipe {
        pip: tools::pip_for(&choices, host)?,
        choices,
        ptx,
        offline: work.offline,
        jobs: work
            .jobs()
            .unwrap_or_else(|| crate::recipe::jobs(machine.memory, array::MEMORY_PER_JOB)),
        cache,
        profiles: host.env.path(variable::PROFILES).and_then(|dir| std::path::absolute(dir).ok()),
        cargo: rust.cargo,
        rust_target: cross.map_or(rust.host, str::to_owned),
        glibc: cross.map(|_| cross::OLDEST_GLIBC.into()),
    })
}

/// Refuses a folder now that would be refused after the build.
fn check_out(out: &Path, recipe: &Recipe) -> Result<()> {
    products::check_outside(out, &recipe.cache.join("array"))?;
    let in_crate = array_source::names().map(|name| format!("{CRATE}/{name}"));
    products::check_replaceable(out, LIBRARY, in_crate.chain([SMOKE.to_owned()]))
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
