//! Checks the tools that link a program for another machine.

use std::path::Path;

use gpusetup_toolchain::{Host, ask};

use super::tools::Rust;
use crate::failure::{Failure, Result};

/// Fails with the command for each tool that is missing. The linker is Zig's, because it alone links
/// against an old glibc with no copy of it at hand.
pub(crate) fn check(host: &Host, rust: &Rust, target: &str) -> Result<()> {
    let rustc = host.env.path("RUSTC").and_then(|name| host.program(name));
    let rustc = rustc
        .or_else(|| host.program("rustc"))
        .unwrap_or_else(|| rust.cargo.with_file_name("rustc"));
    let library = ask(&rustc, &["--print", "target-libdir", "--target", target]);
    let has_library = library.is_some_and(|dir| Path::new(dir.trim_end_matches('\n')).is_dir());
    let has_linker = ask(&rust.cargo, &["zigbuild", "--help"]).is_some()
        && (host.program("zig").is_some()
            || host
                .program("python3")
                .is_some_and(|python| ask(&python, &["-m", "ziglang", "version"]).is_some()));

    let missing = [
        (!has_library).then(|| ("Rust's standard library for it", format!("run `rustup target add {target}`"))),
        (!has_linker).then(|| {
            ("a linker for it", "run `pip install cargo-zigbuild`, in an active virtual environment if pip asks for one".to_owned())
        }),
    ];
    let (needs, hints): (Vec<_>, Vec<_>) = missing.into_iter().flatten().unzip();
    if needs.is_empty() {
        return Ok(());
    }
    Err(Failure {
        hints,
        ..Failure::cannot(format!("building for {target} needs {}", needs.join(", and ")))
    })
}
