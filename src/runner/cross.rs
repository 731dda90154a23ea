//! Checks the tools that link a program for another machine.

use std::path::Path;

use gpusetup_machine::Machine;
use gpusetup_toolchain::{Host, ask};

use super::tools::Rust;
use crate::sys::failure::{Failure, Result};

/// The oldest that Rust supports, and older than any JetPack's.
pub(crate) const OLDEST_GLIBC: (u16, u16) = (2, 17);

/// `--target`, if it calls for a cross build and the tools for that are there.
pub(crate) fn checked<'a>(
    target: Option<&'a str>,
    rust: &Rust,
    machine: &Machine,
    host: &Host,
) -> Result<Option<&'a str>> {
    // A board's own linker is right for that board.
    let target = target.filter(|target| *target != rust.host || !machine.is_jetson());
    target.map(|target| check(host, rust, target).map(|()| target)).transpose()
}

/// Fails with the command for each tool that is missing. The linker is Zig's, because it alone links
/// against an old glibc with no copy of it at hand.
fn check(host: &Host, rust: &Rust, target: &str) -> Result<()> {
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
