//! The arguments of `gpusetup warm`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use super::report::Style;
use super::shared::{RunArgs, seconds};
use crate::ops::Context;
use crate::ops::warm::{Options, warm};
use crate::sys::{Failure, Invocation, Result, Status};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  gpusetup warm -- python3 app.py
  gpusetup warm --twice -- ./detector sample.mp4")]
pub(super) struct Args {
    /// End each run after this many seconds
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "3600")]
    timeout: Duration,
    /// Use this ptxas and no other
    #[arg(long, value_name = "PATH")]
    ptxas: Option<PathBuf>,
    #[command(flatten)]
    run: RunArgs,
    /// Run the program a second time, to see what it still compiles
    #[arg(long)]
    twice: bool,
    /// The program, which is run once
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

impl Args {
    pub(super) fn run(self, cx: &Context, style: Style) -> Result<Status> {
        let Self { timeout, ptxas, run, twice, command } = self;
        let program =
            Invocation::of(&command).ok_or_else(|| Failure::cannot("no command is given"))?;
        warm(&Options { program, timeout, twice, ptxas, run: run.into() }, cx)?.show(style)
    }
}
