//! Launches the kernel in which each result comes of a window around its place.

use crate::device::Extent;
use crate::device::kernel::{Embedded, THREADS, embedded};
use crate::engine::Snapshot;
use crate::error::refuse;
use crate::routines::image::{Image, SPAN, Span, for_each_axis, upload};
use crate::scalar::Number;
use crate::{Array, DType, Edge, Expr, Result};

/// The results of one thread.
const EACH: usize = 4;
/// One thread goes through whole windows, and must end long before a watchdog comes.
pub(super) const LARGEST_WINDOW: usize = 1 << 18;
const LARGEST_MEDIAN: usize = 1 << 12;
/// A median goes through its window up to once for each bit of a value, and mostly far less often.
const PASSES_OF_A_MEDIAN: usize = 32;

static KERNELS: [Embedded; 3] = [
    embedded!(STENCIL, c"stencil_u8"),
    embedded!(STENCIL, c"stencil_f32"),
    embedded!(STENCIL, c"stencil_f64"),
];

/// These two mirror `kernels/stencil.cu`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub(super) enum Action {
    Sum,
    SumOfAll,
    Minimum,
    Maximum,
    Median,
}

#[repr(C)]
struct Stencil {
    image: u64,
    weights: u64,
    out: u64,
    outside: Number,
    start: Number,
    channels: Extent,
    extents: [Extent; SPAN],
    sizes: [u32; SPAN],
    before: [u32; SPAN],
    count: u32,
    edge: u32,
    action: Action,
    writes_bytes: u32,
}

/// Whether `f32` is too coarse for a sum of so many terms that is to have this type. An integer must come
/// out within a half.
pub(super) fn needs_f64(result: DType, terms: usize) -> bool {
    if result.is_whole() && result.size() <= 2 {
        return terms << (8 * result.size()) > 100 << 16;
    }
    !DType::F32.holds(result) && !result.is_complex()
}

#[derive(Clone)]
pub(super) enum Weights {
    Ones,
    Known(Vec<f64>),
    OnGpu(Expr),
}

#[derive(Clone)]
pub(super) struct Window {
    pub weights: Weights,
    /// For each axis of the image.
    sizes: Vec<usize>,
    /// How much of it comes before the place of its result.
    before: Vec<usize>,
}

impl Window {
    pub(super) fn new(
        weights: Weights,
        sizes: Vec<usize>,
        origin: &[isize],
        image: &[usize],
    ) -> Result<Self> {
        let count = sizes.iter().fold(1, |count: usize, size| count.saturating_mul(*size));
        if sizes.len() != image.len() || !(1..=LARGEST_WINDOW).contains(&count) {
            refuse!(
                Shape,
                "a window for the shape {image:?} has as many axes and 1 to 2^18 elements, unlike {sizes:?}"
            );
        }
        let origin = for_each_axis("origin", if origin.is_empty() { &[0] } else { origin }, image)?;
        let before = |(&size, &origin): (&usize, _)| {
            (size / 2).checked_add_signed(origin).filter(|&before| before < size)
        };
        let Some(before) = sizes.iter().zip(&origin).map(before).collect() else {
            refuse!(Value, "the origin {origin:?} lies outside a window of the shape {sizes:?}");
        };
        Ok(Self { weights, sizes, before })
    }

    /// One in the shape of these weights.
    pub(super) fn of(weights: Expr, origin: &[isize], image: &[usize]) -> Result<Self> {
        let (sizes, dtype) = (weights.shape()?.to_vec(), weights.dtype()?);
        if dtype.is_complex() {
            refuse!(
                Type,
                "weights are real, not {dtype}; filter with their `real` and their `imag`"
            );
        }
        Self::new(Weights::OnGpu(weights), sizes, origin, image)
    }

