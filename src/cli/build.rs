//! `gpusetup build`: its options, and which build they ask for.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use gpusetup_toolchain::Host;

use super::build_project::{Request, Source};
use super::work::WorkArgs;
use super::{build_array, build_command, build_wheel};
use crate::products::DEFAULT_OUT;
use crate::projects::cargo::Part;
use crate::python::Library;
use crate::sys::failure::{Failure, OnPath, Result, Status};
use crate::sys::files;
use crate::sys::interrupt;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// `array` (the default: the Rust GPU array crate), `cupy`, `pycuda`, `candle`, or the folder of a
    /// Cargo project
    #[arg(value_name = "LIBRARY|PATH", value_hint = clap::ValueHint::DirPath, conflicts_with = "command")]
    what: Option<PathBuf>,
    /// The folder for the products and their manifest [default: gpusetup-out for the array crate, none
    /// for a COMMAND, and a folder in gpusetup-out for the rest]
    #[arg(long, value_name = "DIR")]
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
    part: Part,
}

enum Kind {
    Array,
    Wheel(Library),
    Project(Source),
    Command,
}

impl Args {
    pub(super) fn run(self, host: &Host, as_json: bool) -> Result<Status> {
        let _signals = interrupt::defer();
        let kind = self.kind();
        self.check_options(&kind)?;
        let absolute = |out: &Path| {
            // `new/..` is nowhere until `new` exists, so no check would see what is in it.
            let goes_up = out.components().any(|part| part == Component::ParentDir);
            if goes_up {
                Ok(files::resolved(out))
            } else {
                std::path::absolute(out).on_path("use", out)
            }
        };
        let out = |below: &str| {
            absolute(
                &self
                    .out
                    .clone()
                    .unwrap_or_else(|| Path::new(DEFAULT_OUT).join(below).components().collect()),
            )
        };
        let (work, cross) = (&self.work, self.target.as_deref());
        let Self { ptx, require_code, .. } = self;
        match kind {
            Kind::Array => build_array::run(work, out("")?, ptx, cross, host, as_json),
            Kind::Wheel(library) => {
                build_wheel::run(library, work, &out(library.name())?, ptx, host, as_json)
            }
            Kind::Project(source) => Request {
                out: out(source.library())?,
                source,
                work,
                ptx,
                require_code,
                cross,
                host,
            }
            .run(as_json),
            Kind::Command => {
                let out = self.out.as_deref().map(absolute).transpose()?;
                let (words, out) = (&self.command[..], out.as_deref());
                build_command::run(
                    &build_command::Request { words, work, out, ptx, require_code },
                    host,
                    as_json,
                )
            }
        }
    }

    /// A folder that has the name of a library is written as `./cupy` or `cupy/`.
    fn kind(&self) -> Kind {
        let Some(what) = &self.what else {
            return if self.command.is_empty() { Kind::Array } else { Kind::Command };
        };
        match what.to_str() {
            Some("array") => Kind::Array,
            Some("cupy") => Kind::Wheel(Library::Cupy),
            Some("pycuda") => Kind::Wheel(Library::Pycuda),
            Some("candle") => Kind::Project(Source::Candle),
            _ => Kind::Project(Source::Users(what.clone(), self.part.clone())),
        }
    }

    /// Refuses options that this kind of build would ignore.
    fn check_options(&self, kind: &Kind) -> Result<()> {
        let (cause, way_out) = match kind {
            Kind::Wheel(library) if self.target.is_some() => (
                format!("{library} cannot be built for another machine"),
                "build it on one board, and take it to the others with `gpusetup install --from`",
            ),
            Kind::Command if self.target.is_some() => (
                "--target is for Rust programs that gpusetup builds itself".to_owned(),
                "give the command its own cross compiler",
            ),
            Kind::Array | Kind::Wheel(_) if !self.work.gate.is_strict() => (
                "--allow is for a project or a COMMAND; what gpusetup builds itself must be native"
                    .to_owned(),
                "leave it out",
            ),
            _ if self.work.speaks_of_python() && !matches!(kind, Kind::Wheel(_)) => (
                "--python, --version and --patch are for Python libraries that gpusetup builds"
                    .to_owned(),
                "name the library, as in `gpusetup build cupy`",
            ),
            _ if !self.part.is_whole() && !matches!(kind, Kind::Project(Source::Users(..))) => (
                "--package, --bin, --example and the options for features are for a Cargo project"
                    .to_owned(),
                "name its folder, as in `gpusetup build .`",
            ),
            _ => return Ok(()),
        };
        Err(Failure::cannot(cause).hint(way_out))
    }
}
