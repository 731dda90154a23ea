//! `gpusetup verify`: run a build, a Python library or any program on the GPU with JIT off.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use gpusetup_toolchain::Host;
use serde_json::json;

use super::{output, python_report, verify_report};
use crate::products::{self, Manifest};
use crate::python::Library;
use crate::sys::Lock;
use crate::sys::failure::{Failure, OnPath, Result, Status};
use crate::sys::gpu::probe::Answer;
use crate::sys::interrupt;
use crate::sys::invocation::{Invocation, quote};
use crate::sys::words;
use crate::verify::{Proof, command, python, smoke};

pub(super) const TIME_LIMIT: Duration = Duration::from_secs(60);
/// CuPy compiles some dozens of kernels in its checks, and a Nano takes seconds for each.
pub(super) const PYTHON_TIME_LIMIT: Duration = Duration::from_secs(600);

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A build's folder [default: that of the last build]
    #[arg(conflicts_with = "command")]
    dir: Option<PathBuf>,
    /// Check this Python's CuPy and PyCUDA instead
    #[arg(long, value_name = "EXE", conflicts_with_all = ["dir", "command"])]
    python: Option<PathBuf>,
    /// End the program after this many seconds [default: 60, or 600 with --python]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// A program to check instead of the smoke kernels
    #[arg(last = true)]
    command: Vec<OsString>,
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let number = text.strip_suffix('s').unwrap_or(text).parse().ok();
    (number.and_then(|number| Duration::try_from_secs_f64(number).ok()))
        .filter(|limit| !limit.is_zero())
        .ok_or("write a number of seconds above zero, such as 120")
}

impl Args {
    pub(super) fn run(self, host: &Host, as_json: bool) -> Result<Status> {
        let _signals = interrupt::defer();
        if let Some(python) = &self.python {
            return verify_python(python, self.timeout.unwrap_or(PYTHON_TIME_LIMIT), host, as_json);
        }
        let limit = self.timeout.unwrap_or(TIME_LIMIT);
        let proof = Proof::establish(limit)?;
        let Some(program) = Invocation::of(&self.command) else {
            return self.verify_build(host, proof, limit, as_json);
        };
        let report =
            verify_program(&program, &proof.for_any_program(limit)?, limit, host, as_json)?;
        Ok(report.status())
    }

    fn verify_build(
        &self,
        host: &Host,
        proof: Proof,
        limit: Duration,
        as_json: bool,
    ) -> Result<Status> {
        let last = || products::last(&host.cache().ok()?);
        let dir = self.dir.clone().or_else(last).unwrap_or_else(|| products::DEFAULT_OUT.into());
        let dir = std::path::absolute(&dir).on_path("use", &dir)?;
        read_manifest(&dir)?;
        let _lock = Lock::acquire(&dir, || {
            output::note("Waiting for another gpusetup to finish with that folder");
        })?;
        let mut manifest = read_manifest(&dir)?;
        if let Some(programs) = manifest.programs.clone() {
            let (name, proof) = (only_program(&dir, &programs)?, &proof.for_any_program(limit)?);
            smoke::check_fit(&dir, &manifest, name, proof, &host.profiles)?;
            let report =
                verify_program(&Invocation::new(dir.join(name)), proof, limit, host, as_json)?;
            let unrecorded =
                smoke::record(&dir, &mut manifest, name, proof, report.status() == Status::FINE);
            if let Some(why) = unrecorded {
                output::note(&verify_report::unrecorded(&why));
            }
            return Ok(report.status());
        }
        let report = smoke::run(&dir, &mut manifest, &proof, &host.profiles, limit)?;
        if as_json {
            output::json(verify_report::smoke_json(&report, &proof))?;
        } else {
            output::text(&format!(
                "Verifying {}\n\n{}",
                dir.display(),
                verify_report::smoke_text(&report, &proof)
            ))?;
        }
        Ok(Status::of_check(report.results.passed))
    }
}

