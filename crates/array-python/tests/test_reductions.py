"""Reductions, running sums and products, differences and norms."""

import gpusetup_array as cp
import numpy as np
import pytest
from cases import COMPLEX, FLOAT, SHAPES, SUM_EPSILONS, TYPES, thorough
from compare import agree, both, gives, in_numpy, refused, refused_by_both, run, uploaded

pytestmark = pytest.mark.filterwarnings("ignore:Mean of empty", "ignore:Degrees of freedom")

METHODS = "sum prod min max argmin argmax any all mean var std".split()
NAMES = [*METHODS, "count_nonzero", "linalg.norm"]
# Short and long rows and columns, some long enough for several chunks.
LARGER = [(3, 1000), (1000, 3), (130, 259), (2, 70, 5, 33), (20_011,)]


def wide(values, even_integers=False):
    """With more digits than f64, since NumPy's own sums along outer axes lose some."""
    is_inexact = even_integers or values.dtype.kind in "fc"
    return values.astype(np.result_type(values, np.longdouble)) if is_inexact else values


def compare(name, a, options="", as_method=False, operand="a", **names):
    text = f"({operand}).{name}({options})" if as_method else f"xp.{name}({operand}, {options})"
    values = np.asarray(in_numpy(operand, a=a, **names))

    def numpys(values):
        return np.asarray(in_numpy(f"xp.{name}(a, {options})", a=values))

    if values.dtype.kind == "c" and name in ("min", "max", "argmin", "argmax"):
        return refused(TypeError if values.size else (TypeError, ValueError), text, a=a, **names)
    try:
        dtype = numpys(values).dtype
    except ValueError:
        assert values.size == 0
        return refused(ValueError, text, a=a, **names)
    expected = numpys(wide(values, dtype.kind == "f")).astype(dtype)
    magnitudes, epsilons, scale = abs(values.astype("complex128")), SUM_EPSILONS, 0
    if name in ("sum", "mean"):
        scale = numpys(magnitudes)
    elif name in ("var", "std"):
        # The mean is rounded before it is subtracted.
        given = in_numpy(f"dict({options})")
        size = magnitudes.mean(given.get("axis"), keepdims=given.get("keepdims", False))
        scale = size**2 if name == "var" else size
    elif name != "linalg.norm":
        epsilons = 2 * (values.size // max(expected.size, 1)) if name == "prod" else 0
    if dtype == "float16" and name in ("std", "linalg.norm"):
        # Small squares underflow, in NumPy too.
        scale = np.maximum(scale, 0.1)
    return gives(text, expected, epsilons, scale, a=a, **names)


def any_axes(cases, name, rank):
    chosen = [axis - cases.pick([0, rank]) for axis in range(rank) if cases.pick([True, False])]
    if name.startswith("arg") or name == "linalg.norm":
        return cases.pick(chosen) if chosen else None
    return tuple(chosen)


@pytest.mark.parametrize("shapes", [SHAPES, thorough(LARGER)], ids=["small", "larger"])
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("dtype", TYPES)
def test_any_axes(cases, name, dtype, shapes):
    may_overflow = name in ("prod", "var", "std", "linalg.norm")
    for shape in shapes:
        special = cases.pick([True, False]) and dtype not in COMPLEX
        a = cases.array(shape, dtype, special and not (may_overflow and dtype in FLOAT))
        if name == "prod" and dtype in FLOAT + COMPLEX:
            a = both("a / 1024 + 1", a=a)
        elif may_overflow and dtype == "float16":
            a = both("a / 8", a=a)
        compare(name, a)
        for _ in range(2):
            options = f"axis={any_axes(cases, name, len(shape))}, keepdims={cases.pick([0, 1]) > 0}"
            compare(name, a, options, as_method=name in METHODS and cases.pick([True, False]))


@pytest.mark.parametrize("dtype", FLOAT)
@pytest.mark.parametrize("name", NAMES)
def test_infinities_and_nan_among_few(name, dtype):
    a = uploaded([[1, 2, 3], [1, np.inf, 3], [-np.inf, np.inf, 0], [2, np.nan, np.nan]], dtype)
    agree(f"xp.{name}(a, axis=1)", SUM_EPSILONS, a=a)


@pytest.mark.parametrize(
    "shape", [(200_017,), *map(thorough, [(3_000_017,), (1500, 2001), (300_001, 8), (9, 300_001)])]
)
def test_fused_with_their_input_over_many_chunks(cases, shape):
    a = cases.array(shape, "float32", special=False, layout="dense")
    b = cases.array(shape[-1:], "uint8")
    for axis in range(len(shape)):
        for name in ["sum", "argmax"]:
            compare(name, a, f"axis={axis}", operand="a * b - 3", b=b)


@pytest.mark.parametrize("dtype", ["uint8", "float32", "int64"])
@pytest.mark.parametrize(("shape", "axis"), [((70_001,), 0), ((9001, 3), 0), ((2, 9001), 1)])
def test_the_first_of_equal_extremes_wins_across_chunks(cases, dtype, shape, axis):
    values = np.ones(shape, dtype)
    for extreme in [0, 2]:
        values.flat[cases.rng.integers(values.size, size=12)] = extreme
    agree("a.argmax(axis), a.argmin(axis), a.max(axis)", a=uploaded(values), axis=axis)
    if dtype == "float32":
        values.flat[cases.rng.integers(values.size, size=5)] = np.nan
        agree("a.argmax(axis), a.argmin(axis), a.min(axis)", a=uploaded(values), axis=axis)


@pytest.mark.parametrize("first", [1e6, 0], ids=["usual", "an outlier"])
def test_a_variance_keeps_its_digits_far_from_zero(cases, first):
    values = cases.rng.normal(1e6, 3, 20_011).astype("float32")
    values[0] = first
    gives("a.var()", wide(values).var().astype("float32"), SUM_EPSILONS, a=uploaded(values))


@pytest.mark.parametrize("length", [3, 50])
def test_a_sum_of_negative_zeros_is_positive(length):
    a = uploaded(np.full((2, length), -0.0))
    agree("[1 / x for x in (a.sum(1), a.mean(1), a.sum(), (a * 1).sum(1))], 1 / a.sum(1)", a=a)


def test_a_variance_that_overflows_is_infinite():
    a = uploaded([3e38, -3e38] * 50, "float32")
    gives("a.var(), a[:2].var(), (a / 1e10).var()", [np.float32("inf")] * 3, a=a)


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["argmin", "var", "mean"])
def test_statistics_of_values_that_are_too_many_to_store(cases, name):
    compare(name, cases.array((700, 400), "float32", special=False), "axis=1", operand="a * 2")


