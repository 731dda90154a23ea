//! Evaluates graphs of operations with the precompiled interpreters.
//!
//! A `graph` is cut and lowered to statements (`evaluate`, `lower`, `emit`). Each part is a `job`,
//! which is cut to the limits of a launch, shared among threads (`walk`, `indexing`), and then
//! spelled as `bytecode` (`encode`), unless `gpusetup warm` has left a `tailored` kernel for it. A job that
//! only copies or reduces an array goes to the kernels of a `transposition` or a `summary`.

mod assign;
mod backlog;
mod bytecode;
mod emit;
mod encode;
mod evaluate;
mod graph;
mod indexing;
mod job;
mod layer;
mod lower;
mod sharing;
mod snapshot;
mod storage;
mod summary;
mod tailored;
mod transposition;
mod walk;

pub(crate) use assign::assign;
pub(crate) use bytecode::{Class, Operation};
pub(crate) use evaluate::{dense, evaluate};
pub(crate) use graph::{Node, Recipe, Reduction, Statistic};
pub(crate) use job::LAUNCH_LIMIT;
pub(crate) use snapshot::Snapshot;
pub(crate) use storage::Storage;
pub(crate) use summary::lies_ready;
