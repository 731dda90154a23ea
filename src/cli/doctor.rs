//! `gpusetup doctor`: the facts of a machine.

use std::path::PathBuf;

use gpusetup_machine::Machine;
use gpusetup_toolchain::Host;
use serde_json::json;

use super::{facts, output, target};
use crate::failure::{Result, Status};
use crate::gpu::{self, probe::Depth};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Read a board's root file system, mounted or copied here, instead of this machine
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
}

impl Args {
    pub(super) fn run(self, host: &Host, as_json: bool) -> Result<Status> {
        let named = self.root.as_deref().map(target::open_root).transpose()?;
        let (machine, driver_error) = match &named {
            Some(root) => (Machine::read(root, &host.profiles), None),
            None => gpu::this_machine(host, Depth::Identity)
                .map(|(machine, answer)| (machine, answer.error))?,
        };
        driver_error.inspect(|error| output::note(&format!("note: {error}")));
        for file in named.as_ref().unwrap_or(&host.root).unreadable() {
            output::note(&format!("note: cannot read {}: {}", file.path.display(), file.reason));
        }
        if as_json {
            let mut report = facts::json(&machine);
            report.insert("findings".to_owned(), json!([]));
            output::json(report)?;
        } else {
            output::text(&facts::table(&machine))?;
        }
        Ok(Status::FINE)
    }
}