@pytest.mark.parametrize("dtype", TYPES)
def test_dtype_is_the_type_that_is_summed_in(cases, dtype):
    a = uploaded(cases.rng.integers(0, 3, (4, 5)), dtype)
    for target in TYPES:
        name = cases.pick(["sum", "prod", "cumsum", "cumprod"])
        agree(f"xp.{name}(a, axis=1, dtype=t)", a=a, t=target)
    agree("a.mean(0, 'complex128'), a.real.var(1, 'float64')", SUM_EPSILONS, a=a)
    agree("xp.full(300, 100, t).sum(dtype='int8')", t="int16" if dtype != "bool" else bool)


def test_f16_is_summed_in_f32():
    agree("xp.ones(5000, 'float16').sum(), xp.full(5000, 100, 'float16').mean()")


@pytest.mark.parametrize("name", [*METHODS, "cumsum", "cumprod"])
def test_out_is_written_and_returned(cases, name):
    a = cases.array((4, 6), "float64", special=False)
    result = getattr(a.theirs, name)(1)
    out = cases.writable(result.shape, result.dtype)
    run(f"assert a.{name}(axis=1, out=out) is out", a=a, out=out)
    agree("out", SUM_EPSILONS, 10, out=out)
    refused_by_both(ValueError, f"xp.{name}(a, axis=1, out=out[1:])", a=a, out=out)


@pytest.mark.parametrize("name", ["var", "std"])
def test_degrees_of_freedom(cases, name):
    for dtype in ["int16", "float32", "complex128"]:
        a = cases.array((5, 9), dtype, special=False)
        for options in ["ddof=1", "axis=0, ddof=2", "axis=1, correction=1.5", "axis=0, ddof=6"]:
            compare(name, a, options)


@pytest.mark.parametrize("name", [*NAMES, "cumsum", "cumprod", "diff"])
def test_an_axis_that_is_not_there(name):
    for axis in [2, -3]:
        text = f"xp.{name}(xp.ones((2, 3)), axis={axis})"
        refused_by_both(np.exceptions.AxisError, text)


