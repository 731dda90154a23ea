//! `gpusetup inspect`: what device code is inside, and what the target will do with it.

use std::path::PathBuf;

use gpusetup_toolchain::{Host, Target};

use super::target::TargetArgs;
use super::{inspect_report, output};
use crate::inspect::{self, Destination, FaultId, Gate, Report};
use crate::sys::failure::{Result, Status};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Programs, libraries, objects, cubins, fatbins, PTX, wheels or folders
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    gate: Gate,
    /// Exit 1 if one of the paths holds no kernels at all, as a CPU-only build does
    #[arg(long)]
    require_code: bool,
    /// List every file of a folder, not only its packages
    #[arg(long)]
    files: bool,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub(super) fn run(self, host: &Host, as_json: bool) -> Result<Status> {
        let (here, profiles) = (self.target.here(host)?, &host.profiles);
        let mut targets = self.target.resolve(host, &here, false)?;
        let is_survey = targets.is_empty() && !self.target.names_a_root();
        if is_survey {
            let sms = profiles.socs().iter().map(|soc| soc.sm);
            targets.extend(sms.map(|sm| Target { sm, driver: None, l4t: None }));
            targets.sort_by_key(|target| target.sm);
            targets.dedup();
        }
        let targets = self.target.require(targets)?;
        let destinations = self.target.destinations(&targets, host, &here)?.into_iter();
        let destinations: Vec<Destination> =
            destinations.map(|destination| destination.with_every_jetpack(profiles)).collect();
        let mut report = inspect::inspect(&self.paths, &destinations, &self.gate, profiles);
        if is_survey {
            // The rest depends on the board, and none is named.
            report.faults.retain(|fault| fault.id == FaultId::WrongCpu);
        }
        let passes = if is_survey {
            self.passes_survey(&report, targets.len())
        } else {
            self.gate.passes(&report)
        };
        for fault in &mut report.faults {
            fault.is_error = !passes && self.gate.stops(fault);
        }

        if as_json {
            output::json(inspect_report::json(&report, &targets))?;
        } else if !report.files.is_empty() {
            output::text(&inspect_report::text(&report, &targets, self.files, is_survey))?;
        }
        inspect_report::unreadable(&report).for_each(|line| output::note(&line));
        if !report.unreadable.is_empty() {
            return Ok(Status::COULD_NOT_RUN);
        }
        let empty: Vec<_> =
            report.files.iter().filter(|file| self.require_code && !file.has_kernels()).collect();
        for file in &empty {
            output::note(&output::printable(&format!(
                "error: {} holds no kernels, so it cannot use the GPU",
                file.path.display()
            )));
        }
        Ok(Status::of_check(passes && empty.is_empty()))
    }

    /// With no target it is a listing. A gate that has lost its target still stops what no Jetson runs.
    fn passes_survey(&self, report: &Report, targets: usize) -> bool {
        let runs_on = |target: usize| {
            report.files.iter().all(|file| !self.gate.stops_code(&file.judgements[target]))
        };
        (self.gate.is_strict() && !self.require_code)
            || ((0..targets).any(runs_on)
                && !report.faults.iter().any(|fault| self.gate.stops(fault)))
    }
}
