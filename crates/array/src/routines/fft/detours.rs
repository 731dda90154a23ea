//! Transforms that cuFFT will not plan, by way of those that it will.

use std::f64::consts::PI;

use gpusetup_driver::FftKind;

use super::plans::transform;
use crate::{Array, DType, Result, Slice, s};

/// A copy whose last axis is cut, or padded with zeros, to `length`.
pub(super) fn with_length(values: &Array, length: usize, dtype: DType) -> Result<Array> {
    let (shape, last) = (values.layout.shape, values.shape().len() - 1);
    let copy = Array::zeros(&*shape.spliced(last..last + 1, &[length])?, dtype)?;
    let kept = ..shape[last].min(length);
    copy.slice_axis(last, kept)?.assign(values.slice_axis(last, kept)?)?;
    Ok(copy)
}

/// The spectrum of a real signal of `length`, from the `half` that the rest mirrors.
pub(super) fn whole_spectrum(half: &Array, length: usize) -> Result<Array> {
    let mirrored = Slice::from(length - length / 2 - 1..0).step(-1);
    Array::concatenate([half.into(), half.slice_axis(half.shape().len() - 1, mirrored)?.conj()], -1)
}

/// Bluestein's algorithm: a transform of any length is a convolution with a chirp, and that can be
/// padded to a power of two. An inverse transform is not scaled.
pub(super) fn by_convolution(values: &Array, is_inverse: bool) -> Result<Array> {
    let (last, dtype) = (values.shape().len() - 1, values.dtype());
    let length = values.shape()[last];
    let padded = (2 * length - 1).next_power_of_two();
    // The squares are reduced as integers, since an angle that large would have lost its digits.
    let squares = Array::arange(0, length, 1, DType::I64)?.pow(2) % (2 * length);
    let angles = squares * (if is_inverse { PI } else { -PI } / length as f64);
    let chirp = angles.cos().with_imag(angles.sin()).astype(dtype).eval()?;

    let taps = with_length(&chirp.conj().eval()?, padded, dtype)?;
    taps.slice(s![..padded - length;-1])?.assign(taps.slice(s![1..length])?)?;
    let signal = with_length(&(values * &chirp).eval()?, padded, dtype)?;
    let plain = |values: &Array, is_inverse| {
        transform(FftKind::Complex, is_inverse, 1, values, values.layout.shape)?
    };
    let product = (plain(&signal, false)? * plain(&taps, false)?).eval()?;
    (plain(&product, true)?.slice_axis(last, ..length)? * &chirp * (1.0 / padded as f64)).eval()
}
