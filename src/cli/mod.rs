//! The commands: arguments in, text or JSON out. No other code prints.

mod assembling;
mod bake;
mod bake_report;
mod build;
mod build_array;
mod build_command;
mod build_project;
mod build_review;
mod build_summary;
mod build_wheel;
mod doctor;
mod explain;
mod facts;
mod findings;
mod flags;
mod image;
mod inspect;
mod inspect_report;
mod install;
mod install_summary;
mod internal;
mod output;
mod plan;
mod progress;
mod project_summary;
mod python_report;
mod target;
mod verify;
mod verify_report;
mod warm;
mod warm_report;
mod work;

use clap::{CommandFactory, Parser, Subcommand};
use gpusetup_machine::Environment;
use gpusetup_toolchain::Host;

use crate::sudo;
use crate::sys::failure::{Result, Status};
use crate::sys::interrupt;

/// Builds GPU libraries for the exact GPU of a Jetson, and proves that nothing is compiled at run
/// time.
#[derive(Debug, Parser)]
#[command(
    version,
    after_help = "On a Jetson, start with `gpusetup doctor`, then `gpusetup install cupy` for Python or `gpusetup build` for Rust."
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object instead of text
    #[arg(long, global = true, display_order = 900)]
    json: bool,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Show the board, its JetPack, CUDA and GPU, and what is wrong with them
    Doctor(doctor::Args),
    /// Name the cause and the fix for an error log
    Explain(explain::Args),
    /// Print the target GPU in a build tool's spelling
    Flags(flags::Args),
    /// Build the GPU array crate, CuPy, PyCUDA, a Cargo project or anything else, with native code for the target
    Build(build::Args),
    /// Install CuPy or PyCUDA, from the right wheel or from source, and check it on the GPU
    Install(install::Args),
    /// Say whether files will run natively, be JIT-compiled or fail on the target
    Inspect(inspect::Args),
    /// Run a build's smoke kernels, CuPy and PyCUDA, or any program, on the GPU with JIT off
    Verify(verify::Args),
    /// Add native code to a library, program or wheel that has only PTX for the target
    Bake(bake::Args),
    /// Run a program to fill its kernel caches with native code, and see what it still compiles
    Warm(warm::Args),
    /// Build a container image like l4t-ml, with native code for the target
    Image(image::Args),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    #[command(subcommand, hide = true)]
    Internal(internal::Job),
}

impl Command {
    fn may_fill_caches(&self) -> bool {
        match self {
            Self::Explain(_) | Self::Flags(_) | Self::Inspect(_) | Self::Completions { .. } => {
                false
            }
            Self::Internal(job) => job.may_fill_caches(),
            _ => true,
        }
    }
}

impl Cli {
    pub(crate) fn run(self) -> Status {
        let (json, may_fill_caches) = (self.json, self.command.may_fill_caches());
        let outcome = self.dispatch();
        if may_fill_caches && let Ok(host) = Host::open(Environment::current()) {
            sudo::hand_back_caches(&host);
        }
        outcome.unwrap_or_else(|failure| {
            // Ctrl-C ends the children too, and their failure would only mislead.
            let failure = interrupt::check().err().unwrap_or(failure);
            output::failure(&failure, json);
            failure.status
        })
    }

    fn dispatch(self) -> Result<Status> {
        let host = || Host::open(Environment::current());
        match self.command {
            Command::Doctor(args) => args.run(&host()?, self.json),
            Command::Explain(args) => args.run(&host()?, self.json),
            Command::Flags(args) => args.run(&host()?, self.json),
            Command::Build(args) => args.run(&host()?, self.json),
            Command::Install(args) => args.run(&host()?, self.json),
            Command::Image(args) => args.run(&host()?, self.json),
            Command::Inspect(args) => args.run(&host()?, self.json),
            Command::Verify(args) => args.run(&host()?, self.json),
            Command::Bake(args) => args.run(&host()?, self.json),
            Command::Warm(args) => args.run(&host()?, self.json),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "gpusetup", &mut script);
                output::raw(&script).map(|()| Status::FINE)
            }
            Command::Internal(job) => job.run(host, Self::command),
        }
    }
}
