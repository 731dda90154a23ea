//! Holds an installed CuPy or PyCUDA to the proof.

use std::time::Duration;

use gpusetup_machine::Machine;
use gpusetup_toolchain::Host;
use serde::Serialize;

use super::Trap;
use super::records::Results;
use super::{Method, Proof};
use crate::doctor::{self, Finding, KnownBoard};
use crate::inspect::Verdict;
use crate::python::{Code, Interpreter, Library};
use crate::sys::failure::{Failure, Result};
use crate::sys::files;
use crate::sys::invocation::{Invocation, quote};
use crate::sys::process::{self, Ending};
use crate::verify::caches::{Owner, cupy};

const SCRIPT: &str = include_str!("library_checks.py");

#[derive(Debug, Serialize)]
pub(crate) struct Report {
    pub library: Library,
    pub distribution: String,
    pub version: String,
    #[serde(flatten)]
    pub results: Results,
    /// The kernels that the library compiled itself, starting from an empty cache.
    pub compiled_kernels: usize,
    /// How many of those it left as PTX, for the driver to finish.
    pub ptx_kernels: usize,
    /// The modules that the driver's cache gained, if JIT was on.
    pub driver_modules: usize,
    /// The checks that failed with JIT off, and were run again with it.
    pub needed_jit: Vec<String>,
    /// The causes of a failure, where they are known.
    pub findings: Vec<Finding>,
    pub hints: Vec<String>,
}

pub(crate) struct Check<'a> {
    pub python: &'a Interpreter,
    pub library: Library,
    /// Variables beyond the user's own.
    pub env: &'a [(String, String)],
    pub limit: Duration,
}

impl Check<'_> {
    pub(crate) fn run(&self, proof: &Proof, host: &Host) -> Result<Report> {
        let (library, program) = (self.library, quote(&self.python.program));
        let install = format!("run `gpusetup install {} --python {program}`", library.name());
        let present =
            self.python.installed()?.into_iter().find(|package| library.owns(&package.name));
        let present = present
            .ok_or_else(|| Failure::cannot(format!("{program} has no {library}")).hint(&install))?;
        let code = Code::read(&present.import_dir().join(library.name()))?;
        let mut report = Report {
            library,
            distribution: present.name,
            version: present.version,
            results: Results::default(),
            compiled_kernels: 0,
            ptx_kernels: 0,
            driver_modules: 0,
            needed_jit: Vec::new(),
            findings: Vec::new(),
            hints: Vec::new(),
        };

        // Running it would give a cryptic error, or the very hang that the user came with.
        let misfits = code.misfits(&proof.target(), &host.profiles);
        if let Some((_, why)) = misfits.iter().find(|(verdict, _)| *verdict != Verdict::Unknown) {
            report
                .results
                .problems
                .push(format!("this build of {library} is not for this GPU; {why}"));
            report.hints.push(install);
            return Ok(report);
        }

        // Its own machine code is native, so what fails only with JIT off is PTX that no build removes.
        let mut ending = self.attempt(proof.method, &mut report)?;
        let failed = report.results.checks.iter().filter(|check| !check.passed);
        let failed: Vec<_> = failed.map(|check| check.name.clone()).collect();
        if proof.method == Method::JitOff
            && !failed.is_empty()
            && matches!(ending, Ending::Exited(_))
        {
            ending = self.attempt(Method::WatchedCache, &mut report)?;
            let has_passed = |name: &String| {
                report.results.checks.iter().any(|check| check.passed && check.name == *name)
            };
            report.needed_jit = failed.into_iter().filter(has_passed).collect();
        }

        if !report.results.passed {
            let mut machine = Machine::read(&host.root, &host.profiles);
            if let Some(cuda) = proof.driver {
                machine.learn_from_driver(cuda, Some((proof.gpu.name.clone(), proof.gpu.sm)));
            }
            let setting =
                KnownBoard { python: Some(program), ..KnownBoard::of(&machine, &host.profiles) };
            let log = report.results.other_lines.join("\n");
            report.findings =
                doctor::explain(log.as_bytes(), &setting, &host.profiles).unwrap_or_default();
            if let Ending::TimedOut(_) = ending {
                report.hints.push("if it only needs longer, raise --timeout".to_owned());
            }
        }
        Ok(report)
    }

    /// The library gets an empty cache, so that first calls cost what they will cost a new program.
    fn attempt(&self, method: Method, report: &mut Report) -> Result<Ending> {
        let (trap, dir) = (Trap::new(method)?, files::temporary_dir()?);
        let script = dir.path().join("library_checks.py");
        files::replace(&script, SCRIPT.as_bytes())?;
        let invocation = Invocation::new(&self.python.program)
            .arg(&script)
            .arg(self.library.name())
            .envs(self.env.iter().cloned())
            .envs(trap.env())
            .envs([("CUPY_CACHE_DIR", dir.path()), ("PYCUDA_CACHE_DIR", dir.path())])
            .envs([("CUPY_CACHE_IN_MEMORY", "0"), ("PYTHONDONTWRITEBYTECODE", "1")]);
        let mut results = Results::default();
        let ending =
            process::capture(&invocation, Some(self.limit), |line| results.read_line(line))?;
        results.conclude("Python", ending);

        let kernels = Owner::Cupy.entries(dir.path());
        report.results = results;
        report.compiled_kernels = kernels.len();
        report.ptx_kernels = kernels.iter().filter(|path| cupy::holds_ptx(path)).count();
        report.driver_modules =
            if method == Method::WatchedCache { trap.traces().caught } else { 0 };
        Ok(ending)
    }
}
