//! `gpusetup build -- COMMAND`: run any build with nvcc wrapped, and inspect what it makes.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use gpusetup_toolchain::Host;
use serde_json::json;

use super::build_review::{self, Review, has_ending};
use super::work::WorkArgs;
use super::{build_summary, output, plan};
use crate::doctor::Setting;
use crate::failure::{Failure, Result, Status};
use crate::gpu::{self, probe::Depth};
use crate::inspect::{File, Verdict};
use crate::invocation::{Invocation, quote};
use crate::products::produced::Places;
use crate::products::{self, BuiltTarget, Manifest};
use crate::recipe::wrapped::Wrapped;
use crate::recipe::{Plan, Stage, Step};
use crate::runner::process::Ending;
use crate::runner::{Lock, Log, interrupt, relay};
use crate::worker::Worker;
use crate::{inspect, words};

const LIBRARY: &str = "command";
const NOT_NATIVE: &str = "FAILED: the build has made code that is not native. \
    Some of it did not go through gpusetup's nvcc, or is embedded as PTX.";
const NOTHING_NEW: &str = "note: no new device code was found, so nothing was checked. That is as \
    expected after a step that only configures; otherwise, use `gpusetup inspect PATH` on the result.";

pub(super) fn run(
    words: &[OsString],
    work: &WorkArgs,
    out: Option<&Path>,
    ptx: bool,
    host: &Host,
    as_json: bool,
) -> Result<Status> {
    let command = Invocation::of(words).ok_or_else(|| Failure::cannot("no command is given"))?;
    let (machine, cache) = (gpu::this_machine(host, Depth::Identity)?.0, host.cache()?);
    let targets = work.targets(host, &machine)?;
    let wrapped = work.wrapped(&targets, ptx, host, &machine)?;
    out.map(|out| products::check_replaceable(out, LIBRARY, [""; 0])).transpose()?;
    let built = wrapped.choices.iter().map(|choice| BuiltTarget::wrapped(choice, &host.profiles));
    let system = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
    let mut manifest = Manifest::new(LIBRARY, &system, built.collect(), ptx);
    output::note(&build_summary::choices(&wrapped.choices, &host.profiles));

    let (mut plan, command) = (Plan { stages: wrapped.stages() }, wrapped.around(command, host));
    let title = format!("Building with {}", words::count(wrapped.jobs, "job"));
    if work.dry_run {
        plan.stages.push(Stage::new(title, [Step::Run(command)]));
        let comments = ["gpusetup then inspects the files that it has written".to_owned()];
        return plan::print(&plan, &comments, json!({ "targets": manifest.targets }), as_json);
    }
    let (mut log, setting) = (Log::start(&cache.join("logs"))?, Setting::of_targets(&targets));
    plan::prepare(&plan, &mut log, &setting, &mut Worker::new(host))?;
    let places = Places::of(words, out, &cache, host);
    output::note(&title);
    if let Ending::Exited(status) = relay::run(&command, &mut log, as_json)?
        && !status.success()
    {
        let message =
            format!("the command ended with {status}; its output is in {}", log.path.display());
        let failure = Failure { status: Status::of_child(status), ..Failure::failed(message) };
        return Err(plan::explained(failure, &mut log, &setting, &host.profiles));
    }

    let mut review = Review::of(&places.written(), &targets, &host.profiles);
    places.remember(review.paths())?;
    let loose_ptx = keep_products(&mut review);
    interrupt::check()?;
    let status = review.status(|_| false);
    let passed = status == Status::FINE;
    let out = out.filter(|_| passed && !review.report.files.is_empty());
    out.map(|out| publish(&review, out, &mut manifest, &cache)).transpose()?;
    if as_json {
        let (out, log) = (out.map(Path::to_string_lossy), log.path.to_string_lossy());
        let manifest = out.is_some().then_some(&manifest);
        output::json(json!({
            "out": out,
            "log": log,
            "manifest": manifest,
            "verification": null,
            "passed": passed,
            "inspection": review.json(),
        }))?;
    } else {
        // stdout is the command's.
        let conclusion = conclusion(&review, &wrapped, &loose_ptx, out);
        output::note(&format!("\n{}", [review.text(), conclusion].join("\n\n").trim()));
    }
    Ok(status)
}

