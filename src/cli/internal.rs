//! Jobs that gpusetup gives to itself. They are not part of its interface.

use std::path::PathBuf;

use clap::Subcommand;

use super::output;
use crate::array_source;
use crate::failure::{Failure, Result, Status};
use crate::gpu::probe::{self, Depth};

#[derive(Debug, Subcommand)]
pub(super) enum Job {
    Probe { depth: Depth },
    Unpack { dir: PathBuf },
}

impl Job {
    pub(super) fn run(self) -> Result<Status> {
        match self {
            Self::Probe { depth } => {
                let line = serde_json::to_string(&probe::answer(depth)).unwrap_or_default();
                // On a line of its own, whatever the driver has printed.
                output::raw(format!("\n{line}\n").as_bytes())?;
            }
            // Unpacking removes all else from the folder, so it must not be just any.
            Self::Unpack { dir } if dir.ends_with(array_source::PLACE) => {
                array_source::unpack(&dir)?;
            }
            Self::Unpack { dir } => {
                return Err(Failure::cannot(format!(
                    "{} is not in gpusetup's cache",
                    dir.display()
                )));
            }
        }
        Ok(Status::FINE)
    }
}
