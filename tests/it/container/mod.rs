//! Real images, built by buildah on Debian with a real toolkit. `cargo xtask test image` runs these.

mod amd64;
mod arm64;

use std::process::Command;

use crate::support::{GPUSETUP, Ran, nvidia, run};

/// The toolkit's stub stands in for the driver.
const WITH_STUB: &str =
    "ln -s /usr/local/cuda/lib64/stubs/libcuda.so /tmp/libcuda.so.1; export LD_LIBRARY_PATH=/tmp";

/// Each architecture has a cache of its own, so that both can build at once.
fn image(architecture: &str, line: &str) -> Command {
    let mut command = nvidia::command(GPUSETUP);
    command.env("GPUSETUP_CACHE", nvidia::kept(&format!("image-{architecture}")));
    command.args(["image", "--engine", "buildah"]);
    command
        .args([
            "--base",
            &format!("localhost/stand-in:{architecture}"),
            "--platform",
            &format!("linux/{architecture}"),
        ])
        .args(line.split(' '));
    command
}

fn inside(tag: &str, script: &str) -> Ran {
    let outer = r#"container=$(buildah from --pull-never "$0"); trap 'buildah rm "$container"' EXIT; buildah run "$container" bash -ec "$1""#;
    run(Command::new("sh").args(["-ec", outer, tag, &format!("{WITH_STUB}\n{script}")]))
}
