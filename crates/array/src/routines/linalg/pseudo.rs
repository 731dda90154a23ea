//! What comes of counting small singular values as zero.

use super::orthogonal::factors;
use super::spectral::{Rotated, rotated};
use super::stack::{Stack, adjoint, sizes};
use super::{Basis, svd, svdvals};
use crate::error::refuse;
use crate::{Array, DType, Expr, Order, Result, s};

/// Up to which size a singular value counts as zero. An array has one for each matrix.
#[derive(Clone, Debug, Default)]
pub enum Cutoff {
    /// The largest one, times the longer side and the epsilon of the type.
    #[default]
    Rounding,
    /// The largest one times this.
    Relative(Expr),
    /// This.
    Absolute(Expr),
}

/// The best solution of equations that may have none, or many.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LeastSquares {
    /// Of those that fit best, the shortest.
    pub solution: Array,
    /// The sum of the squared errors, for each column of the right-hand side.
    pub residuals: Expr,
    /// How many singular values are above the cutoff.
    pub rank: Expr,
    /// Those of the matrix.
    pub singular_values: Array,
}

impl Cutoff {
    /// Whether each of the `values` of matrices of this shape counts.
    fn keeps(&self, values: &Array, shape: &[usize]) -> Result<Expr> {
        let longer = shape.iter().rev().take(2).max().map_or(0.0, |&side| side as f64);
        let epsilon = if values.dtype() == DType::F32 { f32::EPSILON.into() } else { f64::EPSILON };
        let for_each = |given: &Expr| match given.scalar() {
            Some(_) => Ok(given.clone()),
            None => given.viewable()?.expand_dims(-1).map(Expr::from),
        };
        let largest =
            if values.is_empty() { values.into() } else { values.along(-1).keep_dims().max() };
        Ok(values.greater(match self {
            Self::Rounding => largest * (longer * epsilon),
            Self::Relative(share) => largest * for_each(share)?,
            Self::Absolute(size) => for_each(size)?,
        }))
    }
}

/// How many singular values are above the cutoff. A vector or a number counts as one row.
pub fn matrix_rank(a: impl Into<Expr>, cutoff: &Cutoff) -> Result<Array> {
    let a = a.into();
    if a.shape()?.len() < 2 {
        return a.any().astype(DType::I64).eval();
    }
    cutoff.keeps(&svdvals(&a)?, a.shape()?)?.along(-1).sum().eval()
}

/// The pseudo-inverse of each matrix.
pub fn pinv(a: impl Into<Expr>, cutoff: &Cutoff) -> Result<Array> {
    let a = a.into();
    let [u, values, vh] = svd(&a, Basis::Reduced)?;
    divided_by(&adjoint(&vh)?, &values, &cutoff.keeps(&values, a.shape()?)?)?.matmul(adjoint(&u)?)
}

/// The `x` for which `a @ x` is nearest to `b`. It takes one matrix, and a vector or a matrix.
pub fn lstsq(a: impl Into<Expr>, b: impl Into<Expr>, cutoff: &Cutoff) -> Result<LeastSquares> {
    let (a, b) = (a.into().viewable()?, b.into().viewable()?);
    let Fit { solution, matrix, sides, values, counts } = fit(&a, &b, cutoff)?;
    Ok(LeastSquares {
        residuals: (matrix.matmul(&solution)? - sides).along(0).norm().square(),
        solution: if b.shape().len() == 1 { solution.slice_axis(1, 0)? } else { solution },
        rank: counts.sum(),
        singular_values: values.sort(0, Order::Descending)?,
    })
}

/// The same with no more work than the solution takes.
pub(crate) struct Fit {
    /// With a column for each of the right-hand side.
    pub solution: Array,
    /// Equations with the same errors as the given ones, but perhaps fewer.
    matrix: Expr,
    sides: Expr,
    /// The singular values in no order, and whether each is above the cutoff.
    values: Array,
    counts: Expr,
}

pub(crate) fn fit(a: &Array, b: &Array, cutoff: &Cutoff) -> Result<Fit> {
    let (rows, columns, sides) = match (a.shape(), b.shape()) {
        (&[rows, columns], &[given]) if given == rows => (rows, columns, b.expand_dims(1)?),
        (&[rows, columns], &[given, _]) if given == rows => (rows, columns, b.clone()),
        _ => refuse!(
            Matrix,
            "least squares take one matrix, and as many rows on the right, unlike {a:?} and {b:?}"
        ),
    };
    let dtype = Stack::of(a)?.dtype.promote(Stack::of(&sides)?.dtype);
    let [(matrix, scale), (sides, scale_of_sides)] = {
        let scaled = |it: &Array| Stack { dtype, ..Stack::of(it)? }.scaled();
        [scaled(a)?, scaled(&sides)?]
    };
    // The reflections that make the matrix a triangle leave the errors as long as they were, so Q is not needed.
    let mut both = Array::concatenate([matrix, sides], 2)?;
    let is_tall = sizes(&both)[2] < rows;
    if is_tall {
        [_, both] = factors(&both, None)?;
    }
    let (matrix, sides) = (both.slice(s![.., .., ..columns])?, both.slice(s![0, .., columns..])?);
    let (lengths, left, right) = if is_tall {
        let Rotated { lengths, left, right } = rotated(&matrix.slice(s![.., ..columns])?)?;
        (lengths, left.readable()?, right)
    } else {
        let [u, values, vh] = svd(&matrix, Basis::Reduced)?;
        (values, u, adjoint(&vh)?)
    };
    let [matrix, lengths, left, right] = [matrix, lengths, left, right].map(|it| it.slice(s![0]));
    let (left, values) = (left?, (lengths? * scale.reshape([1])?).eval()?);
    let along_left =
        adjoint(&left)?.matmul(sides.slice(s![..left.shape()[0]])? * &scale_of_sides)?;
    let counts = cutoff.keeps(&values, a.shape())?;
    let solution = divided_by(&right?, &values, &counts)?.matmul(along_left)?;
    Ok(Fit { solution, matrix: matrix? * scale, sides: sides * scale_of_sides, values, counts })
}

/// The right vectors as columns, each over its singular value, or zero where that does not count.
fn divided_by(right: &Array, values: &Array, counts: &Expr) -> Result<Expr> {
    let inverses = (counts | values.is_nan()).if_else(1 / values, 0).eval()?;
    Ok(right * inverses.expand_dims(-2)?)
}
