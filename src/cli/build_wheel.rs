//! `gpusetup build cupy` and `build pycuda`: a wheel from source, in a folder that installs offline.

use std::path::Path;

use gpusetup_toolchain::Host;
use serde_json::json;

use super::work::WorkArgs;
use super::{build_summary, install_summary, output, plan};
use crate::doctor::KnownBoard;
use crate::install::{self, SetupSearch};
use crate::products::wheels::{Bundle, DEPENDENCIES};
use crate::products::{self, Manifest};
use crate::python::Library;
use crate::recipe::python::{Build, PythonSetup};
use crate::recipe::{Plan, Stage, Step, Task};
use crate::sys::Log;
use crate::sys::failure::{Result, Status};
use crate::sys::invocation::{Invocation, quote};
use crate::worker::Worker;

pub(super) fn run(
    library: Library,
    work: &WorkArgs,
    out: &Path,
    ptx: bool,
    host: &Host,
    as_json: bool,
) -> Result<Status> {
    let (options, (place, _)) = (work.options(ptx)?, work.place(library, host)?);
    let _lock = work.lock(host)?;
    let setup = work.setup(&place)?;
    let selection = work.select(library, &setup, None, &[], true, &host.profiles)?;
    let build = Build::new(&setup, &selection, &options, &host.profiles)?;
    let (stages, how) = stages(&build, Some(out), &place)?;
    let plan = Plan { stages };
    output::note(&install_summary::choices(&setup, &selection, &how));
    if work.dry_run {
        let fields = json!({ "targets": build.manifest().targets, "package": install_summary::package(&setup, &selection), "notes": install_summary::notes(&setup, &selection) });
        return plan::print(&plan, &[], fields, as_json);
    }

    let mut log = Log::start(&host.cache()?.join("logs"))?;
    plan::carry_out(&plan, &mut log, &setting(&setup), &mut Worker::new(host))
        .map_err(|failure| failure.hint(format!("nothing in {} has changed", out.display())))?;
    let bundle = Bundle::open(out, library)?;
    if as_json {
        let (out, log) = (out.to_string_lossy(), log.path.to_string_lossy());
        output::json(
            json!({ "out": out, "log": log, "manifest": bundle.manifest, "verification": null }),
        )?;
    } else {
        output::text(&summary(&bundle, library, &log.path, host))?;
    }
    Ok(Status::FINE)
}

pub(super) fn setting(setup: &PythonSetup) -> KnownBoard {
    KnownBoard {
        python: Some(quote(&setup.python.program)),
        ..KnownBoard::of_targets(&setup.targets)
    }
}

/// The earlier build of just this, if the cache has it whole.
pub(super) fn cached(build: &Build) -> Option<Bundle> {
    Bundle::open(&build.bundle(), build.selection.library).ok().filter(|_| build.setup.is_here)
}

/// What it takes to have the wheel in the cache and in `out`, and that way in words. All that would
/// stop it is refused now.
pub(super) fn stages(
    build: &Build,
    out: Option<&Path>,
    place: &SetupSearch,
) -> Result<(Vec<Stage>, String)> {
    if let Some(out) = out {
        products::check_outside(out, &build.setup.cache)?;
        products::check_replaceable(out, build.selection.library.name(), [""; 0])?;
    }
    let (mut stages, how) = if let Some(bundle) = cached(build) {
        (Vec::new(), format!("built earlier, in {}", bundle.dir.display()))
    } else {
        install::check_build(build, place.host, place.root.as_ref().map(|board| &board.root))?;
        let compiler = build.compiler;
        (build.stages()?, format!("from source, with {compiler} at {}", compiler.path.display()))
    };
    stages.extend(out.map(|out| {
        let publish = Task::Publish { from: build.bundle(), to: out.to_owned() };
        Stage::new(format!("Putting the wheel in {}", out.display()), [Step::Own(publish)])
    }));
    Ok((stages, how))
}

fn summary(bundle: &Bundle, library: Library, log: &Path, host: &Host) -> String {
    let Bundle { dir, manifest, wheel } = bundle;
    let has_kernels = library.has_kernels();
    let holds = if has_kernels {
        build_summary::held_code(manifest)
    } else {
        "no kernels, so it serves any GPU".to_owned()
    };
    let rows = [
        [format!("  {}", wheel.file), holds],
        [
            format!("  {DEPENDENCIES}/"),
            "the wheels that it needs, and a pip that can install them".to_owned(),
        ],
        [format!("  {}", Manifest::NAME), "what was built, and with what".to_owned()],
        ["  (log)".to_owned(), log.display().to_string()],
    ];
    let loading = build_summary::loading(&manifest.targets, &host.profiles).filter(|_| has_kernels);
    let install = Invocation::new("gpusetup")
        .args(["install", library.name(), "--offline", "--from"])
        .arg(dir);
    let next = format!(
        "\nIt has NOT run on a GPU. To install and verify it on any {} machine with Python {} and this CUDA,\n\
         copy the folder there and run:\n    {install}",
        manifest.cpu(),
        wheel.python
    );
    let lines = [format!("Built in {}", dir.display()), output::table(&rows)].into_iter();
    lines
        .chain(loading)
        .chain(install_summary::missing_modules(wheel))
        .chain([next])
        .collect::<Vec<_>>()
        .join("\n")
}
