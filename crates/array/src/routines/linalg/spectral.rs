//! Singular values and eigenvalues, by Jacobi's rotations. For a matrix that is too large for one launch,
//! they wait for the GPU after each sweep.

use super::orthogonal::factors;
use super::stack::{Stack, adjoint, identities, sizes, transposed};
use super::steps::Algorithm;
use super::{Basis, Triangle};
use crate::routines::arrangement::diagonals;
use crate::{Array, Expr, Order, Result, s};

/// `u`, the singular values `s` in falling order, and `vh`, for which `u * s @ vh` is the matrix.
pub fn svd(a: impl Into<Expr>, basis: Basis) -> Result<[Array; 3]> {
    let a = Stack::of(a)?;
    let (scaled, scale) = a.scaled()?;
    let (tall, is_turned) = upright(scaled)?;
    let Rotated { lengths, right, .. } = rotated(&squared_off(&tall)?)?;
    let (values, right) = sorted(&lengths, &right, Order::Descending)?;
    // Dividing by the lengths would give no direction for a value of zero.
    let [left, r] = factors(&tall.matmul(&right)?, Some(basis))?;
    let (phases, reduced) =
        (r.diagonal(0, 1, 2)?.expand_dims(1)?, left.slice(s![.., .., ..values.shape()[1]])?);
    reduced.assign(phases.equal(0).if_else(&reduced, &reduced * phases.sign()))?;
    let (u, v) = if is_turned { (right, left) } else { (left, right) };
    Ok([a.restored(u)?, a.restored(values * scale)?, a.restored(adjoint(&v)?)?])
}

/// The singular values alone.
pub fn svdvals(a: impl Into<Expr>) -> Result<Array> {
    let a = Stack::of(a)?;
    let (scaled, scale) = a.scaled()?;
    let lengths = rotated(&squared_off(&upright(scaled)?.0)?)?.lengths;
    a.restored((lengths * scale).sort(1, Order::Descending)?)
}

/// The eigenvalues of each Hermitian matrix in rising order, and its eigenvectors as columns.
#[doc(alias = "eigvalsh")]
pub fn eigh(a: impl Into<Expr>, triangle: Triangle) -> Result<[Array; 2]> {
    let a = Stack::of_squares(a)?;
    let ([_, side, _], given) = (sizes(&a.values), &a.values);
    let place = diagonals(side, side)?;
    let is_given = if triangle == Triangle::Lower { place.less(0) } else { place.greater(0) };
    let whole =
        place.equal(0).if_else(given.real(), is_given.if_else(given, transposed(given)?.conj()));
    let (scaled, scale) = Stack::of(whole)?.scaled()?;
    // With no negative eigenvalue left, the singular vectors are the eigenvectors.
    let shifted =
        place.equal(0).if_else(&scaled + scaled.along([1, 2]).keep_dims().norm(), &scaled);
    let vectors = rotated(&shifted.eval()?)?.right;
    let values = (vectors.conj() * scaled.matmul(&vectors)?).real().along(1).sum() * scale;
    let (values, vectors) = sorted(&values.eval()?, &vectors, Order::Ascending)?;
    Ok([a.restored(values)?, a.restored(vectors)?])
}

/// With at least as many rows as columns, and whether that took the adjoint.
fn upright(matrices: Array) -> Result<(Array, bool)> {
    let [_, rows, columns] = sizes(&matrices);
    Ok(if rows < columns { (adjoint(&matrices)?, true) } else { (matrices, false) })
}

/// Square matrices with the same singular values and right vectors.
fn squared_off(tall: &Array) -> Result<Array> {
    let [_, rows, columns] = sizes(tall);
    if rows == columns { Ok(tall.clone()) } else { factors(tall, None).map(|[_, r]| r) }
}

/// The singular values of square matrices in no order, and their vectors as columns.
pub(super) struct Rotated {
    pub lengths: Array,
    /// One whose value is zero is zero itself, and one whose value is far below rounding points anywhere.
    pub left: Expr,
    pub right: Array,
}

/// The matrices must be scaled.
pub(super) fn rotated(matrices: &Array) -> Result<Rotated> {
    let side = matrices.shape()[2];
    let parts = [transposed(matrices)?.into(), identities(sizes(matrices), matrices.dtype())?];
    let all = Algorithm::Rotate.run(&parts, 2, side)?.vectors;
    let (columns, vectors) = (all.slice(s![.., .., ..side])?, all.slice(s![.., .., side..])?);
    // Rounding has stretched both alike.
    let stretch = vectors.along(2).norm().eval()?;
    let lengths = (columns.along(2).norm() / &stretch).eval()?;
    let (stretch, in_a_row) = (stretch.expand_dims(1)?, lengths.expand_dims(1)?);
    let left = in_a_row.equal(0).if_else(0, transposed(&columns)? / (&in_a_row * &stretch));
    Ok(Rotated { lengths, left, right: (transposed(&vectors)? / stretch).eval()? })
}

/// Each value keeps its column.
fn sorted(values: &Array, vectors: &Array, order: Order) -> Result<(Array, Array)> {
    let places = values.argsort(1, order)?;
    Ok((values.take_sound(&places, 1)?, vectors.take_sound(places.expand_dims(1)?, 2)?))
}
