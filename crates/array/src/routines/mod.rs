//! What is not an expression. Each of these runs at once, and evaluates an expression that it is
//! given first.

mod assignment;
mod convolution;
mod creation;
mod fft;
mod histogram;
mod product;
mod random;
mod scan;
mod selection;

pub use convolution::ConvolveMode;
pub use histogram::Histogram;
pub use random::Rng;
