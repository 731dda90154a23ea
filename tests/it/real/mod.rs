//! Real builds with NVIDIA's compilers, read back with NVIDIA's cuobjdump. `cargo test` builds the
//! kernels once, and `cargo xtask test real` makes the other builds.

mod array;
mod bake;
mod build_script;

use std::path::{Path, PathBuf};

use crate::support::nvidia::build;
use crate::support::run;

fn smoke(arguments: &str, out: &Path) -> PathBuf {
    run(&mut build(arguments, out)).exits(0);
    out.join("gpusetup-smoke")
}
