//! What runs at once. No axis means all elements in a row.

use gpusetup_array::{
    Array, Bounds, Combine, ConvolveMode, Expr, Fourier, Index, Order, Scaling, Side, Unique,
    next_fast_length,
};

use super::functions;
use crate::words::Mode;

type Axis = Option<isize>;

functions! {
    ROUTINES:
    /// `x[parts]`. With an `origin`, a bad index is the failure of the next wait, which names that text.
    fn index(x: Array, parts: Vec<Index>, origin: Bounds) -> Array { x.index(&parts, &origin)? }

    /// `x[parts] = values`, with an `origin` as for `index`.
    fn assign_at(x: Array, parts: Vec<Index>, values: Expr, origin: Bounds) -> () { x.assign_at(&parts, values, &origin)? }

    /// NumPy's `add.at`, `minimum.at` or `maximum.at`, with an `origin` as for `index`.
    fn combine_at(x: Array, parts: Vec<Index>, values: Expr, how: Combine, origin: Bounds) -> () { x.combine_at(&parts, values, how, &origin)? }

    /// NumPy's `take`, with an `origin` as for `index`.
    fn take(x: Expr, indices: Expr, axis: Axis, origin: Bounds) -> Array { x.take_with(indices, axis, &origin)? }

    /// NumPy's `take_along_axis`, with an `origin` as for `index`.
    fn take_along_axis(x: Array, indices: Expr, axis: isize, origin: Bounds) -> Array { x.take_along_axis(indices, axis, &origin)? }

    /// NumPy's `put_along_axis`, with an `origin` as for `index`.
    fn put_along_axis(x: Array, indices: Expr, values: Expr, axis: isize, origin: Bounds) -> () { x.put_along_axis(indices, values, axis, &origin)? }

    /// NumPy's `nonzero`.
    fn nonzero(x: Expr) -> Vec<Array> { x.nonzero()? }

    /// NumPy's `flatnonzero`.
    fn flatnonzero(x: Expr) -> Array { x.flat_nonzero()? }

    /// NumPy's `argwhere`.
    fn argwhere(x: Expr) -> Array { x.argwhere()? }

    /// NumPy's `unravel_index`.
    fn unravel_index(x: Expr, shape: Vec<usize>) -> Vec<Array> { x.unravel_index(shape)? }

    /// NumPy's `pad`, with a pair of widths for each axis and one of SciPy's modes.
    fn pad(x: Expr, widths: Vec<(usize, usize)>, mode: Mode) -> Array { x.pad(&widths, mode.0(0.0))? }

    /// NumPy's `pad`, with a pair of widths and a pair of constants for each axis.
    fn pad_with(x: Expr, widths: Vec<(usize, usize)>, values: Vec<(Expr, Expr)>) -> Array { x.pad_with(&widths, &values)? }

    /// NumPy's `diagflat`.
    fn diagflat(x: Expr, k: isize) -> Array { x.to_diagonal(k)? }

    /// NumPy's `concatenate`.
    fn concatenate(arrays: Vec<Expr>, axis: isize) -> Array { Array::concatenate(arrays, axis)? }

    /// NumPy's `stack`.
    fn stack(arrays: Vec<Expr>, axis: isize) -> Array { Array::stack(arrays, axis)? }

    /// NumPy's `roll`, along one axis.
    fn roll(x: Expr, shift: isize, axis: Axis) -> Array { x.roll(shift, axis)? }

    /// NumPy's `repeat`.
    fn repeat(x: Expr, repeats: Expr, axis: Axis) -> Array { x.repeat(repeats, axis)? }

    /// NumPy's `tile`.
    fn tile(x: Expr, repetitions: Vec<usize>) -> Array { x.tile(repetitions)? }

    /// NumPy's `diff`.
    fn diff(x: Expr, n: usize, axis: isize) -> Array { x.diff(n, axis)? }

    /// NumPy's `cumsum`.
    fn cumsum(x: Expr, axis: Axis) -> Array { x.cumsum(axis)? }

    /// NumPy's `cumprod`.
    fn cumprod(x: Expr, axis: Axis) -> Array { x.cumprod(axis)? }

    /// NumPy's `sort`, which is stable.
    fn sort(x: Expr, axis: Axis, descending: bool) -> Array { x.sort(axis, order(descending))? }

    /// NumPy's `argsort`, which is stable.
    fn argsort(x: Expr, axis: Axis, descending: bool) -> Array { x.argsort(axis, order(descending))? }

    /// NumPy's `partition`.
    fn partition(x: Expr, kth: Vec<isize>, axis: Axis) -> Array { x.partition(&kth, axis)? }

    /// NumPy's `argpartition`.
    fn argpartition(x: Expr, kth: Vec<isize>, axis: Axis) -> Array { x.argpartition(&kth, axis)? }

    /// NumPy's `lexsort`.
    fn lexsort(keys: Vec<Array>, axis: isize) -> Array { Array::lexsort(&keys, axis)? }

    /// NumPy's `isin`.
    fn isin(x: Expr, others: Expr) -> Array { x.is_in(others)? }

    /// NumPy's `searchsorted`.
    fn searchsorted(x: Expr, values: Expr, side: Side) -> Array { x.search_sorted(values, side)? }

    /// The distinct values, and those that are `wanted` of their indices, the inverse and their counts.
    fn unique(x: Expr, equal_nan: bool, wanted: (bool, bool, bool)) -> Vec<Array> {
        if wanted == (false, false, false) { vec![x.unique_values(equal_nan)?] } else { parts_of(&x.unique(equal_nan)?, wanted)? }
    }

    /// The same for whole slices along an axis.
    fn unique_along(x: Expr, axis: isize, wanted: (bool, bool, bool)) -> Vec<Array> { parts_of(&x.unique_along(axis)?, wanted)? }

    /// NumPy's `matmul`.
    fn matmul(x1: Expr, x2: Expr) -> Array { x1.matmul(x2)? }

    /// NumPy's `dot`.
    fn dot(x1: Expr, x2: Expr) -> Array { x1.dot(x2)? }

    /// NumPy's `tensordot`, with a list of axes for each side.
    fn tensordot(x1: Expr, x2: Expr, axes1: Vec<isize>, axes2: Vec<isize>) -> Array { x1.tensordot(x2, &axes1[..], &axes2[..])? }

    /// NumPy's `vecdot`.
    fn vecdot(x1: Expr, x2: Expr, axis: isize) -> Array { x1.vecdot(x2, axis)? }

    /// NumPy's `outer`.
    fn outer(x1: Expr, x2: Expr) -> Expr { x1.outer(x2)? }

    /// NumPy's `kron`.
    fn kron(x1: Expr, x2: Expr) -> Array { x1.kron(x2)? }

    /// NumPy's `cross`, along the last axes.
    fn cross(x1: Expr, x2: Expr) -> Array { x1.cross(x2)? }

    /// NumPy's `einsum`.
    fn einsum(subscripts: String, operands: Vec<Array>) -> Array { Array::einsum(&subscripts, &operands)? }

    /// NumPy's `correlate`.
    fn correlate(x: Expr, other: Expr, mode: ConvolveMode) -> Array { x.correlate(other, mode)? }

    /// SciPy's `fftconvolve`.
    fn fftconvolve(x: Expr, taps: Expr, mode: ConvolveMode, axes: Vec<isize>) -> Array { x.fft_convolve(taps, mode, &axes[..])? }

    /// The first length from `least` on whose transform is of the fastest kind.
    fn next_fast_len(least: usize) -> usize { next_fast_length(least) }

    /// NumPy's `convolve`.
    fn convolve(x: Expr, taps: Expr, mode: ConvolveMode) -> Array { x.convolve(taps, mode)? }

    /// SciPy's `convolve2d`.
    fn convolve2d(x: Expr, taps: Expr, mode: ConvolveMode) -> Array { x.convolve2d(taps, mode)? }

    /// The transform "fft", "ifft", "rfft" or "irfft", for pairs of an axis and its length or None.
    fn fourier(x: Expr, kind: Fourier, axes: Vec<(isize, Option<usize>)>, norm: Scaling) -> Array { x.fourier(kind, &axes, norm)? }
}

fn parts_of(
    found: &Unique,
    (indices, inverse, counts): (bool, bool, bool),
) -> gpusetup_array::Result<Vec<Array>> {
    let others = [
        indices.then(|| found.indices()),
        inverse.then(|| found.inverse()),
        counts.then(|| found.counts()),
    ];
    [found.values()].into_iter().chain(others.into_iter().flatten()).collect()
}

fn order(descending: bool) -> Order {
    if descending { Order::Descending } else { Order::Ascending }
}
