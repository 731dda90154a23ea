//! gpusetup finds out what a Jetson's GPU needs, builds exactly that, and proves that nothing is
//! compiled at run time.

mod array_source;
mod cli;
mod doctor;
mod failure;
mod files;
mod gpu;
mod image;
mod inspect;
mod install;
mod invocation;
mod products;
mod python;
mod recipe;
mod runner;
mod survey;
mod verify;
mod words;
mod worker;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    cli::Cli::parse().run().into()
}
