//! `gpusetup verify`: run a build, or any program, on the GPU with JIT off.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use gpusetup_toolchain::Host;

use super::{output, verify_report};
use crate::failure::{Failure, OnPath, Result, Status};
use crate::invocation::Invocation;
use crate::products::{self, Manifest};
use crate::runner::{Lock, interrupt};
use crate::verify::{Proof, command, smoke};

pub(super) const TIME_LIMIT: Duration = Duration::from_secs(60);

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A build's folder [default: that of the last build]
    #[arg(conflicts_with = "command")]
    dir: Option<PathBuf>,
    /// End the program after this many seconds [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// A program to check instead of the smoke kernels
    #[arg(last = true)]
    command: Vec<OsString>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let number = text.strip_suffix('s').unwrap_or(text).parse().ok();
    (number.and_then(|number| Duration::try_from_secs_f64(number).ok()))
        .filter(|limit| !limit.is_zero())
        .ok_or("write a number of seconds above zero, such as 120")
}

impl Args {
    pub(super) fn run(self, host: &Host, as_json: bool) -> Result<Status> {
        let _signals = interrupt::defer();
        let limit = self.timeout.unwrap_or(TIME_LIMIT);
        let proof = Proof::establish(limit)?;
        let Some((program, arguments)) = self.command.split_first() else {
            return self.verify_build(host, &proof, limit, as_json);
        };
        // JSON must be alone on stdout.
        let stdout = if as_json { io::stderr().into() } else { Stdio::inherit() };
        let program = Invocation::new(program).args(arguments);
        let report = command::run(&program, &proof, &host.env, limit, stdout, || {
            output::note(
                "Running it once more with JIT allowed, since this driver keeps no log of what it refuses",
            );
        })?;
        if as_json {
            output::json(verify_report::command_json(&report, &proof))?;
        } else {
            output::text(&verify_report::command_text(&report, &proof))?;
        }
        Ok(report.status())
    }

    fn verify_build(
        &self,
        host: &Host,
        proof: &Proof,
        limit: Duration,
        as_json: bool,
    ) -> Result<Status> {
        let last = || products::last(&host.cache().ok()?);
        let dir = self.dir.clone().or_else(last).unwrap_or_else(|| products::DEFAULT_OUT.into());
        let dir = std::path::absolute(&dir).on_path("use", &dir)?;
        read_manifest(&dir)?;
        let _lock = Lock::acquire(&dir, || {
            output::note("Waiting for another gpusetup to finish with that folder");
        })?;
        let report = smoke::run(&dir, &mut read_manifest(&dir)?, proof, &host.profiles, limit)?;
        if as_json {
            output::json(verify_report::smoke_json(&report, proof))?;
        } else {
            output::text(&format!(
                "Verifying {}\n\n{}",
                dir.display(),
                verify_report::smoke_text(&report, proof)
            ))?;
        }
        Ok(Status::of_check(report.passed))
    }
}

fn read_manifest(dir: &Path) -> Result<Manifest> {
    Manifest::read(dir)?.ok_or_else(|| {
        Failure::cannot(format!(
            "there is no build in {}: it has no {}",
            dir.display(),
            Manifest::NAME
        ))
        .hint("run `gpusetup build` first, or check a program with `gpusetup verify -- PROGRAM`")
    })
}
