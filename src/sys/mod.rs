//! What every feature stands on: processes, signals, locks, logs, and files that appear whole.

pub(crate) mod failure;
pub(crate) mod files;
pub(crate) mod gpu;
pub(crate) mod interrupt;
pub(crate) mod invocation;
mod loader;
mod lock;
mod log;
pub(crate) mod pending;
pub(crate) mod pool;
pub(crate) mod process;
pub(crate) mod relay;
pub(crate) mod secrets;
pub(crate) mod swap;
mod tree;
mod watchdog;
pub(crate) mod words;

pub(crate) use loader::Loader;
pub(crate) use lock::Lock;
pub(crate) use log::Log;
pub(crate) use tree::end_orphans;
