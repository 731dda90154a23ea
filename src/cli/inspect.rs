//! `gpusetup inspect`: what device code is inside, and what the target will do with it.

use std::path::PathBuf;

use gpusetup_toolchain::{Host, Target};

use super::target::TargetArgs;
use super::{inspect_report, output};
use crate::failure::{Result, Status};
use crate::inspect::{self, Verdict};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Programs, libraries, objects, cubins, fatbins, PTX, wheels or folders
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Exit 0 on these verdicts too
    #[arg(long, value_name = "VERDICT", value_delimiter = ',', ignore_case = true)]
    allow: Vec<Verdict>,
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
        let mut targets = self.target.resolve(host, &self.target.here(host)?, false)?;
        let is_survey = targets.is_empty() && !self.target.names_a_root();
        if is_survey {
            targets.extend(host.profiles.socs().iter().map(|soc| Target {
                sm: soc.sm,
                driver: None,
                l4t: None,
            }));
            targets.sort_by_key(|target| target.sm);
            targets.dedup();
        }
        let targets = self.target.require(targets)?;
        let mut report = inspect::inspect(&self.paths, &targets, &host.profiles);
        if is_survey {
            // The rest depends on the board, and none is named.
            report.warnings.retain(|warning| warning.id == "wrong-cpu");
        }

        if as_json {
            output::json(inspect_report::json(&report, &targets))?;
        } else if !report.files.is_empty() {
            output::text(&inspect_report::text(&report, &targets, self.files, is_survey))?;
        }
        for file in &report.unreadable {
            let line = format!("error: cannot read {}: {}", file.path.display(), file.reason);
            output::note(&output::printable(&line));
        }
        if !report.unreadable.is_empty() {
            return Ok(Status::COULD_NOT_RUN);
        }
        let mut judgements = report.files.iter().flat_map(|file| &file.judgements);
        let fails = judgements
            .any(|judgement| judgement.is_error && !self.allow.contains(&judgement.verdict));
        let is_empty = |file: &&inspect::File| {
            file.judgements.iter().all(|judgement| judgement.verdict == Verdict::NoDeviceCode)
        };
        let empty: Vec<_> =
            report.files.iter().filter(is_empty).filter(|_| self.require_code).collect();
        for file in &empty {
            output::note(&output::printable(&format!(
                "error: {} holds no kernels, so it cannot use the GPU",
                file.path.display()
            )));
        }
        Ok(Status::of_check((is_survey || !fails) && empty.is_empty()))
    }
}
