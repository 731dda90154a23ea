//! Measures a command with GNU time.

use std::fmt;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use xshell::{Cmd, Shell, cmd};

pub(super) struct Usage {
    pub seconds: f64,
    largest_process_kib: u64,
}

impl Usage {
    /// Runs the program with its arguments and its output discarded. It must end with one of `statuses`.
    pub(super) fn of(sh: &Shell, command: Cmd<'_>, statuses: &[i32]) -> Result<Self> {
        let (shown, command) = (command.to_string(), Command::from(command));
        let timed = cmd!(sh, "/usr/bin/time --quiet --output usage --format '%e %M'")
            .arg(command.get_program())
            .args(command.get_args());
        // grep stops at its first match when it sees that it writes to /dev/null.
        let report = std::fs::File::create(sh.current_dir().join("report"))?;
        let output = Command::from(timed).stdout(report).output().context("GNU time is needed")?;
        ensure!(
            output.status.code().is_some_and(|status| statuses.contains(&status)),
            "`{shown}` has failed:\n{}",
            String::from_utf8_lossy(&output.stderr)
        );
        let figures = sh.read_file("usage")?;
        let (seconds, kib) = figures.trim().split_once(' ').context("time gave no figures")?;
        Ok(Self { seconds: seconds.parse()?, largest_process_kib: kib.parse()? })
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} s, largest process {} KiB", self.seconds, self.largest_process_kib)
    }
}
