//! Times `inspect` beside cuobjdump, and measures its memory on a library, its wheel and a folder.

use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

use super::Usage;
use crate::tools;

const LIBRARY: &str = "nvidia/cublas/lib/libcublasLt.so.12";

pub(super) fn run(sh: &Shell, cuobjdump: &Path) -> Result<()> {
    let wheel =
        tools::download_wheel(sh, "nvidia-cublas-cu12==12.6.4.1", "manylinux_2_27_aarch64")?;
    cmd!(sh, "python3 -m zipfile -e {wheel} .").run()?;
    cmd!(sh, "ln -s {cuobjdump} cuobjdump").run()?;
    let ours = |path: &Path| cmd!(sh, "./gpusetup inspect --arch sm_87 --allow unusable {path}");
    let theirs = cmd!(sh, "./cuobjdump -lelf -lptx {LIBRARY}");
    cmd!(sh, "hyperfine --shell none --warmup 1 --runs 5 --style basic")
        .args([ours(LIBRARY.as_ref()).to_string(), theirs.to_string()])
        .run()?;

    let folder = sh.create_dir("folder")?;
    for copy in 1..=10 {
        sh.copy_file(LIBRARY, folder.join(format!("{copy}.so")))?;
    }
    println!("cuobjdump: {}", Usage::of(sh, theirs, &[0])?);
    for (name, path) in [("library", Path::new(LIBRARY)), ("wheel", &wheel), ("folder", &folder)] {
        println!("inspect, {name}: {}", Usage::of(sh, ours(path), &[0])?);
    }
    Ok(())
}
