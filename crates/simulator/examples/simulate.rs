//! `cargo xtask simulate`.
#![expect(clippy::print_stderr)]

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, io};

use clap::Parser;
use gpusetup_machine::Environment;
use gpusetup_profiles::{Cuda, Profiles};
use gpusetup_simulator::{Board, Installation};
use gpusetup_toolchain::variable;

const LOADS_FETCHED_CODE: Cuda = Cuda::from_number(11_000);
/// Without it, the array crate's reuse of memory hides an overrun.
const EXACT_MEMORY: &str = "GPUSETUP_EXACT_MEMORY";
const EXAMPLES: &str = "\
Examples:
  cargo xtask simulate xavier-nx -- gpusetup doctor
  cargo xtask simulate xavier-nx -- gpusetup build
  cargo xtask simulate nano --cuda 11.0 -- gpusetup build
  cargo xtask simulate orin-nano    # a shell on the board, for a project of your own";

/// Run a command on a simulated board, with this checkout's gpusetup on its PATH
#[derive(Parser)]
#[command(bin_name = "cargo xtask simulate", after_help = EXAMPLES)]
struct Options {
    /// nano, tx2, xavier-nx, orin-nano or thor
    #[arg(value_parser = Board::named)]
    board: Board,
    /// Give it a driver for this CUDA; the code of a fetched compiler needs 11.0
    #[arg(long, value_name = "VERSION")]
    cuda: Option<Cuda>,
    /// Picks the order of blocks and warps [default: 0]
    #[arg(long)]
    seed: Option<u64>,
    /// The program and its arguments [default: a shell]
    #[arg(trailing_var_arg = true)]
    command: Vec<OsString>,
}

fn main() -> ExitCode {
    match command(Options::parse()) {
        Ok(mut command) => {
            let (error, program) = (command.exec(), command.get_program().display());
            eprintln!(
                "error: cannot run {program}: {error}\nhint: the command starts with a program, as in `-- gpusetup doctor`"
            );
        }
        Err(error) => eprintln!("error: cannot set the board up: {error}"),
    }
    ExitCode::from(2)
}

fn command(Options { mut board, cuda, seed, command: words }: Options) -> io::Result<Command> {
    let (env, own) = (Environment::current(), env::current_exe()?);
    let programs = own.ancestors().nth(2).unwrap_or(&own);
    let home = programs.with_file_name("simulator");
    board.cuda = cuda.unwrap_or(board.cuda);
    check_driver(&board)?;
    if board.cuda < LOADS_FETCHED_CODE && words.iter().any(|word| word == "build") {
        eprintln!(
            "note: this board has no toolkit; to build for it, put `--cuda {LOADS_FETCHED_CODE}` after its name"
        );
    }
    let dir = home.join(format!("{}-cuda-{}", board.sm, board.cuda));
    let variables = Installation::new(board, &dir)?.complete(&home)?;

    let mut command = words.first().map_or_else(shell, Command::new);
    command.args(words.iter().skip(1)).envs(variables);
    for (name, first) in [("PATH", programs), ("LD_LIBRARY_PATH", &dir.join("lib"))] {
        command.env(name, before(first, env.get(name).map(env::split_paths))?);
    }
    command.envs(seed.map(|seed| ("SIMULATOR_SEED", seed.to_string())));
    // A build script does not ask the driver.
    command.envs(cuda.map(|cuda| (variable::DRIVER, cuda.to_string())));
    // That is this checkout's default. Cargo leaves an empty value alone, and a build ignores it.
    if env.text(variable::ARCH).is_none_or(|sms| sms == "none") {
        command.env(variable::ARCH, "");
    }
    if !env.is_set(EXACT_MEMORY) {
        command.env(EXACT_MEMORY, "1");
    }
    Ok(command)
}

fn shell() -> Command {
    eprintln!(
        "gpusetup and the simulated board exist only in this shell, which `exit` leaves.\n\
         Times mean nothing here, and you need no CUDA toolkit."
    );
    let mut bash = Command::new("bash");
    // A .bashrc that starts pyenv or conda would put their Python before the active environment's.
    bash.arg("--norc").env("PS1", r"(simulated) \w\$ ");
    bash
}

fn check_driver(Board { sm, cuda, .. }: &Board) -> io::Result<()> {
    let profiles = Profiles::load(None).map_err(io::Error::other)?;
    match profiles.toolkit(*cuda) {
        Some(toolkit) if toolkit.sms.contains(sm) => Ok(()),
        _ => Err(io::Error::other(format!("no driver for CUDA {cuda} knows {sm}"))),
    }
}

fn before(first: &Path, rest: Option<impl Iterator<Item = PathBuf>>) -> io::Result<OsString> {
    env::join_paths([first.to_owned()].into_iter().chain(rest.into_iter().flatten()))
        .map_err(io::Error::other)
}

#[test]
fn the_shell_keeps_the_search_path_that_a_bashrc_would_change() {
    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join(".bashrc"), "PATH=/pyenv:$PATH").unwrap();
    let shown = shell().args(["-ic", "printf %s \"$PATH\""]).env("HOME", home.path()).output();
    assert_eq!(shown.unwrap().stdout, Environment::current().text("PATH").unwrap().as_bytes());
}
