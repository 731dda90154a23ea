//! The suites that `cargo test` leaves out, because they are slow or need setting up.

mod aarch64;
mod image;
mod packages;
mod selection;
mod slow;
mod stand_in_base;

use anyhow::Result;
use xshell::{Shell, cmd};

use self::selection::{Filters, Selection};
use crate::tools::conda;
use crate::{bundle, cargo};

#[derive(clap::Subcommand)]
pub(crate) enum Suite {
    /// Installs and builds of stand-in wheels with a real pip, with a failure in every step
    Pip(Filters),
    /// The kernel builds that `cargo test` leaves out; they need g++
    Real(Filters),
    /// The array tests on a simulated Xavier NX and Nano, and `install array` with three Pythons
    Simulated(Filters),
    /// What a run under sudo leaves behind; it needs root
    Sudo,
    /// Build the array crate for one GPU, and check that the program is native for it
    Sm {
        /// Such as 72
        sm: String,
    },
    /// Builds with old toolkits, of CuPy, PyCUDA and others' projects; published wheels
    Slow {
        #[command(flatten)]
        filters: Filters,
        /// How many tests run at once; the printed times of builds need 1
        #[arg(short, long, default_value_t = 2)]
        jobs: u16,
    },
    /// Make the packages and test them; the name aarch64 makes only that CPU's
    Packages {
        #[command(flatten)]
        filters: Filters,
        /// As for `package`; it must name 72
        #[arg(long, value_name = "SM")]
        arch: Option<String>,
    },
    /// The quick tests as aarch64 programs under qemu; it needs root
    Aarch64 {
        /// Names of tests, and other arguments for the test programs
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Build the image on stand-in bases, for amd64 and arm64; it needs root
    Image(Filters),
    /// Run doctor, build, verify and the GPU tests on this machine's own GPU
    Board,
}

impl Suite {
    pub(crate) fn run(self, sh: &Shell) -> Result<()> {
        match self {
            Self::Pip(filters) => plain(sh, "pip", &filters),
            Self::Real(filters) => plain(sh, "real", &filters),
            Self::Simulated(filters) => simulated(sh, &filters),
            Self::Sudo => plain(sh, "logs", &Filters::default()),
            Self::Sm { sm } => one_sm(sh, &sm),
            Self::Slow { filters, jobs } => slow::run(sh, &filters, jobs),
            Self::Packages { filters, arch } => packages::run(sh, &filters, arch),
            Self::Aarch64 { arguments } => aarch64::run(sh, &arguments),
            Self::Image(filters) => image::run(sh, &filters),
            Self::Board => board(sh),
        }
    }
}

/// A suite that sets itself up.
fn plain(sh: &Shell, module: &str, filters: &Filters) -> Result<()> {
    Ok(Selection::new(sh, module, filters, &[])?.command().run()?)
}

fn simulated(sh: &Shell, filters: &Filters) -> Result<()> {
    let tests = Selection::new(sh, "simulated", filters, &[])?;
    if ["simulated::install", "simulated::manual"].iter().any(|it| !tests.within(it).is_empty()) {
        for version in ["3.6", "3.8", "3.12"] {
            conda::python(sh, version)?;
        }
    }
    Ok(tests.command().run()?)
}

fn one_sm(sh: &Shell, sm: &str) -> Result<()> {
    let (gpusetup, out) = (cargo::gpusetup(sh, &[])?, "target/test-sm");
    // Only JetPack 4's own nvcc makes code that its driver loads, and no other machine has that.
    cmd!(sh, "{gpusetup} build --arch {sm} --any-driver --out {out}").run()?;
    // The program is for this machine's CPU and glibc, so only its kernels are judged.
    let inspect = cmd!(sh, "{gpusetup} inspect --arch {sm} --require-code {out}/gpusetup-smoke");
    Ok(inspect.args(["--allow", "wrong-cpu,glibc-too-new"]).env("GPUSETUP_DRIVER", "any").run()?)
}

fn board(sh: &Shell) -> Result<()> {
    let (gpusetup, out) = (cargo::gpusetup(sh, &["--release"])?, "target/test-board");
    cmd!(sh, "{gpusetup} doctor").run()?;
    cmd!(sh, "{gpusetup} build --out {out}").run()?;
    cmd!(sh, "{gpusetup} verify {out}").run()?;
    let sm = cmd!(sh, "{gpusetup} flags --for candle").read()?;
    bundle::make(sh, &bundle::Options { sm, ..Default::default() })?;
    Ok(cmd!(sh, "bash target/gpu-tests/run").run()?)
}
