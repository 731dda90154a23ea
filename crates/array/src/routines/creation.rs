//! Arrays of constants and of evenly spaced numbers.

use crate::device::kernel::{Embedded, THREADS, images};
use crate::dtype::Family;
use crate::engine::Snapshot;
use crate::error::refuse;
use crate::layout::Shape;
use crate::scalar::{Bits, Scalar, bits};
use crate::{Array, DType, Element, Expr, Real, Result};

impl Array {
    /// An array of zeros.
    ///
    /// # Errors
    ///
    /// If the shape is too large, or the GPU is missing or full.
    pub fn zeros(shape: impl AsRef<[usize]>, dtype: DType) -> Result<Self> {
        filled(shape.as_ref(), dtype, Bits::default())
    }

    /// An array of ones.
    ///
    /// # Errors
    ///
    /// As for [`zeros`](Self::zeros).
    pub fn ones(shape: impl AsRef<[usize]>, dtype: DType) -> Result<Self> {
        filled(shape.as_ref(), dtype, Scalar::Bool(true).bits_as(dtype)?)
    }

    /// An array in which every element is `value`, and has its type.
    ///
    /// # Errors
    ///
    /// As for [`zeros`](Self::zeros).
    pub fn full<T: Element>(shape: impl AsRef<[usize]>, value: T) -> Result<Self> {
        filled(shape.as_ref(), T::DTYPE, bits(value))
    }

    /// `start`, `start + step` and so on, up to but not including `stop`.
    ///
    /// # Errors
    ///
    /// If `step` is zero, a number is not finite, `dtype` is `bool`, or it is an integer type and a
    /// number is a float or does not fit; and as for [`zeros`](Self::zeros).
    pub fn arange(
        start: impl Real,
        stop: impl Real,
        step: impl Real,
        dtype: DType,
    ) -> Result<Self> {
        let floats = [start.float(), stop.float(), step.float()];
        if floats[2] == 0.0 || !floats.iter().all(|number| number.is_finite()) {
            refuse!(
                Value,
                "arange needs finite numbers and a step that is not zero, not {floats:?}"
            );
        }
        match (dtype.family(), start.whole(), stop.whole(), step.whole()) {
            (Family::Integer, Some(start), Some(stop), Some(step)) => {
                whole_steps(start, stop, step, dtype)
            }
            (Family::Float | Family::Complex, ..) => float_steps(floats, dtype),
            (Family::Bool, ..) => refuse!(Type, "arange makes numbers, not bool"),
            _ => refuse!(
                Type,
                "arange makes {dtype} from integers alone; convert floats with astype"
            ),
        }?
        .eval()
    }

    /// `count` evenly spaced numbers from `start` to `stop`, both included. They are computed as
    /// `f64`, and rounded down for an integer type.
    ///
    /// # Errors
    ///
    /// As for [`zeros`](Self::zeros).
    pub fn linspace(start: impl Real, stop: impl Real, count: usize, dtype: DType) -> Result<Self> {
        let (start, stop) = (start.float(), stop.float());
        let (places, last) = (Expr::positions(Shape::new(&[count])?), count.max(2) - 1);
        let spaced = &places * ((stop - start) / last as f64) + start;
        let values = places.equal(last).if_else(stop, spaced);
        let values = if dtype.family() == Family::Integer { values.floor() } else { values };
        values.astype(dtype).eval()
    }
}

#[expect(unsafe_code, reason = "launches a kernel")]
fn filled(shape: &[usize], dtype: DType, value: Bits) -> Result<Array> {
    static FILL: Embedded = Embedded::new(images::FILL, c"fill");
    let elements = Snapshot::uninitialised(Shape::new(shape)?, dtype)?;
    let bytes: [u8; 16] = std::array::from_fn(|n| bytemuck::bytes_of(&value)[n % dtype.size()]);
    let [low, high]: [u64; 2] = bytemuck::cast(bytes);
    let count = (elements.layout.shape.count() * dtype.size()).div_ceil(bytes.len());
    // SAFETY: the kernel takes these values and writes `count` times 16 bytes, which fit because
    // blocks are rounded up to a multiple of that.
    unsafe {
        FILL.launch(count.div_ceil(4 * THREADS), &[elements.address(), low, high], &[count])
    }?;
    Ok(Array::of(elements))
}

fn whole_steps(start: i128, stop: i128, step: i128, dtype: DType) -> Result<Expr> {
    let count = ((stop - start + step - step.signum()) / step).max(0);
    let shape = Shape::new(&[usize::try_from(count).unwrap_or(usize::MAX)])?;
    for end in [start, start + (count - 1) * step].into_iter().filter(|_| count > 0) {
        if !i64::try_from(end).is_ok_and(|end| Scalar::Integer(end).fits(dtype)) {
            refuse!(Type, "{end} does not fit in {dtype}; give arange a wider type");
        }
    }
    // Every value fits, so it does not matter if `step` or a product wraps on the way.
    Ok((Expr::positions(shape).astype(DType::I64) * step as i64 + start as i64).astype(dtype))
}

/// NumPy takes the distance between the first two elements as the step, after rounding both.
fn float_steps([start, stop, step]: [f64; 3], dtype: DType) -> Result<Expr> {
    #[expect(clippy::cast_sign_loss, reason = "a negative count is none")]
    let shape = Shape::new(&[((stop - start) / step).ceil() as usize])?;
    let step = dtype.rounded(start + step) - dtype.rounded(start);
    Ok((Expr::positions(shape).astype(dtype.real()) * step + start).astype(dtype))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_have_numpys_lengths() {
        let length = |expr: Result<Expr>| expr.unwrap().node().unwrap().shape[0];
        let whole = |start, stop, step| length(whole_steps(start, stop, step, DType::U8));
        assert_eq!(
            [whole(0, 256, 1), whole(9, -1, -3), whole(0, 7, 300), whole(300, 3, 2)],
            [256, 4, 1, 0]
        );
        let float = |numbers| length(float_steps(numbers, DType::F32));
        assert_eq!([[0.0, 1.0, 0.1], [1.0, 1.3, 0.1], [1.0, 0.0, 0.5]].map(float), [10, 4, 0]);
    }

    #[test]
    fn a_range_that_cannot_be_made_is_an_error() {
        let errors = [
            Array::arange(0, 257, 1, DType::U8),
            Array::arange(0, 1, 0.5, DType::I32),
            Array::arange(0, 1, 0, DType::F32),
            Array::arange(0, 1e30, 1, DType::F64),
        ];
        let expected = [
            "256 does not fit in u8; give arange a wider type",
            "arange makes i32 from integers alone; convert floats with astype",
            "arange needs finite numbers and a step that is not zero, not [0.0, 1.0, 0.0]",
            "the shape [18446744073709551615] is too large for any memory",
        ];
        assert_eq!(errors.map(|error| error.unwrap_err().to_string()), expected);
    }
}
