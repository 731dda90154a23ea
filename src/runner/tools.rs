//! Finds the user's own tools, and checks that they will do.

use std::path::PathBuf;

use gpusetup_profiles::Version;
use gpusetup_toolchain::{Choice, Host, ask};

use crate::sys::failure::{Failure, Result};
use crate::sys::invocation::Invocation;

const OLDEST_RUST: &str = env!("CARGO_PKG_RUST_VERSION");

pub(crate) struct Rust {
    pub cargo: PathBuf,
    /// The target that it builds for by default.
    pub host: String,
}

pub(crate) fn rust(host: &Host) -> Result<Rust> {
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
    Ok(Rust { host: field("host: ").map_or_else(usual, str::to_owned), cargo })
}

/// The pip that fetches the chosen compilers, if any is missing.
pub(crate) fn pip_for(choices: &[Choice], host: &Host) -> Result<Option<Invocation>> {
    if choices.iter().all(|choice| choice.compiler.missing.is_none()) {
        return Ok(None);
    }
    let ways: [(&str, &[&str]); 3] = [("python3", &["-m", "pip"]), ("pip3", &[]), ("pip", &[])];
    let working = ways.into_iter().find_map(|(name, arguments)| {
        let program = host.program(name)?;
        ask(&program, &[arguments, &["--version"]].concat())?;
        Some(Invocation::new(program).args(arguments))
    });
    working.map(Some).ok_or_else(|| {
        Failure::cannot(
            "no installed compiler fits, and there is no pip to fetch NVIDIA's compiler with",
        )
        .hint("install pip (`sudo apt install python3-pip`), or a CUDA toolkit")
    })
}
