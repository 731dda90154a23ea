//! Linear algebra, as in `numpy.linalg`, with kernels of our own at every size.
//!
//! ```no_run
//! use gpusetup_array::{Array, linalg};
//!
//! let matrix = Array::from_slice([2, 2], &[3.0_f32, 1.0, 1.0, 2.0])?;
//! let unknowns = linalg::solve(&matrix, Array::from_slice([2], &[9.0_f32, 8.0])?)?;
//! # Ok::<(), gpusetup_array::Error>(())
//! ```
//!
//! Axes before the last two are a stack of matrices. Integers are worked on as `f64`, and `f16` as `f32`.
//!
//! Each function fails if the GPU is full, and with an error of the kind `Matrix` if it is given no matrix,
//! or one that is not square where it must be.

mod elimination;
mod norms;
mod orthogonal;
mod pseudo;
mod spectral;
mod stack;
mod steps;

pub use elimination::{cholesky, det, inv, matrix_power, slogdet, solve};
pub use norms::{MatrixNorm, cond, matrix_norm};
pub use orthogonal::{Basis, qr, triangular_factor};
pub(crate) use pseudo::fit;
pub use pseudo::{Cutoff, LeastSquares, lstsq, matrix_rank, pinv};
pub use spectral::{eigh, svd, svdvals};

/// The half of a Hermitian matrix that is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Triangle {
    /// The diagonal and what lies below it.
    #[default]
    Lower,
    /// The diagonal and what lies above it.
    Upper,
}
