//! Fourier transforms, through cuFFT.

use std::sync::Mutex;

use gpusetup_driver::{FftKind, FftPlan, FftProblem};

use crate::engine::Snapshot;
use crate::error::refuse;
use crate::expr::array_and_expr_methods;
use crate::layout::Shape;
use crate::sync::lock;
use crate::{Array, DType, Error, Expr, Gpu, Result, device};

/// Planning takes far longer than a transform, so this many plans are kept.
const KEPT_PLANS: usize = 16;

array_and_expr_methods! {
    /// The Fourier transform along the last axis. `f32` gives `complex64`, and integers give
    /// `complex128`.
    ///
    /// cuFFT is opened for the first transform, and plans each new shape once. It may have the
    /// driver compile code as it does, which is beyond this crate's control.
    ///
    /// # Errors
    ///
    /// If that axis is missing or empty, the GPU is full, or cuFFT is missing or fails.
    pub fn fft(&self) -> Result<Array> {
        complex_transform(&self.into(), 1, false)
    }

    /// The inverse of [`fft`](Self::fft).
    ///
    /// # Errors
    ///
    /// As for [`fft`](Self::fft).
    pub fn ifft(&self) -> Result<Array> {
        complex_transform(&self.into(), 1, true)
    }

    /// The Fourier transform along the last two axes.
    ///
    /// # Errors
    ///
    /// As for [`fft`](Self::fft).
    pub fn fft2(&self) -> Result<Array> {
        complex_transform(&self.into(), 2, false)
    }

    /// The inverse of [`fft2`](Self::fft2).
    ///
    /// # Errors
    ///
    /// As for [`fft`](Self::fft).
    pub fn ifft2(&self) -> Result<Array> {
        complex_transform(&self.into(), 2, true)
    }

    /// The first `n / 2 + 1` values of the [`fft`](Self::fft) of `n` real numbers; the rest mirror
    /// them.
    ///
    /// # Errors
    ///
    /// If the numbers are complex, and as for [`fft`](Self::fft).
    pub fn rfft(&self) -> Result<Array> {
        rfft(&self.into())
    }

    /// The inverse of [`rfft`](Self::rfft), with `length` real numbers along the last axis. `None`
    /// means the even length that gives this many values.
    ///
    /// # Errors
    ///
    /// If the length is zero, and as for [`fft`](Self::fft).
    pub fn irfft(&self, length: impl Into<Option<usize>>) -> Result<Array> {
        irfft(&self.into(), length.into())
    }
}

/// The shape of `values`, which has at least `rank` axes to transform, and their complex type.
fn describe(values: &Expr, rank: usize) -> Result<(Shape, DType)> {
    let node = values.node()?;
    let shape = node.shape;
    if shape.len() < rank || shape.iter().rev().take(rank).any(|&length| length == 0) {
        refuse!(Shape, "the shape {shape:?} is too small for a {rank}-D Fourier transform");
    }
    let dtype = if node.dtype.is_whole() { DType::F64 } else { node.dtype };
    Ok((shape, dtype.promote(DType::Complex64)))
}

fn complex_transform(values: &Expr, rank: usize, is_inverse: bool) -> Result<Array> {
    let (shape, dtype) = describe(values, rank)?;
    let (input, output) = (values.astype(dtype).dense()?, Snapshot::uninitialised(shape, dtype)?);
    transform(FftKind::Complex, is_inverse, rank, &input, output)
}

fn rfft(values: &Expr) -> Result<Array> {
    let (shape, dtype) = describe(values, 1)?;
    if values.node()?.dtype.is_complex() {
        refuse!(Type, "rfft takes real numbers, not {dtype}; use fft");
    }
    let values = values.astype(dtype.real());
    let mut input = values.dense()?;
    if !input.address().is_multiple_of(dtype.size() as u64) {
        input = values.eval()?.snapshot()?;
    }
    let last = shape.len() - 1;
    let output = Snapshot::uninitialised(shape.shortened(last, shape[last] / 2 + 1), dtype)?;
    transform(FftKind::FromReal, false, 1, &input, output)
}

fn irfft(values: &Expr, length: Option<usize>) -> Result<Array> {
    let (shape, dtype) = describe(values, 1)?;
    let last = shape.len() - 1;
    let length = length.unwrap_or(2 * (shape[last] - 1));
    if length == 0 {
        refuse!(Shape, "irfft of the shape {shape:?} would have no elements; give it a length");
    }
    let with_last = |length| shape.spliced(last..last + 1, &[length]);
    // A copy, which cuFFT overwrites, cut or padded to the values that `length` needs.
    let (spectrum, given) =
        (Array::zeros(&*with_last(length / 2 + 1)?, dtype)?, shape[last].min(length / 2 + 1));
    spectrum.slice_axis(last, ..given)?.assign(values.readable()?.slice_axis(last, ..given)?)?;
    // NumPy ignores the imaginary parts that no real signal can have, and cuFFT does not.
    for place in [Some(0), length.is_multiple_of(2).then_some(length / 2)].into_iter().flatten() {
        let edge = spectrum.slice_axis(last, place)?;
        edge.assign(edge.real())?;
    }
    let output = Snapshot::uninitialised(with_last(length)?, dtype.real())?;
    transform(FftKind::ToReal, true, 1, &spectrum.snapshot()?, output)
}

/// Transforms the last `rank` axes of dense `input` into `output`, which is new.
#[expect(unsafe_code, reason = "calls cuFFT")]
fn transform(
    kind: FftKind,
    is_inverse: bool,
    rank: usize,
    input: &Snapshot,
    output: Snapshot,
) -> Result<Array> {
    static PLANS: Mutex<Vec<(FftProblem, FftPlan)>> = Mutex::new(Vec::new());
    let signal = if kind == FftKind::FromReal { input } else { &output }.layout.shape;
    let (stack, lengths) = signal.split_at(signal.len() - rank);
    let count: usize = lengths.iter().product();
    if signal.count() == 0 {
        return Ok(Array::of(output));
    }
    let signed = |number: &usize| number.cast_signed() as i64;
    let problem = FftProblem {
        kind,
        precision: input.dtype.precision(),
        // cuFFT refuses some plans with an axis of length 1, which changes nothing.
        lengths: lengths.iter().filter(|&&length| length > 1).map(signed).collect(),
        batch: stack.iter().map(signed).product(),
    };
    if problem.lengths.is_empty() {
        return Array::of(input.clone()).astype(output.dtype).eval();
    }

    let mut plans = lock(&PLANS);
    let (problem, mut plan) =
        if let Some(index) = plans.iter().position(|(known, _)| *known == problem) {
            plans.remove(index)
        } else {
            let plan = device::fft()?.plan(Gpu::get()?.context, &problem).map_err(Error::driver)?;
            (problem, plan)
        };
    let work_area = Snapshot::uninitialised(Shape::new(&[plan.work_size])?, DType::U8)?;
    // SAFETY: the three are separate, dense, aligned, and of the sizes and types that were planned.
    unsafe { plan.execute([input, &output, &work_area].map(Snapshot::address), is_inverse) }
        .map_err(Error::driver)?;
    plans.insert(0, (problem, plan));
    plans.truncate(KEPT_PLANS);
    drop(plans);

    let result = Array::of(output);
    if is_inverse {
        result.assign(&result * (1.0 / count as f64))?;
    }
    Ok(result)
}
