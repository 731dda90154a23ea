//! The arguments of `gpusetup verify`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use super::report::{Show, Style};
use super::shared::seconds;
use crate::ops::Context;
use crate::ops::verify::{Subject, verify};
use crate::sys::{Invocation, Result, Status};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  gpusetup verify
  gpusetup verify --python python3
  gpusetup verify -- python3 app.py")]
pub(super) struct Args {
    /// A build's folder [default: that of the last build]
    #[arg(conflicts_with = "command")]
    dir: Option<PathBuf>,
    /// Check this Python's GPU libraries instead, such as CuPy and PyCUDA
    #[arg(long, value_name = "EXE", conflicts_with_all = ["dir", "command"])]
    python: Option<PathBuf>,
    /// End the program after this many seconds [default: 60, or 600 with --python]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// A program to check instead of the smoke kernels
    #[arg(last = true)]
    command: Vec<OsString>,
}

impl Args {
    pub(super) fn run(self, cx: &Context, style: Style) -> Result<Status> {
        let program = Invocation::of(&self.command).map(Subject::Program);
        let subject =
            self.python.map(Subject::Python).or(program).unwrap_or(Subject::Build(self.dir));
        verify(&subject, self.timeout, cx)?.show(style)
    }
}
