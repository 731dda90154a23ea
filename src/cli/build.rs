//! `gpusetup build`: its options, and which build they ask for.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use gpusetup_toolchain::Host;

use super::work::WorkArgs;
use super::{build_array, build_wheel};
use crate::failure::{Failure, OnPath, Result, Status};
use crate::products::DEFAULT_OUT;
use crate::python::Library;
use crate::runner::interrupt;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// What to build
    #[arg(default_value = "array")]
    library: Buildable,
    /// The folder for the products and their manifest [default: gpusetup-out, or gpusetup-out/LIBRARY
    /// for a wheel]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Add PTX for the newest SM, which later GPUs can compile at run time
    #[arg(long)]
    ptx: bool,
    /// Link the array crate's program for this kind of machine, with any JetPack's glibc
    #[arg(long, value_name = "TRIPLE", value_parser = ["aarch64-unknown-linux-gnu", "x86_64-unknown-linux-gnu"])]
    target: Option<String>,
    #[command(flatten)]
    work: WorkArgs,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Buildable {
    /// gpusetup-array, the Rust GPU array crate
    Array,
    /// A wheel of CuPy, from source
    Cupy,
    /// A wheel of PyCUDA, from source
    Pycuda,
}

impl Args {
    pub(super) fn run(self, host: &Host, as_json: bool) -> Result<Status> {
        let _signals = interrupt::defer();
        let library = match self.library {
            Buildable::Array => None,
            Buildable::Cupy => Some(Library::Cupy),
            Buildable::Pycuda => Some(Library::Pycuda),
        };
        let usual = library
            .map_or(DEFAULT_OUT.into(), |library| Path::new(DEFAULT_OUT).join(library.name()));
        let out = self.out.unwrap_or(usual);
        let out = std::path::absolute(&out).on_path("use", &out)?;
        match library {
            Some(library) if self.target.is_some() => Err(Failure::cannot(format!("{library} cannot be built for another machine"))
                .hint("build it on one board, and take it to the others with `gpusetup install --from`")),
            Some(library) => build_wheel::run(library, &self.work, &out, self.ptx, host, as_json),
            None if self.work.speaks_of_python() => {
                Err(Failure::cannot("--python, --version and --patch are for Python libraries, and the array crate is Rust")
                    .hint("name the library, as in `gpusetup build cupy`"))
            }
            None => build_array::run(&self.work, out, self.ptx, self.target.as_deref(), host, as_json),
        }
    }
}
