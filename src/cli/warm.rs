//! `gpusetup warm`: fill a program's kernel caches, make them native, and see what is left.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use gpusetup_machine::Machine;
use gpusetup_toolchain::Host;
use serde_json::json;

use super::assembling::{self, PtxasArgs};
use super::{build_summary, output, plan, verify, warm_report};
use crate::recipe::{Plan, Stage, Step};
use crate::sys::failure::{Failure, Result, Status};
use crate::sys::interrupt;
use crate::sys::invocation::Invocation;
use crate::verify::Proof;
use crate::verify::caches::{Cache, Owner};
use crate::verify::warm::cupy::PtxEntries;
use crate::verify::warm::input::Input;
use crate::verify::warm::{self, Runner};

const FIRST: &str = "Running it, to fill the caches";
const SECOND: &str = "Running it again, to see what it still compiles";

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// End each run after this many seconds
    #[arg(long, value_name = "SECONDS", value_parser = verify::seconds, default_value = "3600")]
    timeout: Duration,
    #[command(flatten)]
    ptxas: PtxasArgs,
    /// Print the commands instead of running them
    #[arg(long)]
    dry_run: bool,
    /// Run the program a second time, to see what it still compiles
    #[arg(long)]
    twice: bool,
    /// The program, which is run once
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

impl Args {
    pub(super) fn run(self, host: &Host, as_json: bool) -> Result<Status> {
        let program =
            Invocation::of(&self.command).ok_or_else(|| Failure::cannot("no command is given"))?;
        if self.dry_run {
            return plan::print(&self.plan(&program), &[], json!({}), as_json);
        }
        let _signals = interrupt::defer();
        let input = self.twice.then(Input::mark).transpose()?;
        let proof = Proof::establish(verify::TIME_LIMIT)?.by_watched_cache(verify::TIME_LIMIT)?;
        // A wrong --ptxas is refused before the long first run.
        self.ptxas.chooser(host, &Machine::default())?;
        // JSON must be alone on stdout.
        let stdout = if as_json { || io::stderr().into() } else { Stdio::inherit as fn() -> Stdio };
        let runner = Runner {
            program: &program,
            proof: &proof,
            env: &host.env,
            limit: self.timeout,
            stdout,
        };

        output::note(FIRST);
        let mut runs = vec![runner.run()?];
        let mut entries = PtxEntries::default();
        if runs[0].ending.succeeded() {
            let fresh = runs[0].written(Owner::Cupy).unwrap_or_default();
            entries = assemble_cupy_cache(&self.ptxas, fresh, &proof, host)?;
            if let Some(input) = input {
                input.rewind()?;
                output::note(SECOND);
                runs.push(runner.run()?);
            }
        }
        let was_restored = entries.counts.assembled > 0
            && runs.last().is_some_and(|last| last.failure().is_some());
        if was_restored {
            entries.restore()?;
        }
        let report = warm_report::Report::new(&runs, &entries.counts, was_restored, &proof, host);
        if as_json {
            output::json(report.json())?;
        } else {
            output::text(&report.text())?;
        }
        Ok(report.verdict.status)
    }

    fn plan(&self, program: &Invocation) -> Plan {
        let assemble = self.ptxas.pass_to(Invocation::internal("assemble-cupy-cache"));
        let assembling =
            "Assembling the PTX in CuPy's cache, with a fetched ptxas if none here fits";
        let run = program.clone().envs(warm::variables());
        let second = self.twice.then(|| (SECOND, run.clone()));
        let stages = [(FIRST, run.clone()), (assembling, assemble)].into_iter().chain(second);
        Plan {
            stages: stages
                .map(|(title, command)| Stage::new(title, [Step::Run(command)]))
                .collect(),
        }
    }
}

pub(super) fn assemble_cupy_cache(
    ptxas: &PtxasArgs,
    fresh: &[PathBuf],
    proof: &Proof,
    host: &Host,
) -> Result<PtxEntries> {
    let (dir, target) = (Cache::of(Owner::Cupy, &host.env).dir, proof.target());
    let found = dir.map(|dir| PtxEntries::find(&dir, target.sm, fresh, &host.profiles));
    let mut entries = found.unwrap_or_default();
    let versions = entries.versions();
    if versions.is_empty() {
        return Ok(entries);
    }
    let chooser = ptxas.chooser(host, &Machine::read(&host.root, &host.profiles))?;
    let choices = [chooser.choose_to_read(target, &versions).map_err(|mut refusal| {
        // There is no --any-driver here: the code is for this very driver.
        refusal.hints.retain(|hint| !hint.contains("--any-driver"));
        Failure::from(refusal).hint("the caches are filled, but CuPy's still holds PTX")
    })?];
    output::note(&build_summary::choices(&choices, &host.profiles));
    let mut assembler = assembling::prepare(&choices, host)?;
    let with = (&choices[0].compiler, choices[0].target.sm);
    entries.assemble(with, &mut assembler, ptxas.room(host), assembling::progress())?;
    Ok(entries)
}
