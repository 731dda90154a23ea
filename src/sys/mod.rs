//! What every feature stands on: processes, signals, locks, logs, and files that appear whole.

mod failure;
pub(crate) mod files;
pub(crate) mod gpu;
pub(crate) mod interrupt;
mod invocation;
mod loader;
mod lock;
mod log;
mod pending;
pub(crate) mod pool;
pub(crate) mod process;
pub(crate) mod relay;
pub(crate) mod secrets;
pub(crate) mod swap;
mod tree;
mod watchdog;
pub(crate) mod words;

pub(crate) use failure::{Failure, OnPath, Result, Status};
pub(crate) use gpu::probe::{Answer, Depth};
pub(crate) use invocation::{Invocation, prefixed, quote};
pub(crate) use loader::Loader;
pub(crate) use lock::Lock;
pub(crate) use log::Log;
pub(crate) use pending::Pending;
pub(crate) use pool::Room;
pub(crate) use process::Ending;
pub(crate) use tree::end_orphans;
