//! Jobs that gpusetup gives to itself. They are not part of its interface.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Subcommand;
use gpusetup_machine::Environment;
use gpusetup_toolchain::Host;

use super::report::output;
use crate::ops::sudo;
use crate::projects::wrapper::Wrapper;
use crate::sys::gpu::probe;
use crate::sys::{Depth, Failure, OnPath, Result, Status, end_orphans};

#[derive(Debug, Subcommand)]
pub(super) enum Job {
    Probe {
        depth: Depth,
    },
    Manual {
        dir: PathBuf,
    },
    Reap {
        mark: String,
        child: Option<i32>,
    },
    Nvcc {
        wrapper: String,
        #[arg(last = true)]
        arguments: Vec<OsString>,
    },
}

impl Job {
    pub(super) fn run(self, command: fn() -> clap::Command) -> Result<Status> {
        match self {
            Self::Probe { depth } => {
                let line = serde_json::to_string(&probe::answer(depth)).unwrap_or_default();
                // On a line of its own, whatever the driver has printed.
                output::raw(format!("\n{line}\n").as_bytes())?;
            }
            Self::Nvcc { wrapper, arguments } => {
                let wrapper: Wrapper = serde_json::from_str(&wrapper).map_err(|error| {
                    Failure::cannot(format!("this nvcc wrapper is from another gpusetup: {error}"))
                        .hint("start the build afresh with `gpusetup build -- COMMAND`")
                })?;
                return wrapper.run(&arguments, &Environment::current());
            }
            Self::Reap { mark, child } => {
                end_orphans(&mark, child);
                sudo::hand_back_caches(&Host::open(Environment::current())?);
            }
            Self::Manual { dir } => {
                clap_mangen::generate_to(command(), &dir).on_path("write into", &dir)?;
            }
        }
        Ok(Status::FINE)
    }
}
