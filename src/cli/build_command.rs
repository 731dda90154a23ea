//! `gpusetup build -- COMMAND`: run any build with nvcc wrapped, and inspect what it makes.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};

use gpusetup_toolchain::Host;
use serde_json::json;

use super::build_review::{self, Outcome, Review, has_ending};
use super::work::WorkArgs;
use super::{build_summary, output, plan};
use crate::doctor::KnownBoard;
use crate::inspect::File;
use crate::products::produced::{Places, Produced};
use crate::products::{self, BuiltTarget, Manifest};
use crate::projects::wrapper;
use crate::recipe::wrapped::Wrapped;
use crate::recipe::{Plan, Stage, Step};
use crate::sys::Lock;
use crate::sys::Log;
use crate::sys::failure::{Failure, Result, Status};
use crate::sys::files;
use crate::sys::gpu::{self, probe::Depth};
use crate::sys::interrupt;
use crate::sys::invocation::{Invocation, quote};
use crate::sys::process::Ending;
use crate::sys::relay;
use crate::sys::words;
use crate::worker::Worker;

const LIBRARY: &str = "command";
const NOT_NATIVE: &str = "FAILED: the build has made code that is not native. \
    Some of it did not go through gpusetup's nvcc, or is embedded as PTX.";
const STALE: &str = "FAILED: an earlier build has left code that is not native, and the command took it for up to date.\n\
    hint: remove it, as with `make clean`, and run this again";
const ONLY_PTX: &str = "FAILED: the build asks nvcc for PTX, which the driver must compile when a program loads it.\n\
    hint: have it ask for -cubin or -fatbin, which load in the same way, or accept this with --allow jit";
const UNCHECKED: &str = "Nothing was checked, as no device code was found. That is as expected after a step \
    that only configures.\nhint: otherwise use `gpusetup inspect PATH` on the result; --require-code makes this a failure";

pub(super) struct Request<'a> {
    pub words: &'a [OsString],
    pub work: &'a WorkArgs,
    pub out: Option<&'a Path>,
    pub ptx: bool,
    pub require_code: bool,
}

pub(super) fn run(
    &Request { words, work, out, ptx, require_code }: &Request,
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
    let (mut log, setting) = (Log::start(&cache.join("logs"))?, KnownBoard::of_targets(&targets));
    plan::prepare(&plan, &mut log, &setting, &mut Worker::new(host))?;
    let places = Places::of(words, out, &cache, host)?;
    let command = command.envs([(wrapper::OUTPUTS, places.outputs.path())]);
    output::note(&title);
    if let Ending::Exited(status) = relay::run(&command, &mut log, as_json)?
        && !status.success()
    {
        let message =
            format!("the command ended with {status}; its output is in {}", log.path.display());
        let failure = Failure { status: Status::of_child(status), ..Failure::failed(message) };
        return Err(plan::explained(failure, &mut log, &setting, &host.profiles));
    }

    let mut printed = Vec::new();
    // A log that cannot be read only names no further places.
    log.reader().read_to_end(&mut printed).ok();
    let Produced { written, kept } = places.produced(&String::from_utf8_lossy(&printed));
    let destinations = work.destinations(host, &machine)?;
    let mut review = Review::of(written.union(&kept), &destinations, &work.gate, &host.profiles);
    places.remember(review.paths().filter(|path| !kept.contains(&files::resolved(path))))?;
    keep_products(&mut review);
    interrupt::check()?;
    let outcome = review.outcome(require_code);
    let out = out.filter(|_| outcome == Outcome::Passed);
    out.map(|out| publish(&review, out, &mut manifest, &cache)).transpose()?;
    if as_json {
        let (out, log) = (out.map(Path::to_string_lossy), log.path.to_string_lossy());
        let manifest = out.is_some().then_some(&manifest);
        output::json(json!({
            "out": out,
            "log": log,
            "manifest": manifest,
            "verification": null,
            "passed": outcome.passed(),
            "inspection": review.json(),
        }))?;
    } else {
        // stdout is the command's.
        let conclusion = conclusion(&review, outcome, &wrapped, &kept, out);
        output::note(&format!("\n{}", [review.text(), conclusion].join("\n\n").trim()));
    }
    Ok(outcome.status())
}

/// Leaves out what is only on the way to a product.
fn keep_products(review: &mut Review) {
    // `nvcc --keep` leaves PTX beside the cubin that it made of it.
    let stem = |path: &Path| {
        let stem = path.with_extension("");
        let target = stem.extension().unwrap_or_default().to_string_lossy();
        let is_target = ["sm_", "compute_"].iter().any(|start| target.starts_with(start));
        if is_target { stem.with_extension("") } else { stem }
    };
    let assembled: BTreeSet<_> = (review.report.files.iter())
        .filter(|file| has_ending(file, "cubin") || has_ending(file, "fatbin"))
        .map(|file| stem(&file.path))
        .collect();
    review.leave_out(|file| has_ending(file, "ptx") && assembled.contains(&stem(&file.path)));
    if review.report.files.iter().any(|file| !has_ending(file, "o")) {
        review.leave_out(|file| {
            has_ending(file, "o") && file.judgements.iter().all(|each| !each.is_error)
        });
    }
}

fn publish(review: &Review, out: &Path, manifest: &mut Manifest, cache: &Path) -> Result<()> {
    let _out = Lock::acquire(out, plan::announce_wait)?;
    let products;
    (products, manifest.links) = products::lay_out(&review.paths().collect::<Vec<_>>(), out)?;
    manifest.programs = Some(products::programs(&products));
    products::publish(out, &products, manifest)?;
    products::remember_last(cache, out)
}

fn conclusion(
    review: &Review,
    outcome: Outcome,
    wrapped: &Wrapped,
    kept: &BTreeSet<PathBuf>,
    out: Option<&Path>,
) -> String {
    let is_old = |file: &File| kept.contains(&files::resolved(&file.given));
    match outcome {
        Outcome::NotNative if review.not_native().all(is_old) => STALE.to_owned(),
        Outcome::NotNative if review.not_native().all(|file| has_ending(file, "ptx")) => {
            ONLY_PTX.to_owned()
        }
        Outcome::NotNative => format!(
            "{NOT_NATIVE}\n\
             hint: start from a clean build folder, since objects and CMake's cache keep the old flags\n\
             hint: if it calls nvcc by a path such as {}, make it use `nvcc` or $NVCC, as in `make NVCC=nvcc`\n\
             hint: otherwise `gpusetup inspect FILE` says whether baking would cure it",
            quote(&wrapped.nvcc().path)
        ),
        Outcome::Unloadable => build_review::UNLOADABLE.to_owned(),
        Outcome::Unreadable => {
            "Not proved: the build has made files that cannot be read.".to_owned()
        }
        Outcome::NoCode => build_review::NO_CODE.to_owned(),
        Outcome::Unchecked => UNCHECKED.to_owned(),
        Outcome::Passed => {
            let copies =
                out.map(|out| format!(" Copies are in {}.", out.display())).unwrap_or_default();
            let files = words::count(review.report.files.len(), "file");
            let code = if review.has_allowed_code() {
                "code that is native or allowed"
            } else {
                "native code"
            };
            format!(
                "The build has {files} with {code}.{copies} It has NOT run; check it with `gpusetup verify -- PROGRAM`."
            )
        }
    }
}
