import numpy as np
import pytest
from cases import COMPLEX, SHAPES, TYPES, refused, same

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

NAMES = "sum prod min max argmin argmax any all mean var std norm".split()
# A sum may differ from the exact one by so many epsilons of the sum of its terms' magnitudes.
SUM_EPSILONS = 16
# Short and long rows and columns, some long enough for several chunks.
LARGER = [(3, 1000), (1000, 3), (130, 259), (2, 70, 5, 33), (20_011,)]


def wide(values, even_integers=False):
    """With more digits than f64, since NumPy's own sums along outer axes lose some."""
    is_inexact = even_integers or values.dtype.kind in "fc"
    return values.astype(np.result_type(values, np.longdouble)) if is_inexact else values


def numpys(name, values, axes, keepdims):
    if name == "norm":
        values = values if values.dtype.kind in "fc" else values.astype("float64")
        return np.sqrt((values.real**2 + values.imag**2).sum(axes, keepdims=keepdims))
    if not name.startswith("arg"):
        return getattr(np, name)(values, axes, keepdims=keepdims)
    # NumPy takes one axis here, so the others are merged into it.
    axes = sorted(axis % values.ndim for axis in axes)
    moved = np.moveaxis(values, axes, range(len(axes)))
    merged = moved.reshape((int(np.prod(moved.shape[: len(axes)])), *moved.shape[len(axes) :]))
    places = getattr(np, name)(merged, 0)
    return np.expand_dims(places, axes) if keepdims else places


def compare(name, values, ours, axes, keepdims=False):
    if values.dtype.kind == "c" and name in ("min", "max", "argmin", "argmax"):
        return refused(ours, "Type")
    try:
        dtype = numpys(name, values, axes, keepdims).dtype
    except ValueError:
        return refused(ours, "Shape")
    exact = numpys(name, wide(values, dtype.kind == "f"), axes, keepdims)
    expected = np.asarray(exact).astype(dtype)
    if name in ("sum", "mean"):
        scale = numpys(name, abs(values.astype("complex128")), axes, keepdims)
        return same(ours, expected, SUM_EPSILONS, scale)
    if name in ("var", "std"):
        # The mean is rounded before it is subtracted.
        size = numpys("mean", abs(values.astype("complex128")), axes, keepdims)
        return same(ours, expected, SUM_EPSILONS, size**2 if name == "var" else size)
    count = values.size // max(expected.size, 1)
    return same(ours, expected, {"prod": 2 * count, "norm": SUM_EPSILONS}.get(name, 0))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("dtype", TYPES)
def test_any_axes(gpu, cases, name, dtype):
    for shape in SHAPES + LARGER:
        special = cases.pick([True, False]) and dtype not in COMPLEX
        special &= name not in ("prod", "var", "std", "norm") or not dtype.startswith("float")
        values, ours = cases.array(shape, dtype, special)
        if name == "prod" and values.dtype.kind in "fc":
            values, ours = values / 1024 + 1, ours / 1024 + 1
        compare(name, values, gpu.call(name, ours), tuple(range(len(shape))))
        for _ in range(2):
            chosen = [axis for axis in range(len(shape)) if cases.pick([True, False])]
            axes = tuple(axis - cases.pick([0, len(shape)]) for axis in chosen)
            keepdims = cases.pick([True, False])
            along = ours.along(axes).keep_dims() if keepdims else ours.along(axes)
            compare(name, values, gpu.call(name, along), axes, keepdims)


@pytest.mark.parametrize("name", NAMES)
def test_infinities_and_nan_among_few(gpu, cases, name):
    values = np.float32([[1, 2, 3], [1, np.inf, 3], [-np.inf, np.inf, 0], [2, np.nan, np.nan]])
    compare(name, values, gpu.call(name, gpu.put(values).along(1)), (1,))


@pytest.mark.parametrize("shape", [(3_000_017,), (1500, 2001), (300_001, 8), (9, 300_001)])
def test_fused_with_their_input_over_many_chunks(gpu, cases, shape):
    a, our_a = cases.array(shape, "float32", special=False, layout="dense")
    b, our_b = cases.array(shape[-1:], "uint8")
    for axis in range(len(shape)):
        for name in ["sum", "argmax"]:
            compare(name, a * b - 3, gpu.call(name, (our_a * our_b - 3).along(axis)), (axis,))


@pytest.mark.parametrize("dtype", ["int32", "float64"])
def test_the_norm_of_3_4_5(gpu, dtype):
    assert gpu.put(np.array([3, 4, 5], dtype)).norm().get() == 7.0710678118654755


@pytest.mark.parametrize("dtype", TYPES)
def test_cumsum(cases, dtype):
    for shape in [*SHAPES, *LARGER, (4200, 33), (2, 5000, 3)]:
        values, ours = cases.array(
            shape, dtype, special=np.prod(shape) < 99 and dtype not in COMPLEX
        )
        for axis in [None, *range(-len(shape), 0)]:
            expected = wide(values).cumsum(axis).astype(values.cumsum(axis).dtype)
            scale = abs(values.astype("complex128")).cumsum(axis)
            same(ours.cumsum(axis), expected, SUM_EPSILONS, scale)
