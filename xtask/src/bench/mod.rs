//! The benchmarks that need no GPU. Each runs in an empty folder that holds a link to gpusetup.

mod bake;
mod doctor;
mod inspect;
mod usage;

use std::path::PathBuf;
use std::thread;

use anyhow::Result;
use xshell::{Shell, cmd};

use self::usage::Usage;
use crate::{cargo, paths};

#[derive(clap::Subcommand)]
pub(crate) enum Benchmark {
    /// A clean build with the compiler's download, and an unchanged rebuild
    Build {
        /// The GPU to build for
        #[arg(default_value = "sm_72")]
        sm: String,
    },
    /// `inspect` beside cuobjdump on libcublasLt; it needs hyperfine and 6 GB of disk
    Inspect {
        /// The cuobjdump to compare with
        #[arg(value_parser = paths::program)]
        cuobjdump: PathBuf,
    },
    /// `bake` beside ptxas alone, on the wheel of CuPy 9.6.0
    Bake(bake::Options),
    /// `doctor` on a capture, and `explain` beside grep on logs of 200 MB; it needs hyperfine
    Doctor,
}

impl Benchmark {
    pub(crate) fn run(self, sh: &Shell) -> Result<()> {
        let gpusetup = cargo::gpusetup(sh, &["--release"])?;
        let scratch = sh.create_temp_dir()?;
        let _in_scratch = sh.push_dir(scratch.path());
        cmd!(sh, "ln -s {gpusetup} gpusetup").quiet().run()?;
        sh.set_var("GPUSETUP_CACHE", scratch.path().join("cache"));
        match self {
            Self::Build { sm } => build(sh, &sm),
            Self::Inspect { cuobjdump } => inspect::run(sh, &cuobjdump),
            Self::Bake(options) => bake::run(sh, &options),
            Self::Doctor => doctor::run(sh),
        }
    }
}

fn build(sh: &Shell, sm: &str) -> Result<()> {
    for run in ["clean", "unchanged"] {
        println!(
            "{run}: {}",
            Usage::of(sh, cmd!(sh, "./gpusetup build --arch {sm} --out out"), &[0])?
        );
    }
    println!("on {} cores", thread::available_parallelism()?);
    Ok(())
}
