//! The arguments of `gpusetup explain`.

use std::path::{Path, PathBuf};

use super::report::{Show, Style};
use super::shared::TargetArgs;
use crate::ops::Context;
use crate::ops::explain::explain;
use crate::sys::{Result, Status};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  gpusetup explain build.log
  python3 app.py 2>&1 | gpusetup explain
  gpusetup explain --board orin-nano --jetpack 6.2 pasted.txt")]
pub(super) struct Args {
    /// The log; `-` or nothing reads standard input
    log: Option<PathBuf>,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub(super) fn run(self, cx: &Context, style: Style) -> Result<Status> {
        let file = self.log.as_deref().filter(|path| *path != Path::new("-"));
        explain(file, &self.target.into(), cx)?.show(style)
    }
}
