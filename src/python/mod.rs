//! Python environments: their interpreters, what is installed in them, and wheels.

mod code;
mod distribution;
mod interpreter;
mod library;
pub(crate) mod limits;
mod requirement;
pub(crate) mod snapshot;
pub(crate) mod wheel;

pub(crate) use code::Code;
pub(crate) use distribution::Distribution;
pub(crate) use interpreter::{Interpreter, PipState};
pub(crate) use library::Library;
pub(crate) use limits::Limit;
pub(crate) use requirement::Requirement;
