//! Matrix products.
#![expect(unsafe_code, reason = "launches kernels")]

use gpusetup_driver::Product;

use crate::device::kernel::{Embedded, embedded};
use crate::device::timeline;
use crate::engine::{Class, Snapshot};
use crate::error::refuse;
use crate::expr::array_and_expr_methods;
use crate::layout::{AxisSet, Shape};
use crate::sync::lock;
use crate::{Array, Axes, DType, Error, Expr, Gpu, Result, Slice, s};

/// The side of the square of results that a block of our kernel makes.
const TILE: usize = 32;
/// The cost of the reads from shared memory for each multiplication of our kernel.
const READING_COST: usize = 6;
/// cuBLAS too computes whole tiles, of about this side.
const BLAS_TILE: usize = 64;
/// Up to so many multiplications, our kernel is done long before cuBLAS would have started.
const SMALL: usize = 1 << 25;

/// By `Class`.
static KERNELS: [Embedded; 6] = [
    embedded!(PRODUCT, c"product_i32"),
    embedded!(PRODUCT, c"product_f32"),
    embedded!(PRODUCT, c"product_i64"),
    embedded!(PRODUCT, c"product_f64"),
    embedded!(PRODUCT, c"product_c64"),
    embedded!(PRODUCT, c"product_c128"),
];

array_and_expr_methods! {
    /// The matrix product: NumPy's `self @ other`, in their common type. Axes before the last two
    /// are a stack of matrices, and broadcast.
    ///
    /// Large products of floats go to cuBLAS, which is opened for the first of them.
    ///
    /// # Errors
    ///
    /// If the shapes do not fit, the GPU is full, or cuBLAS is needed and missing.
    pub fn matmul(&self, other: impl Into<Expr>) -> Result<Array> {
        matmul(&self.into(), &other.into())
    }

    /// NumPy's `dot`: sums of products over the last axis, and the last but one of `other`. For
    /// vectors and matrices it is [`matmul`](Self::matmul).
    ///
    /// # Errors
    ///
    /// As for [`matmul`](Self::matmul).
    pub fn dot(&self, other: impl Into<Expr>) -> Result<Array> {
        dot(&self.into(), &other.into())
    }

    /// Sums of products over pairs of axes, with `own_axes` of this and `other_axes` of `other`.
    ///
    /// # Errors
    ///
    /// If an axis is out of range or the pairs differ in length, and as for [`matmul`](Self::matmul).
    pub fn tensordot(&self, other: impl Into<Expr>, own_axes: impl Axes, other_axes: impl Axes) -> Result<Array> {
        tensordot([&self.into(), &other.into()], [own_axes.list(), other_axes.list()])
    }

    /// The dot products of the vectors along an axis, of which these are conjugated. The other axes broadcast.
    ///
    /// # Errors
    ///
    /// If there is no such axis, the shapes do not fit, or the GPU is full.
    pub fn vecdot(&self, other: impl Into<Expr>, axis: isize) -> Result<Array> {
        vecdot([self.into(), other.into()], axis)
    }
}

/// The sizes of a stack of products.
#[derive(Clone, Copy, Debug)]
struct Sizes {
    stack: usize,
    rows: usize,
    depth: usize,
    columns: usize,
}

#[derive(Debug, PartialEq, Eq)]
enum Method {
    /// A fused sum of products, which reads at the speed of memory where tiles would be near empty.
    Sum,
    Tiles,
    Blas,
}

impl Sizes {
    fn method(self, dtype: DType) -> Method {
        let Self { stack, rows, depth, columns } = self;
        let sizes = [stack, rows, depth, columns];
        let work = sizes.into_iter().fold(1, usize::saturating_mul);
        let suits_blas = !dtype.is_whole() && sizes.iter().all(|&n| i32::try_from(n).is_ok());
        if rows.min(columns) < 4 || rows.max(columns) <= 8 {
            Method::Sum
        } else if work > SMALL && suits_blas {
            Method::Blas
        } else {
            Method::Tiles
        }
    }
}

/// The length of the axis of `right` that is summed over, if the last of `left` has it too.
fn depth(left: &Shape, right: &Shape) -> Result<usize> {
    match (left.last(), right.get(right.len().saturating_sub(2))) {
        (Some(depth), Some(other)) if depth == other => Ok(*depth),
        _ => refuse!(
            Shape,
            "the shapes {left:?} and {right:?} do not multiply: a row of the first must be as long \
             as a column of the second"
        ),
    }
}

fn dot(left: &Expr, right: &Expr) -> Result<Array> {
    let (first, second) = (left.node()?, right.node()?);
    let (own, other) = (first.shape, second.shape);
    if own.is_empty() || other.is_empty() {
        // Here alone, NumPy gives a plain number a type of its own.
        return (Expr::of(Ok(first)) * Expr::of(Ok(second))).eval();
    }
    if other.len() <= 2 {
        return matmul(left, right);
    }
    let (depth, summed) = (depth(&own, &other)?, other.len() - 2);
    let kept = other.spliced(summed..summed + 1, &[])?;
    let order: Vec<_> = [-2].into_iter().chain(0..summed.cast_signed()).chain([-1]).collect();
    let columns = right.readable()?.permute(order)?.reshape([depth, kept.count()])?;
    matmul(left, &columns.into())?.reshape(&*own.spliced(own.len() - 1..own.len(), &kept)?)
}