    /// One that reaches along a single axis.
    pub(super) fn along(
        weights: Weights,
        size: usize,
        origin: isize,
        axis: usize,
        image: &[usize],
    ) -> Result<Self> {
        let (mut sizes, mut origins) = (vec![1; image.len()], vec![0; image.len()]);
        (sizes[axis], origins[axis]) = (size, origin);
        Self::new(weights, sizes, &origins, image)
    }

    /// Turned about the place of its result, as for a convolution.
    pub(super) fn reflected(self) -> Result<Self> {
        let weights = match self.weights {
            Weights::Ones => Weights::Ones,
            Weights::Known(weights) => Weights::Known(weights.into_iter().rev().collect()),
            Weights::OnGpu(weights) => {
                Weights::OnGpu(weights.viewable()?.reshape([-1])?.flip(0)?.into())
            }
        };
        let before =
            self.sizes.iter().zip(self.before).map(|(size, before)| size - 1 - before).collect();
        Ok(Self { weights, before, sizes: self.sizes })
    }

    #[expect(unsafe_code, reason = "launches a kernel")]
    pub(super) fn apply(
        &self,
        values: &Expr,
        action: Action,
        edge: Edge,
        dtype: DType,
    ) -> Result<Array> {
        let (shape, own) = (values.node()?.shape, values.dtype()?);
        let span = Span::covering(&shape, |axis| self.sizes[axis] > 1)?;
        let taps = self.sizes.iter().product::<usize>();
        if action == Action::Median && taps > LARGEST_MEDIAN {
            refuse!(Shape, "a median's window has at most 2^12 elements, unlike {:?}", self.sizes);
        }
        let summed = if matches!(action, Action::Sum | Action::SumOfAll) { taps } else { 1 };
        let image = Image::of(values, needs_f64(dtype, summed))?;
        let weights = match &self.weights {
            Weights::Ones => None,
            Weights::Known(weights) => {
                Some(upload(&[weights.len()], weights, image.work)?.snapshot()?)
            }
            Weights::OnGpu(weights) => Some(weights.astype(image.work).dense()?),
        };
        // The extremes of a mask are 0 and 1, so its bytes are those of a mask again.
        let is_mask = (own, dtype) == (DType::Bool, DType::Bool)
            && matches!(action, Action::Minimum | Action::Maximum);
        // As in SciPy, a `bool` drops the fraction too.
        let out = image.room(shape, if dtype == DType::Bool { DType::U8 } else { dtype })?;
        let (edge, outside) = edge.on_grid().code();
        let (outside, start) = match action {
            _ if is_mask => (f64::from(outside != 0.0), f64::from(action == Action::Minimum)),
            Action::Minimum => (outside, f64::INFINITY),
            _ => (outside, f64::NEG_INFINITY),
        };
        let job = Stencil {
            image: image.elements.address(),
            weights: weights.as_ref().map_or(0, Snapshot::address),
            out: out.address(),
            outside: Number::new(outside, image.work),
            start: Number::new(start, image.work),
            channels: Extent::new(span.channels(&shape)),
            extents: span.lengths(&shape).map(Extent::new),
            sizes: span.lengths(&self.sizes).map(|size| size as u32),
            before: span.axes().map(|axis| axis.map_or(0, |axis| self.before[axis] as u32)),
            count: shape.count() as u32,
            edge,
            action,
            writes_bytes: (out.dtype == DType::U8).into(),
        };
        let passes = if action == Action::Median { PASSES_OF_A_MEDIAN } else { 1 };
        let cost = EACH * (100 + taps * passes * 2 * image.cost());
        let threads = shape.count().div_ceil(EACH).next_multiple_of(THREADS);
        // SAFETY: the kernel takes one Stencil. The arrays are dense and of these lengths and types, and it
        // folds every place into the image.
        unsafe { KERNELS[image.kernel()].for_each(&job, threads, cost) }?;
        if is_mask {
            return Ok(Array::of(Snapshot { dtype, ..out }));
        }
        Array::of(out).astype(dtype).readable()
    }
}
