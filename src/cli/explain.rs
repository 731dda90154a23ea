//! `gpusetup explain`: the cause and the fix for an error log.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use gpusetup_toolchain::Host;
use serde_json::json;

use super::target::TargetArgs;
use super::{findings, output};
use crate::doctor::{self, KnownBoard};
use crate::sys::failure::{OnPath, Result, Status};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The log; `-` or nothing reads standard input
    log: Option<PathBuf>,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub(super) fn run(self, host: &Host, as_json: bool) -> Result<Status> {
        let setting =
            KnownBoard::of_targets(&self.target.resolve(host, &self.target.here(host)?, false)?);
        let file = self.log.as_deref().filter(|path| *path != Path::new("-"));
        let log: Box<dyn Read> = match file {
            Some(path) => Box::new(File::open(path).on_path("read", path)?),
            None => Box::new(io::stdin().lock()),
        };
        if file.is_none() && io::stdin().is_terminal() {
            output::note("Paste the error, then press Ctrl-D on an empty line.");
        }
        let findings = doctor::explain(log, &setting, &host.profiles)
            .on_path("read", file.unwrap_or(Path::new("standard input")))?;
        if as_json {
            output::json(json!({ "findings": findings }))?;
        } else if findings.is_empty() {
            output::text(
                "No known failure is in this log. On the machine that failed, `gpusetup doctor` may find the cause.",
            )?;
        } else {
            output::text(&findings::text(&findings, "line"))?;
        }
        Ok(findings::status(&findings))
    }
}