def test_an_axis_twice():
    refused_by_both(ValueError, "xp.ones((2, 3)).sum((0, -2))")


@pytest.mark.parametrize("dtype", ["int32", "float64"])
def test_the_norm_of_3_4_5(dtype):
    assert cp.linalg.norm(cp.array([3, 4, 5], dtype)).get() == 7.0710678118654755


@pytest.mark.parametrize("dtype", TYPES)
def test_norms_of_other_orders(cases, dtype):
    a = cases.array((3, 4, 5), dtype, special=False)
    for order in [0, 1, 2, 3, np.inf, -np.inf]:
        agree("xp.linalg.norm(a[0, 0], n), xp.linalg.norm(a, n, 1)", SUM_EPSILONS, a=a, n=order)
    for order in [None, "fro", 1, np.inf]:
        text = "xp.linalg.norm(a[0], n), xp.linalg.norm(a, n, (2, 0), keepdims=True)"
        agree(text, SUM_EPSILONS, a=a, n=order)
    refused_by_both(ValueError, "xp.linalg.norm(a[0, 0], 'fro')", a=a)


@pytest.mark.parametrize(
    "shapes", [SHAPES, thorough([*LARGER, (4200, 33), (2, 5000, 3)])], ids=["small", "larger"]
)
@pytest.mark.parametrize("dtype", TYPES)
def test_cumsum(cases, dtype, shapes):
    for shape in shapes:
        # The running sum of one repeated value would leave the range of f16.
        make = cases.writable if dtype == "float16" else cases.array
        a = make(shape, dtype, special=np.prod(shape) < 99 and dtype not in COMPLEX)
        for axis in [None, *range(-len(shape), 0)]:
            expected = wide(a.theirs).cumsum(axis).astype(a.theirs.cumsum(axis).dtype)
            scale = abs(a.theirs.astype("complex128")).cumsum(axis)
            gives("a.cumsum(axis)", expected, SUM_EPSILONS, scale, a=a, axis=axis)


@pytest.mark.parametrize("dtype", TYPES)
def test_cumprod(cases, dtype):
    for shape in [*SHAPES[:-1], (2, 5000)]:
        # Odd integers never wrap to zero, and these floats have exact products.
        factors = {"b": [1] * 30 + [0], "f": [1, -1], "c": [1, -1, 1j]}
        values = cases.rng.choice(factors.get(np.dtype(dtype).kind, [1, 3, 127]), shape)
        for axis in [None, *range(-len(shape), 0)]:
            agree("xp.cumprod(a, axis)", a=uploaded(values, dtype), axis=axis)
    agree("a.cumprod()", SUM_EPSILONS, a=cases.array((3,), dtype, special=False))


@pytest.mark.parametrize("name", ["cumulative_sum", "cumulative_prod"])
def test_the_standards_running_sums_and_products(cases, name):
    for dtype in TYPES:
        a = uploaded(cases.rng.integers(1, 4, (3, 5)), dtype)
        agree(f"xp.{name}(a[0]), xp.{name}(a, axis=-1, dtype='complex64')", a=a)
        agree(f"[xp.{name}(x, axis=0, include_initial=True) for x in (a, a[:0])]", a=a)
    refused_by_both(ValueError, f"xp.{name}(a)", a=a)


@pytest.mark.parametrize("dtype", TYPES)
def test_diff(cases, dtype):
    a = cases.array((4, 7), dtype)
    for options in ["", "2", "0", "9", "axis=0", "prepend=a[:, :2]", "2, 0, append=a[:1]"]:
        agree(f"xp.diff(a, {options})", a=a)
    refused_by_both(ValueError, "xp.diff(a, -1)", a=a)


@pytest.mark.parametrize(("given", "out"), [("f2", "f4"), ("i4", "u4"), ("f4", "i4")])
def test_the_type_of_out_counts(given, out):
    a = uploaded([60000, 60000, 1], given)
    agree(f"xp.sum(a, out=xp.zeros((), {out!r}))", a=a)
    agree(f"xp.cumsum(a, out=xp.zeros(3, {out!r}))", a=a)
    refused(TypeError, "xp.sum(a, out=np.zeros(()))", a=a)
