//! Files with device code, for the tests to hand to gpusetup.

#[path = "../../../crates/scan/tests/fixtures/mod.rs"]
mod fixtures;

use std::path::Path;
use std::process::Command;

pub(crate) use fixtures::*;

use super::{run, write};

/// The C compiler for gpusetup's own CPU, which under qemu is not that of `cc`.
pub(crate) fn own_cc() -> Command {
    Command::new(std::env::var_os("GPUSETUP_TEST_CC").unwrap_or("cc".into()))
}

pub(crate) fn compile(mut cc: Command, output: &Path, source: &str, flags: &[&str]) {
    let dir = tempfile::tempdir().unwrap();
    write(&dir.path().join("main.c"), source);
    write(output, "");
    run(cc.arg(dir.path().join("main.c")).args(flags).arg("-o").arg(output)).exits(0);
}

/// Compiles C `source` to `output`, with `data` in the named section.
pub(crate) fn link(output: &Path, data: &[u8], section: &str, source: &str, flags: &[&str]) {
    let bytes = data.iter().map(u8::to_string).collect::<Vec<_>>().join(",");
    let attributes = format!("__attribute__((section(\"{section}\"), aligned(8), used))");
    let source = format!("{attributes} unsigned char data[] = {{{bytes}}};\n{source}");
    compile(Command::new("cc"), output, &source, flags);
}
