//! Proves on a GPU that a program needs no JIT.

mod blame;
pub(crate) mod caches;
pub(crate) mod command;
mod proof;
pub(crate) mod python;
pub(crate) mod records;
pub(crate) mod smoke;
mod trap;
pub(crate) mod warm;
mod watch;

use std::io;
use std::process::Stdio;

pub(crate) use blame::{Lacking, blame};
pub(crate) use proof::Proof;
pub(crate) use trap::{Method, Traces, Trap};
pub(crate) use watch::Watch;

/// Where a program's output goes. JSON must be alone on stdout.
fn stdout_for(keep_stdout_free: bool) -> Stdio {
    if keep_stdout_free { io::stderr().into() } else { Stdio::inherit() }
}
