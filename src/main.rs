//! gpusetup finds out what a Jetson's GPU needs, builds exactly that, and proves that nothing is
//! compiled at run time.

mod array_source;
mod bake;
mod cli;
mod doctor;
mod image;
mod inspect;
mod install;
mod products;
mod projects;
mod python;
mod recipe;
mod runner;
mod sudo;
mod sys;
mod verify;
mod worker;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    cli::Cli::parse().run().into()
}
