//! Other people's builds: Cargo projects, candle, and the nvcc that any build gets.

pub(crate) mod cargo;
pub(crate) mod wrapper;