/// Leaves out what is only on the way to a product, and gives the files of PTX, which were asked for.
fn keep_products(review: &mut Review) -> Vec<PathBuf> {
    let has = |file: &File, verdict| file.judgements.iter().any(|each| each.verdict == verdict);
    let ptx = review.take(|file| has_ending(file, "ptx") && !has(file, Verdict::Unusable));
    if review.report.files.iter().any(|file| !has_ending(file, "o")) {
        review.take(|file| {
            has_ending(file, "o") && file.judgements.iter().all(|each| !each.is_error)
        });
    }
    ptx.into_iter().map(|file| file.path).collect()
}

/// Copies the products to `out`, but for those that the command has put there itself.
fn publish(review: &Review, out: &Path, manifest: &mut Manifest, cache: &Path) -> Result<()> {
    let _out = Lock::acquire(out, plan::announce_wait)?;
    let is_there = |path: &Path| {
        path.canonicalize()
            .is_ok_and(|real| out.canonicalize().is_ok_and(|out| real.starts_with(out)))
    };
    let mut paths: Vec<_> = review.report.files.iter().map(|file| file.given.as_path()).collect();
    // Of files with one name, the one that was there or lies highest is the finished one.
    paths.sort_by_key(|path| (inspect::file_name(path), !is_there(path), path.iter().count()));
    paths.dedup_by_key(|path| inspect::file_name(path));
    let product = |path: &Path| {
        let is_executable =
            path.metadata().is_ok_and(|file| file.permissions().mode() & 0o111 != 0);
        build_review::product(path, is_executable && !inspect::file_name(path).contains(".so"))
    };
    let products = paths
        .into_iter()
        .filter(|path| !is_there(path))
        .map(product)
        .collect::<Result<Vec<_>>>()?;
    manifest.programs = Some(products::programs(&products));
    products::publish(out, &products, manifest)?;
    products::remember_last(cache, out)
}

fn conclusion(
    review: &Review,
    wrapped: &Wrapped,
    loose_ptx: &[PathBuf],
    out: Option<&Path>,
) -> String {
    let files = &review.report.files;
    let mut lines = Vec::new();
    let status = review.status(|_| false);
    if status == Status::FAILED {
        lines.push(NOT_NATIVE.to_owned());
        lines.push(format!(
            "hint: if it calls nvcc by a path such as {}, make it use `nvcc` or $NVCC, as in `make NVCC=nvcc`",
            quote(&wrapped.nvcc().path)
        ));
        lines.push("hint: start from a clean build folder, since objects and CMake's cache keep the old flags".to_owned());
        lines.push(
            "hint: otherwise `gpusetup inspect FILE` says whether baking would cure it".to_owned(),
        );
    } else if status == Status::COULD_NOT_RUN {
        lines.push("Not proved: the build has made files that cannot be read.".to_owned());
    } else if !files.is_empty() {
        let copies =
            out.map(|out| format!(" Copies are in {}.", out.display())).unwrap_or_default();
        let files = words::count(files.len(), "file");
        lines.push(format!("The build has {files} with native code.{copies} It has NOT run; check it with `gpusetup verify -- PROGRAM`."));
    } else if loose_ptx.is_empty() {
        lines.push(NOTHING_NEW.to_owned());
    }
    lines.extend(loose_ptx.first().map(|first| {
        let files = words::count(loose_ptx.len(), "file");
        output::printable(&format!("warning: the build asked for {files} of PTX, such as {}; a program that loads PTX has the driver compile it", first.display()))
    }));
    lines.join("\n")
}
