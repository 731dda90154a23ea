//! Writes into arrays.

use crate::engine::{self, Snapshot};
use crate::error::refuse;
use crate::layout::Shape;
use crate::{Array, DType, Expr, Result};

impl Array {
    /// Writes `source` to these elements: NumPy's `self[...] = source`. It is broadcast to the
    /// array's shape and converted to its type. The result is right also when they overlap.
    ///
    /// ```no_run
    /// # use gpusetup_array::{Array, DType, s};
    /// let row = Array::arange(0, 5, 1, DType::I32)?;
    /// row.slice(s![1..])?.assign(row.slice(s![..-1])? * 10)?;
    /// assert_eq!(row.to_vec::<i32>()?, [0, 0, 10, 20, 30]);
    /// # Ok::<(), gpusetup_array::Error>(())
    /// ```
    ///
    /// An [`Expr`] of these elements that is still alive keeps its old values, which takes a copy
    /// of those.
    ///
    /// # Errors
    ///
    /// If `source` has a mistake, does not broadcast, or is a number that does not fit; if the
    /// array is a broadcast view; or if the GPU is full. Nothing is written then.
    pub fn assign(&self, source: impl Into<Expr>) -> Result<()> {
        self.check_writable()?;
        let source = source.into().stored_as(self.dtype())?;
        let (from, to) = (source.shape, self.layout.shape);
        // NumPy lets the source have more axes, if those have a length of 1.
        let fits = |whole: &Shape| {
            whole.ends_with(&to) && whole.iter().rev().skip(to.len()).all(|&n| n == 1)
        };
        let Some(whole) = from.broadcast(&to).ok().filter(fits) else {
            refuse!(Shape, "values of the shape {from:?} cannot be assigned to the shape {to:?}");
        };
        engine::assign(&self.storage, self.layout.broadcast_to(whole)?, source)
    }

    /// Joins arrays or expressions along an axis that they have, in their common type.
    ///
    /// # Errors
    ///
    /// If there are none, they differ along another axis, or the GPU is full.
    pub fn concatenate(parts: impl IntoIterator<Item: Into<Expr>>, axis: isize) -> Result<Self> {
        let parts = parts.into_iter().map(|part| part.into().node()).collect::<Result<Vec<_>>>()?;
        let Some(first) = parts.first().map(|part| part.shape) else {
            refuse!(Shape, "concatenate needs at least one array");
        };
        let axis = first.axis(axis)?;
        let (mut length, mut dtype) = (0_usize, DType::Bool);
        for part in &parts {
            let shape = part.shape;
            if shape.len() != first.len() || shape.with_one(axis) != first.with_one(axis) {
                refuse!(
                    Shape,
                    "the shapes {first:?} and {shape:?} may differ only along axis {axis}"
                );
            }
            (length, dtype) = (length.saturating_add(shape[axis]), dtype.promote(part.dtype));
        }
        let whole =
            Self::of(Snapshot::uninitialised(first.spliced(axis..axis + 1, &[length])?, dtype)?);
        let mut start = 0;
        for part in parts {
            let end = start + part.shape[axis];
            whole.slice_axis(axis, start..end)?.assign(Expr::of(Ok(part)))?;
            start = end;
        }
        Ok(whole)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_does_not_fit_is_an_error_that_names_both_sides() {
        let [row, grid] = [&[3][..], &[2, 3]].map(|shape| Array::placeholder(shape, DType::U8));
        let errors = [
            row.assign(&grid),
            row.assign(256),
            row.assign(-1.5),
            row.assign(f64::NAN),
            row.assign(crate::Complex::new(1.0, 2.0)),
            row.broadcast_to([2, 3]).unwrap().slice([0.into()]).unwrap().assign(&row),
            Array::concatenate([&grid, &grid.transpose()], -1).map(drop),
            Array::concatenate([&grid, &row], 1).map(drop),
        ];
        let expected = [
            "values of the shape [2, 3] cannot be assigned to the shape [3]",
            "256 does not fit in u8; convert the array with astype",
            "-1 does not fit in u8; convert the array with astype",
            "NaN does not fit in u8; convert the array with astype",
            "1+2i does not fit in u8; convert the array with astype",
            "Array(u8, [3]) is a broadcast view, which cannot be written; copy it first",
            "the shapes [2, 3] and [3, 2] may differ only along axis 1",
            "the shapes [2, 3] and [3] may differ only along axis 1",
        ];
        assert_eq!(errors.map(|error| error.unwrap_err().to_string()), expected);
    }
}
