//! Finds the user's Rust, and checks that it can build for the machine that is asked for.

use std::path::{Path, PathBuf};

use gpusetup_machine::Machine;
use gpusetup_profiles::Version;
use gpusetup_toolchain::{Host, ask};

use crate::sys::{Failure, Result};

const OLDEST_RUST: &str = env!("CARGO_PKG_RUST_VERSION");
/// The oldest that Rust supports, and older than any JetPack's.
const OLDEST_GLIBC: (u16, u16) = (2, 17);

#[derive(Clone, Debug)]
pub(crate) struct Rust {
    pub cargo: PathBuf,
    /// Such as `aarch64-unknown-linux-gnu`.
    pub target: String,
    /// For a cross build, the C library that it is linked against.
    pub glibc: Option<Version>,
}

impl Rust {
    /// `named` is `--target`.
    pub(crate) fn find(named: Option<&str>, machine: &Machine, host: &Host) -> Result<Self> {
        let (cargo, own) = cargo_and_its_target(host)?;
        // A board's own linker is right for that board.
        let Some(target) = named.filter(|target| *target != own || !machine.is_jetson()) else {
            return Ok(Self { cargo, target: own, glibc: None });
        };
        check_cross_tools(host, &cargo, target)?;
        Ok(Self { cargo, target: target.to_owned(), glibc: Some(OLDEST_GLIBC.into()) })
    }

    /// cargo's subcommand for a build, and the target as that takes it.
    pub(crate) fn build(&self) -> (&'static str, String) {
        match &self.glibc {
            Some(glibc) => ("zigbuild", format!("{}.{glibc}", self.target)),
            None => ("build", self.target.clone()),
        }
    }
}

fn cargo_and_its_target(host: &Host) -> Result<(PathBuf, String)> {
    let get_rust =
        "install Rust from https://rustup.rs, or run `rustup update`; Ubuntu's own is too old";
    // rustup's folder is not on PATH until the next login, and never under sudo.
    let home = host.env.path("CARGO_HOME").or_else(|| Some(host.env.path("HOME")?.join(".cargo")));
    let cargo = (host.program("cargo").or_else(|| host.program(home?.join("bin/cargo"))))
        .ok_or_else(|| {
            Failure::cannot(format!(
                "building needs cargo, from Rust {OLDEST_RUST} or newer, and there is none"
            ))
            .hint(get_rust)
        })?;
    let banner = ask(&cargo, &["-vV"]).unwrap_or_default();
    let field = |name| banner.lines().find_map(|line| line.strip_prefix(name));
    let Some(version) = field("cargo ").and_then(Version::leading) else {
        return Err(
            Failure::cannot(format!("`{} -vV` gives no version", cargo.display())).hint(get_rust)
        );
    };
    if Some(&version) < Version::leading(OLDEST_RUST).as_ref() {
        let message = format!(
            "building needs Rust {OLDEST_RUST} or newer, and {} is {version}",
            cargo.display()
        );
        return Err(Failure::cannot(message).hint(get_rust));
    }
    let usual = || format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
    Ok((cargo, field("host: ").map_or_else(usual, str::to_owned)))
}

/// Fails with the command for each tool that is missing. The linker is Zig's, because it alone links
/// against an old glibc with no copy of it at hand.
fn check_cross_tools(host: &Host, cargo: &Path, target: &str) -> Result<()> {
    let rustc = host.env.path("RUSTC").and_then(|name| host.program(name));
    let rustc =
        rustc.or_else(|| host.program("rustc")).unwrap_or_else(|| cargo.with_file_name("rustc"));
    let library = ask(&rustc, &["--print", "target-libdir", "--target", target]);
    let has_library = library.is_some_and(|dir| Path::new(dir.trim_end_matches('\n')).is_dir());
    let has_linker = ask(cargo, &["zigbuild", "--help"]).is_some()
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
