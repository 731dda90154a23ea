//! The arguments of `gpusetup build`.

use std::ffi::OsString;
use std::path::PathBuf;

use super::report::Style;
use super::shared::WorkArgs;
use crate::ops::Context;
use crate::ops::build::{Options, build};
use crate::projects::cargo::Part;
use crate::sys::{Result, Status};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  gpusetup build
  gpusetup build cupy -o cupy-nano
  gpusetup build . --features cuda --board orin-nano
  gpusetup build -- make")]
pub(super) struct Args {
    /// `array` (the default: the Rust GPU array crate), a Python library such as `cupy` or `pycuda`,
    /// `candle`, or the folder of a Cargo project
    #[arg(value_name = "LIBRARY|PATH", value_hint = clap::ValueHint::DirPath, conflicts_with = "command")]
    what: Option<PathBuf>,
    /// The folder for the products and their manifest [default: gpusetup-out for the array crate, none
    /// for a COMMAND, and a folder in gpusetup-out for the rest]
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Add PTX for the newest SM, which later GPUs can compile at run time
    #[arg(long)]
    ptx: bool,
    /// Exit 1 if a project or COMMAND makes no kernels at all, as a CPU-only build does
    #[arg(long)]
    require_code: bool,
    /// Link a Rust program for this kind of machine, with any JetPack's glibc
    #[arg(long, value_name = "TRIPLE", value_parser = ["aarch64-unknown-linux-gnu", "x86_64-unknown-linux-gnu"])]
    target: Option<String>,
    /// Any other build, such as `make` or `pip install .`; nvcc's architecture flags are replaced
    #[arg(last = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    work: WorkArgs,
    #[command(flatten)]
    part: PartArgs,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "For a Cargo project")]
struct PartArgs {
    /// The package of a workspace to build
    #[arg(short, long, value_name = "NAME")]
    package: Option<String>,
    /// Build only this program
    #[arg(long, value_name = "NAME")]
    bin: Option<String>,
    /// Build this example instead
    #[arg(long, value_name = "NAME")]
    example: Option<String>,
    /// Features to turn on, such as `cuda`
    #[arg(short = 'F', long, value_name = "LIST")]
    features: Vec<String>,
    /// Leave the default features off
    #[arg(long)]
    no_default_features: bool,
}

impl Args {
    pub(super) fn run(self, cx: &Context, style: Style) -> Result<Status> {
        let Self { what, out, ptx, require_code, target, command, work, part } = self;
        let PartArgs { package, bin, example, features, no_default_features } = part;
        let part = Part { package, bin, example, features, no_default_features };
        let options = Options {
            what,
            command,
            out,
            ptx,
            require_code,
            triple: target,
            part,
            work: work.into(),
        };
        build(&options, cx)?.show(style)
    }
}
