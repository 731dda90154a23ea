//! Times `doctor --root` on a capture, and `explain` beside grep on large logs.

use anyhow::Result;
use xshell::{Shell, cmd};

use super::Usage;
use crate::paths;

const LOG_SIZE: usize = 200_000_000;

pub(super) fn run(sh: &Shell) -> Result<()> {
    let checkout = paths::checkout();
    sh.create_dir("root")?;
    cmd!(sh, "tar -xzf {checkout}/tests/data/capture-schema-1.tar.gz -C root").run()?;
    cmd!(sh, "hyperfine --shell none --warmup 3 --style basic './gpusetup doctor --root root'")
        .run()?;

    // Source code is harder than a real log: its words are varied, and many of them are CUDA's.
    let files = cmd!(sh, "git -C {checkout} ls-files crates arch-profiles Cargo.lock").read()?;
    let code: Result<String, _> =
        files.lines().map(|file| sh.read_file(checkout.join(file))).collect();
    let lines = fill(&code?);
    let utf_16 = "\u{feff}".encode_utf16().chain(lines.encode_utf16()).flat_map(u16::to_le_bytes);
    compare(sh, "lines", lines.as_bytes())?;
    compare(sh, "one line", lines.replace('\n', " ").as_bytes())?;
    compare(sh, "UTF-16", &utf_16.take(LOG_SIZE).collect::<Vec<_>>())?;
    compare(
        sh,
        "errors",
        fill(&sh.read_file(checkout.join("tests/data/error-lines.txt"))?).as_bytes(),
    )
}

fn fill(text: &str) -> String {
    text.repeat(LOG_SIZE / text.len() + 1)
}

fn compare(sh: &Shell, name: &str, log: &[u8]) -> Result<()> {
    sh.write_file("log", log)?;
    let grep = cmd!(sh, "grep -ciE 'no kernel image|error: [0-9]+' log");
    println!("explain, {name}: {}", Usage::of(sh, cmd!(sh, "./gpusetup explain log"), &[0, 1])?);
    println!("   grep, {name}: {}", Usage::of(sh, grep, &[0, 1])?);
    Ok(())
}
