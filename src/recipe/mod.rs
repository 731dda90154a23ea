//! Recipes: what is known of the machine and the target goes in, and a [`Plan`] comes out.

pub(crate) mod array;
pub(crate) mod fetch;
pub(crate) mod gencode;
pub(crate) mod image;
mod plan;
pub(crate) mod python;
mod task;

pub(crate) use plan::{Plan, Stage, Step};
pub(crate) use task::Task;
