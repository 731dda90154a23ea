//! Makes a Cargo project from the examples in the manual, so that tests build what readers copy.

use std::path::Path;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

const MANIFEST: &str = "[package]\nname = \"scale\"\nedition = \"2024\"\n[workspace]\n";
/// Each file, with the page that holds it and the first line of its block there.
const FILES: [(&str, &str, &str); 3] = [
    ("build.rs", "docs/build.md", "// build.rs"),
    ("kernels/scale.cu", "docs/array.md", "// kernels/scale.cu"),
    ("src/main.rs", "docs/array.md", "use gpusetup_array::{Array, DType, Grid, Kernel, Result};"),
];

pub(crate) fn make(sh: &Shell, build: &Path, dir: &Path) -> Result<()> {
    sh.write_file(dir.join("Cargo.toml"), MANIFEST)?;
    for (file, page, first_line) in FILES {
        let text = sh.read_file(page)?;
        let block = text.split("```").find_map(|block| {
            let (_language, code) = block.split_once('\n')?;
            (code.lines().next() == Some(first_line)).then_some(code)
        });
        let code = block.with_context(|| format!("no block in {page} starts with {first_line}"))?;
        sh.write_file(dir.join(file), code)?;
    }
    let _in_project = sh.push_dir(dir);
    let array = build.join("crate");
    cmd!(sh, "cargo add --quiet gpusetup-array --path {array}").run()?;
    cmd!(sh, "cargo add --quiet --build gpusetup-build --path {array}/support/gpusetup-build")
        .run()?;
    Ok(())
}
