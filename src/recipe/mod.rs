//! Recipes: what is known of the machine and the target goes in, and a [`Plan`] comes out.

pub(crate) mod array;
pub(crate) mod fetch;
pub(crate) mod gencode;
pub(crate) mod image;
pub(crate) mod patch;
mod plan;
pub(crate) mod project;
pub(crate) mod python;
pub(crate) mod spelling;
mod task;
mod toolkit;
pub(crate) mod wrapped;

use gpusetup_machine::Memory;
pub(crate) use plan::{Plan, Stage, Step};
pub(crate) use task::Task;
pub(crate) use toolkit::Toolkit;

/// How many jobs of this size to run at once.
pub(crate) fn jobs(memory: Option<Memory>, bytes_per_job: u64) -> usize {
    Memory::jobs(memory, bytes_per_job)
}
