//! Gets from a request for a Python library to its plan, and does the steps that are gpusetup's own.

mod current;
mod gather;
mod preflight;
mod tasks;
mod toolkit;

pub(crate) use current::is_current;
pub(crate) use gather::Place;
pub(crate) use preflight::{check_build, check_install};
pub(crate) use tasks::Worker;