fn tensordot(sides: [&Expr; 2], axes: [&[isize]; 2]) -> Result<Array> {
    // Its kept lengths, its summed ones, and the matrix with a row for each kept place.
    let split = |side: usize| -> Result<_> {
        let (values, summed) = (sides[side].viewable()?, axes[side]);
        let shape = values.layout.shape;
        let kept = shape.pick(AxisSet::of(&shape, summed)?.others().within(&shape));
        let ends: Vec<_> = (kept.len().cast_signed()..shape.len().cast_signed()).collect();
        let moved = values.move_axes(summed, &ends[..])?;
        let lengths = moved.shape()[kept.len()..].to_vec();
        Ok((kept, moved.reshape([kept.count(), lengths.iter().product()])?, lengths))
    };
    let ((rows, left, own), (columns, right, other)) = (split(0)?, split(1)?);
    if own != other {
        refuse!(Shape, "axes of the lengths {own:?} and {other:?} cannot be summed in pairs");
    }
    left.matmul(right.transpose())?.reshape([&rows[..], &columns[..]].concat())
}

fn vecdot(sides: [Expr; 2], axis: isize) -> Result<Array> {
    let [left, right] = sides.map(|side| side.viewable()?.move_axes(axis, -1));
    let (left, right) = (left?, right?);
    if left.shape().last() != right.shape().last() {
        refuse!(Shape, "the vectors of {left:?} and {right:?} differ in length");
    }
    let dtype = left.dtype().promote(right.dtype());
    (left.conj().astype(dtype.without_half()) * right).along(-1).sum().astype(dtype).defer()
}

fn matmul(left: &Expr, right: &Expr) -> Result<Array> {
    let (first, second) = (left.node()?, right.node()?);
    let (own, other) = (first.shape, second.shape);
    let depth = depth(&own, &other)?;
    // A vector has no axis of rows on the left, and none of columns on the right.
    let rows = own.len().checked_sub(2).map(|axis| own[axis]);
    let columns = other.last().copied().filter(|_| other.len() > 1);
    let stacks = [own, other].map(|shape| shape.pick(0..shape.len().saturating_sub(2)));
    let Ok(stack) = stacks[0].broadcast(&stacks[1]) else {
        refuse!(Shape, "the stacks of matrices {own:?} and {other:?} do not broadcast");
    };
    let result: Vec<_> = stack.iter().copied().chain(rows).chain(columns).collect();
    let mut sizes = Sizes {
        stack: stack.count(),
        rows: rows.unwrap_or(1),
        depth,
        columns: columns.unwrap_or(1),
    };

    let as_stack = |values: &Expr, own_stack: Shape, matrix: [usize; 2]| {
        let values = values.viewable()?.reshape([&own_stack[..], &matrix].concat())?;
        let stacked = |count| [count, matrix[0], matrix[1]];
        if own_stack.count() == 1 {
            return values.reshape(stacked(1));
        }
        values.broadcast_to([&stack[..], &matrix].concat())?.reshape(stacked(stack.count()))
    };
    let mut left = as_stack(left, stacks[0], [sizes.rows, depth])?;
    let right = as_stack(right, stacks[1], [depth, sizes.columns])?;
    // A stack times one matrix is one tall product.
    if stacks[1].count() == 1 {
        sizes = Sizes { stack: 1, rows: sizes.stack * sizes.rows, ..sizes };
        left = left.reshape([1, sizes.rows, depth])?;
    }
    let dtype = first.dtype.promote(second.dtype);
    multiply_stacks(&left, &right, sizes, dtype)?.astype(dtype).readable()?.reshape(result)
}

/// Multiplies `[stack or 1, rows, depth]` by `[stack or 1, depth, columns]`, in a type that is at
/// least as wide as `dtype`.
fn multiply_stacks(left: &Array, right: &Array, sizes: Sizes, dtype: DType) -> Result<Expr> {
    let method = sizes.method(dtype);
    if method == Method::Sum {
        let left = left.slice(s![.., .., .., Slice::NewAxis])?.astype(dtype.without_half());
        let terms = left * right.slice(s![.., Slice::NewAxis])?;
        return Ok(terms.along(2).sum());
    }
    let class = Class::of_arithmetic(dtype);
    let steps = [left, right]
        .map(|side| if side.shape()[0] == 1 { 0 } else { side.shape()[1] * side.shape()[2] });
    let (left, right) = (left.astype(class.dtype()).dense()?, right.astype(class.dtype()).dense()?);
    let out = Snapshot::uninitialised(
        Shape::new(&[sizes.stack, sizes.rows, sizes.columns])?,
        class.dtype(),
    )?;
    let multiply = if method == Method::Blas { by_blas } else { by_tiles };
    multiply([&left, &right, &out], sizes, steps)?;
    Ok(Array::of(out).into())
}

