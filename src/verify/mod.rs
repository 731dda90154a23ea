//! Proves on a GPU that a program needs no JIT.

pub(crate) mod command;
mod proof;
pub(crate) mod python;
pub(crate) mod records;
pub(crate) mod smoke;
mod watch;

pub(crate) use proof::{Method, Proof, Trap};
pub(crate) use watch::{Lacking, Watch};