/// The outcome of a build's smoke program; `None` if this machine's GPU is not one of its targets.
pub(super) type Verification = Option<Result<(smoke::Report, Proof)>>;

pub(super) fn after_build(
    out: &Path,
    manifest: &mut Manifest,
    answer: &Answer,
    host: &Host,
) -> Result<Verification> {
    let is_for_here = manifest.cpu() == std::env::consts::ARCH
        && answer.gpu.as_ref().is_some_and(|gpu| smoke::is_for(manifest, gpu.sm, &host.profiles));
    let verification = is_for_here.then(|| {
        output::note("Running the smoke kernels with JIT off");
        let proof = Proof::establish(TIME_LIMIT)?;
        Ok((smoke::run(out, manifest, &proof, &host.profiles, TIME_LIMIT)?, proof))
    });
    interrupt::check().map(|()| verification)
}

fn verify_program(
    program: &Invocation,
    proof: &Proof,
    limit: Duration,
    host: &Host,
    as_json: bool,
) -> Result<command::Report> {
    // JSON must be alone on stdout.
    let stdout = if as_json { io::stderr().into() } else { Stdio::inherit() };
    let report = command::run(program, proof, host, limit, stdout)?;
    if as_json {
        output::json(verify_report::command_json(&report, proof))?;
    } else {
        output::text(&verify_report::command_text(&report, proof))?;
    }
    Ok(report)
}

fn only_program<'a>(dir: &Path, programs: &'a [String]) -> Result<&'a str> {
    let [only] = programs else {
        let example = programs.first().map_or("PROGRAM".to_owned(), |name| quote(dir.join(name)));
        let programs = words::count(programs.len(), "program");
        return Err(Failure::cannot(format!("the build in {} has {programs}", dir.display()))
            .hint(format!("name the one to run, as in `gpusetup verify -- {example}`")));
    };
    Ok(only)
}

fn verify_python(program: &Path, limit: Duration, host: &Host, as_json: bool) -> Result<Status> {
    let interpreter = crate::doctor::survey::python::ask_or_refuse(host, Some(program))?;
    let installed = interpreter.installed()?;
    let is_installed =
        |library: &Library| installed.iter().any(|package| library.owns(&package.name));
    let libraries: Vec<_> = Library::ALL.into_iter().filter(is_installed).collect();
    if libraries.is_empty() {
        let program = quote(program);
        return Err(Failure::cannot(format!("{program} has neither CuPy nor PyCUDA")).hint(format!(
            "run `gpusetup install cupy --python {program}`, or check a script with `gpusetup verify -- {program} SCRIPT`"
        )));
    }
    let proof = Proof::establish(limit)?;
    let check = |library| {
        output::note(&format!("Running {library} on the GPU"));
        python::Check { python: &interpreter, library, env: &[], limit }.run(&proof, host)
    };
    let reports = libraries.into_iter().map(check).collect::<Result<Vec<_>>>()?;
    let passed = reports.iter().all(|report| report.results.passed);
    if as_json {
        output::json(json!({ "passed": passed, "proof": proof, "libraries": reports }))?;
    } else {
        let texts: Vec<_> =
            reports.iter().map(|report| python_report::text(report, &proof)).collect();
        output::text(&texts.join("\n\n"))?;
    }
    Ok(Status::of_check(passed))
}

fn read_manifest(dir: &Path) -> Result<Manifest> {
    match Manifest::read(dir)? {
        Some(Manifest { wheel: Some(_), library, .. }) => Err(Failure::cannot(format!(
            "{} holds a wheel, which runs only once it is installed",
            dir.display()
        ))
        .hint(format!(
            "run `gpusetup install {} --from {}`, which also verifies it",
            quote(library),
            quote(dir)
        ))),
        Some(manifest) => Ok(manifest),
        None => Err(Failure::cannot(format!(
            "there is no build in {}: it has no {}",
            dir.display(),
            Manifest::NAME
        ))
        .hint("run `gpusetup build` first, or check a program with `gpusetup verify -- PROGRAM`")),
    }
}