/// The arrays are dense and of one class, and `steps` lead from one matrix of a side to its next.
fn by_tiles(arrays: [&Snapshot; 3], sizes: Sizes, steps: [usize; 2]) -> Result<()> {
    let Sizes { stack, rows, depth, columns } = sizes;
    let (class, budget) = (Class::of(arrays[2].dtype), Gpu::get()?.budget);
    let blocks = stack * rows.div_ceil(TILE) * columns.div_ceil(TILE);
    let tile_cost = TILE.pow(3) * (class.cost() + READING_COST);
    // With no depth, one launch writes the zeros.
    for tiles in budget.stretches(depth.div_ceil(TILE).max(1), tile_cost) {
        let start = tiles.start * TILE;
        let (terms, goes_on) = (depth.min(tiles.end * TILE) - start, usize::from(start > 0));
        let addresses = addresses(arrays, [start, start * columns, 0]);
        for part in budget.launches(blocks, tiles.len() * tile_cost) {
            let sizes = [rows, depth, columns, steps[0], steps[1], part.start, terms, goes_on];
            // SAFETY: the kernel takes these values, and dense arrays of these sizes and of its class.
            unsafe { KERNELS[class as usize].launch(part.len(), &addresses, &sizes) }?;
        }
    }
    Ok(())
}

/// As [`by_tiles`]. A long product is cut into whole matrices, into bands of rows, or into the terms of
/// one band.
fn by_blas(arrays: [&Snapshot; 3], sizes: Sizes, steps: [usize; 2]) -> Result<()> {
    let (gpu, dtype) = (Gpu::get()?, arrays[2].dtype);
    let mut session = lock(&gpu.libraries.blas_session);
    let session = match &mut *session {
        Some(session) => session,
        none => {
            let blas = gpu.libraries.blas()?;
            none.insert(gpu.with_room(|| blas.start(gpu.context)).map_err(Error::driver)?)
        }
    };
    let Sizes { stack, rows, depth, columns } = sizes;
    let (bands, budget) = (rows.div_ceil(BLAS_TILE), gpu.budget);
    let term_cost = BLAS_TILE * columns.next_multiple_of(BLAS_TILE) * Class::of(dtype).cost();
    let band_cost = term_cost.saturating_mul(depth);
    for matrices in budget.launches(stack, band_cost.saturating_mul(bands)) {
        for band in budget.launches(bands, band_cost) {
            let (first, end) = (band.start * BLAS_TILE, rows.min(band.end * BLAS_TILE));
            for terms in budget.launches(depth, term_cost) {
                let places = [
                    matrices.start * steps[0] + first * depth + terms.start,
                    matrices.start * steps[1] + terms.start * columns,
                    (matrices.start * rows + first) * columns,
                ];
                let narrow = |size: usize| (size as u32).cast_signed();
                let product = Product {
                    precision: dtype.precision(),
                    is_complex: dtype.is_complex(),
                    sizes: [matrices.len(), end - first, terms.len(), columns].map(narrow),
                    left_width: narrow(depth),
                    steps: steps.map(|n| n.cast_signed() as i64),
                    goes_on: terms.start > 0,
                };
                let addresses = addresses(arrays, places);
                // SAFETY: the arrays are dense, of this type, and hold these parts; the last is new.
                // Only a matrix that is alone is cut.
                let start = || unsafe { session.multiply(product, addresses) };
                timeline::launch(gpu.stream, || "cuBLAS".to_owned(), start)?;
            }
        }
    }
    Ok(())
}

/// Those of one element of each array.
fn addresses(arrays: [&Snapshot; 3], places: [usize; 3]) -> [u64; 3] {
    [0, 1, 2].map(|n| arrays[n].address_of(places[n]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_large_products_of_floats_need_cublas() {
        let method = |[stack, rows, depth, columns]: [usize; 4], dtype| {
            Sizes { stack, rows, depth, columns }.method(dtype)
        };
        assert_eq!(method([1, 256, 256, 256], DType::F32), Method::Tiles);
        assert_eq!(method([3, 256, 256, 256], DType::F32), Method::Blas);
        assert_eq!(method([1, 2048, 2048, 2048], DType::I32), Method::Tiles);
        assert_eq!(method([1, 9999, 9999, 1], DType::F64), Method::Sum);
        assert_eq!(method([1 << 20, 4, 4, 4], DType::F32), Method::Sum);
    }

    #[test]
    fn shapes_that_do_not_multiply_are_named() {
        let error = |left: &[usize], right: &[usize]| {
            let [left, right] = [left, right].map(|shape| Array::placeholder(shape, DType::F32));
            left.matmul(right).unwrap_err().to_string()
        };
        assert!(
            error(&[2, 3], &[2, 3]).starts_with("the shapes [2, 3] and [2, 3] do not multiply")
        );
        assert!(error(&[], &[1]).starts_with("the shapes [] and [1] do not multiply"));
        assert_eq!(
            error(&[2, 1, 1], &[3, 1, 1]),
            "the stacks of matrices [2, 1, 1] and [3, 1, 1] do not broadcast"
        );
    }
}
