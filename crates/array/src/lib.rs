//! GPU arrays with NumPy's meaning, for Jetson and other NVIDIA GPUs. Every kernel is compiled when
//! this crate is built, so the first result takes no longer than starting the GPU.
//!
//! ```no_run
//! use gpusetup_array::{Array, Complex, DType, Rng};
//!
//! let noise = Rng::new(42).uniform([100], DType::F32)?;
//! let signal: Vec<Complex<f32>> = noise.astype(DType::Complex64).to_vec()?;
//!
//! let sides = Array::from_slice([3], &[3.0, 4.0, 5.0])?;
//! assert_eq!(sides.norm().item::<f64>()?, 7.0710678118654755);
//!
//! // Operators build an expression, and `eval` computes it in one pass over memory.
//! let scaled = ((&noise - 0.5) * 4.0).sin().clip(0.0, 0.5).eval()?;
//! # Ok::<(), gpusetup_array::Error>(())
//! ```
//!
//! An [`Array`] holds values on the GPU. An [`Expr`] is a computation that has not run yet; a
//! mistake in it, such as shapes that do not broadcast, is the `Err` of its evaluation. There is no
//! CPU fallback: without a GPU, making an array is an `Err`.

mod array;
mod bytecode;
mod dtype;
mod error;
mod evaluate;
mod expr;
mod gpu;
mod graph;
mod indexing;
mod kernel;
mod lower;
mod operators;
mod pool;
mod random;
mod scalar;
mod shape;
mod typing;

pub use array::Array;
pub use dtype::{DType, Element};
pub use error::{Error, ErrorKind, Result};
pub use expr::Expr;
pub use gpu::Gpu;
/// `Complex<f32>` is NumPy's `complex64`, and `Complex<f64>` its `complex128`.
pub use num_complex::Complex;
pub use random::Rng;
