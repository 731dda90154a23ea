//! The arguments of `gpusetup flags`.

use super::report::{Show, Style};
use super::shared::TargetArgs;
use crate::ops::Context;
use crate::ops::flags::flags;
use crate::projects::spelling::Tool;
use crate::sys::{Result, Status};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  gpusetup flags
  gpusetup flags --for cmake --board orin-nano
  gpusetup flags --for torch --jetpack 5.1.2")]
pub(super) struct Args {
    /// The tool that will take them
    #[arg(long = "for", value_name = "TOOL", default_value = "nvcc", ignore_case = true)]
    tool: Tool,
    /// Add PTX for the newest SM, which later GPUs can compile at run time
    #[arg(long)]
    ptx: bool,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub(super) fn run(self, cx: &Context, style: Style) -> Result<Status> {
        flags(self.tool, self.ptx, &self.target.into(), cx)?.show(style)
    }
}
