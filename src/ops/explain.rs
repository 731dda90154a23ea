//! `gpusetup explain`: the cause and the fix for an error log.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use super::{Context, TargetOptions};
use crate::doctor::{self, Finding, KnownBoard};
use crate::sys::{OnPath, Result};

/// With no `file`, the log is standard input.
pub(crate) fn explain(
    file: Option<&Path>,
    target: &TargetOptions,
    cx: &Context,
) -> Result<Vec<Finding>> {
    let board = KnownBoard::of_targets(&target.aim(cx.host)?.targets);
    let log: Box<dyn Read> = match file {
        Some(path) => Box::new(File::open(path).on_path("read", path)?),
        None => Box::new(io::stdin().lock()),
    };
    if file.is_none() && io::stdin().is_terminal() {
        cx.note("Paste the error, then press Ctrl-D on an empty line.");
    }
    doctor::explain(log, &board, &cx.host.profiles)
        .on_path("read", file.unwrap_or(Path::new("standard input")))
}
