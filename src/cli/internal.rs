//! Jobs that gpusetup gives to itself. They are not part of its interface.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Subcommand;

use gpusetup_machine::Environment;
use gpusetup_toolchain::{Host, Refusal};

use super::assembling::PtxasArgs;
use super::{output, python_report, verify, warm};
use crate::array_source;
use crate::projects::wrapper::Wrapper;
use crate::sys::failure::{Failure, OnPath, Result, Status};
use crate::sys::gpu::probe::{self, Depth};
use crate::sys::interrupt;
use crate::verify::Proof;
use crate::worker::Worker;

#[derive(Debug, Subcommand)]
pub(super) enum Job {
    Probe {
        depth: Depth,
    },
    Unpack {
        dir: PathBuf,
    },
    Task {
        task: String,
    },
    Manual {
        dir: PathBuf,
    },
    AssembleCupyCache(PtxasArgs),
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
    pub(super) fn may_fill_caches(&self) -> bool {
        matches!(
            self,
            Self::Task { .. }
                | Self::AssembleCupyCache(_)
                | Self::Reap { .. }
                | Self::Unpack { .. }
        )
    }

    pub(super) fn run(
        self,
        host: impl FnOnce() -> Result<Host, Refusal>,
        command: fn() -> clap::Command,
    ) -> Result<Status> {
        match self {
            Self::Probe { depth } => {
                let line = serde_json::to_string(&probe::answer(depth)).unwrap_or_default();
                // On a line of its own, whatever the driver has printed.
                output::raw(format!("\n{line}\n").as_bytes())?;
            }
            Self::Task { task } => {
                let task = serde_json::from_str(&task).map_err(|error| {
                    Failure::cannot(format!("this step is not from this gpusetup's plan: {error}"))
                        .hint("print the plan again")
                })?;
                let (host, _signals) = (host()?, interrupt::defer());
                let mut worker = Worker::new(&host);
                let outcome = worker.perform(&task);
                if let Some((report, proof)) = &worker.verification {
                    output::text(&python_report::text(report, proof))?;
                }
                outcome?;
            }
            Self::AssembleCupyCache(ptxas) => {
                let (host, _signals) = (host()?, interrupt::defer());
                warm::assemble_cupy_cache(
                    &ptxas,
                    &[],
                    &Proof::establish(verify::TIME_LIMIT)?,
                    &host,
                )?;
            }
            Self::Nvcc { wrapper, arguments } => {
                let wrapper: Wrapper = serde_json::from_str(&wrapper).map_err(|error| {
                    Failure::cannot(format!("this nvcc wrapper is from another gpusetup: {error}"))
                        .hint("start the build afresh with `gpusetup build -- COMMAND`")
                })?;
                return wrapper.run(&arguments, &Environment::current());
            }
            Self::Reap { mark, child } => crate::sys::end_orphans(&mark, child),
            Self::Manual { dir } => {
                clap_mangen::generate_to(command(), &dir).on_path("write into", &dir)?;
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
