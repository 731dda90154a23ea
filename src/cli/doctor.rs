//! The arguments of `gpusetup doctor`.

use std::path::PathBuf;

use super::report::{Show, Style};
use crate::ops::Context;
use crate::ops::doctor::{Options, doctor};
use crate::sys::{Result, Status};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  gpusetup doctor
  gpusetup doctor --python venv/bin/python
  gpusetup doctor --capture board.tar.gz")]
pub(super) struct Args {
    /// The Python whose packages to check [default: python3]
    #[arg(long, value_name = "EXE")]
    python: Option<PathBuf>,
    /// Read a board's root file system, or a capture of one, instead of this machine
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Also pack the files that were read into a .tar.gz for a bug report, without names or serial numbers
    #[arg(long, value_name = "FILE")]
    capture: Option<PathBuf>,
}

impl Args {
    pub(super) fn run(self, cx: &Context, style: Style) -> Result<Status> {
        let Self { python, root, capture } = self;
        doctor(&Options { python, root, capture }, cx)?.show(style)
    }
}
