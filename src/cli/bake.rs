//! The arguments of `gpusetup bake`.

use std::path::PathBuf;

use super::report::Style;
use super::shared::{RunArgs, TargetArgs};
use crate::ops::bake::{Options, bake};
use crate::ops::{Context, TargetOptions};
use crate::sys::{Result, Status};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  gpusetup bake libslow.so -o baked/
  gpusetup bake slow.whl -o baked/ --board xavier-nx --jetpack 5.1.2")]
pub(super) struct Args {
    /// A shared library, program, fatbin or wheel; it is not changed
    path: PathBuf,
    /// The file for the baked copy, or a folder for it, which keeps a wheel's name as pip needs it
    #[arg(short, long, value_name = "OUT")]
    out: PathBuf,
    /// Use this ptxas and no other
    #[arg(long, value_name = "PATH")]
    ptxas: Option<PathBuf>,
    /// Go on even if the target's driver could not load the result
    #[arg(long)]
    any_driver: bool,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub(super) fn run(self, cx: &Context, style: Style) -> Result<Status> {
        let Self { path, out, ptxas, any_driver, run, target } = self;
        let target = TargetOptions { any_driver, ..target.into() };
        bake(&Options { path, out, ptxas, run: run.into(), target }, cx)?.show(style)
    }
}
