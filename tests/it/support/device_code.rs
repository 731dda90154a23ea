//! Files with device code, for the tests to hand to gpusetup.

#[path = "../../../crates/scan/tests/fixtures/mod.rs"]
mod fixtures;

use std::path::Path;
use std::process::Command;

pub(crate) use fixtures::*;

use super::{run, write};

/// Compiles C `source` to `output`, with `data` in the named section.
pub(crate) fn link(output: &Path, data: &[u8], section: &str, source: &str, flags: &[&str]) {
    let dir = tempfile::tempdir().unwrap();
    let bytes = data.iter().map(u8::to_string).collect::<Vec<_>>().join(",");
    let attributes = format!("__attribute__((section(\"{section}\"), aligned(8), used))");
    write(
        &dir.path().join("main.c"),
        format!("{attributes} unsigned char data[] = {{{bytes}}};\n{source}"),
    );
    write(output, "");
    run(Command::new("cc").arg(dir.path().join("main.c")).args(flags).arg("-o").arg(output))
        .exits(0);
}
