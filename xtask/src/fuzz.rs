//! Runs `tests/fuzz` under libFuzzer. The corpus and any failing input stay in `target/fuzz`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{cargo, paths};

/// The reader has no unsafe code, so it needs no sanitizer and therefore no nightly compiler.
const RUSTFLAGS: [&str; 8] = [
    "--cfg=fuzzing",
    "-Cdebug-assertions",
    "-Ccodegen-units=1",
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=4",
    "-Cllvm-args=-sanitizer-coverage-inline-8bit-counters",
    "-Cllvm-args=-sanitizer-coverage-pc-table",
    "-Cllvm-args=-sanitizer-coverage-trace-compares",
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// An nvcc, which makes the first inputs
    #[arg(value_parser = paths::program)]
    nvcc: PathBuf,
    /// How long to go on
    #[arg(default_value_t = 600)]
    seconds: u32,
}

pub(crate) fn run(sh: &Shell, options: &Options) -> Result<()> {
    let corpus = sh.create_dir("target/fuzz/corpus")?;
    seed(sh, &options.nvcc, &corpus)?;
    // A named target keeps the flags away from build scripts.
    let host = cmd!(sh, "rustc --print host-tuple").read()?;
    let build = cmd!(sh, "cargo build --release --example scan --target {host}").args([
        "--manifest-path",
        "tests/fuzz/Cargo.toml",
        "--target-dir",
        "target/fuzz",
    ]);
    let fuzzer = cargo::program(build.env("RUSTFLAGS", RUSTFLAGS.join(" ")), "scan")?;
    let seconds = options.seconds.to_string();
    cmd!(sh, "{fuzzer} {corpus} -max_total_time={seconds} -artifact_prefix=target/fuzz/")
        .args(["-timeout=5", "-rss_limit_mb=512", "-max_len=32768"])
        .run()?;
    Ok(())
}

fn seed(sh: &Shell, nvcc: &Path, corpus: &Path) -> Result<()> {
    let _in_corpus = sh.push_dir(corpus);
    sh.write_file("k.cu", "extern \"C\" __global__ void k(int* p) { *p = 1; }\n")?;
    for kind in ["-cubin", "-ptx", "-fatbin", "-dc"] {
        cmd!(sh, "{nvcc} -arch=sm_87 {kind} k.cu").run()?;
    }
    cmd!(sh, "{nvcc} -arch=sm_87 -fatbin -Xfatbin -compress-all k.cu -o packed.fatbin").run()?;
    let link = cmd!(sh, "cc -shared -s -Wl,-z,noseparate-code,-z,norelro k.o -o k.so");
    link.ignore_stderr()
        .run()
        .or_else(|_| cmd!(sh, "cc -shared -s -xc /dev/null -lm -o k.so").run())?;
    cmd!(sh, "ar rc k.a k.o").run()?;
    cmd!(sh, "python3 -m zipfile -c k.whl k.fatbin k.ptx k.so").run()?;
    Ok(())
}
