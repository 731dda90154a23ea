//! Proves on a GPU that a program needs no JIT.

pub(crate) mod command;
mod library_caches;
mod proof;
pub(crate) mod python;
pub(crate) mod records;
pub(crate) mod smoke;

pub(crate) use proof::{Method, Proof};
