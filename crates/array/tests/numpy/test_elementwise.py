import numpy as np
import pytest
from cases import COMPLEX, EPSILONS, REAL, SHAPES, TYPES, refused, same

NUMPY_NAMES = {
    "neg": "negative", "not": "invert", "round": "rint", "is_nan": "isnan", "is_infinite": "isinf",
    "is_finite": "isfinite", "sub": "subtract", "mul": "multiply", "div": "divide", "pow": "power",
    "rem": "remainder", "bitand": "bitwise_and", "bitor": "bitwise_or", "bitxor": "bitwise_xor",
    "shl": "left_shift", "shr": "right_shift",
}  # fmt: skip
EXACT_UNARY = "neg not floor ceil trunc round real imag conj is_nan is_infinite is_finite".split()
UNARY = EXACT_UNARY + (
    "abs sign angle sqrt exp log log2 log10 sin cos tan arcsin arccos arctan sinh cosh tanh".split()
)
COMPARISONS = "equal not_equal less less_equal greater greater_equal".split()
BINARY = COMPARISONS + (
    "add sub mul div rem floor_divide pow minimum maximum arctan2 hypot".split()
    + "bitand bitor bitxor shl shr".split()
)
# NumPy takes complex numbers for these, and we do not.
REAL_ONLY = "log2 log10 arcsin arccos arctan minimum maximum".split() + COMPARISONS[2:]
# For complex numbers, only these are promised to treat infinities and NaN as NumPy does.
SPECIAL_COMPLEX = [*EXACT_UNARY, "angle", "add", "sub", "equal", "not_equal"]
# Real arithmetic is rounded correctly on both sides, and so must agree to the bit.
EXACT_REAL = "abs sign sqrt add sub mul div rem floor_divide minimum maximum".split()


def numpys(name, *operands):
    """NumPy's result, computed in f32 where its own would be f16."""
    function = getattr(np, NUMPY_NAMES.get(name, name))
    if name in ("round", "conj") and operands[0].dtype.kind in "bui":
        return operands[0]
    if name == "angle":
        return numpys("arctan2", operands[0].imag, operands[0].real)
    result = function(*operands)
    if result.dtype == "float16":
        return function(*(np.asarray(x, "float32") for x in operands))
    return result


def compare(gpu, name, theirs, ours):
    result, is_complex = gpu.call(name, *ours), any(np.iscomplexobj(x) for x in theirs)
    try:
        expected = numpys(name, *theirs)
    except (TypeError, OverflowError):
        return refused(result, "Type")
    if is_complex and name in REAL_ONLY:
        return refused(result, "Type")
    if name in EXACT_UNARY or (name in EXACT_REAL and not is_complex):
        return same(result, expected)
    if is_complex and name == "pow":
        # The rounding of the logarithm is multiplied by the exponent.
        growth = 1 + abs(np.log(theirs[0] + 0j) * theirs[1])
        # After an overflow, which part is NaN and which infinite is not promised.
        got = result.get()
        got = np.where(np.isfinite(got) | np.isfinite(expected), got, expected)
        return same(got, expected, EPSILONS, abs(expected) * np.nan_to_num(growth, posinf=1))
    return same(result, expected, EPSILONS, scale=int(is_complex and name == "log"))


def operand(cases, name, shape, dtype, is_complex):
    return cases.array(shape, dtype, special=not is_complex or name in SPECIAL_COMPLEX)


@pytest.mark.parametrize("name", UNARY)
def test_functions_of_one_array(gpu, cases, name):
    for dtype in TYPES:
        for shape in SHAPES:
            theirs, ours = operand(cases, name, shape, dtype, dtype in COMPLEX)
            compare(gpu, name, [theirs], [ours])


@pytest.mark.parametrize("name", BINARY)
def test_functions_of_every_pair_of_types(gpu, cases, name):
    for left in TYPES:
        for right in TYPES:
            is_complex = left in COMPLEX or right in COMPLEX
            for shape in [(29, 12), cases.pick(SHAPES)]:
                a, our_a = operand(cases, name, shape, left, is_complex)
                b, our_b = operand(cases, name, cases.broadcast_with(shape), right, is_complex)
                if name == "pow" and np.result_type(a, b).kind in "bui":
                    b, our_b = np.maximum(b, b.dtype.type(0)), our_b.maximum(False)
                compare(gpu, name, [a, b], [our_a, our_b])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", "add sub mul div rem floor_divide pow arctan2 hypot".split())
def test_every_pair_of_special_floats_and_the_sign_of_zero(gpu, name, dtype):
    magnitudes = np.array([0, 0.25, 0.5, 1, 2, 3, np.inf, np.nan], dtype)
    pairs = np.meshgrid(*[np.concatenate([magnitudes, -magnitudes])] * 2)
    got, expected = gpu.call(name, *map(gpu.put, pairs)).get(), numpys(name, *pairs)
    same(got, expected, EPSILONS)
    same(np.signbit(got[expected == 0]), np.signbit(expected[expected == 0]))


@pytest.mark.parametrize("name", BINARY)
def test_plain_numbers_on_either_side(gpu, cases, name):
    for dtype in TYPES:
        for number in [True, 2, 7, 300, -3, 2.0, -1.25, 0.5 + 2j]:
            is_complex = dtype in COMPLEX or isinstance(number, complex)
            theirs, ours = operand(cases, name, (45,), dtype, is_complex)
            if name == "pow" and np.result_type(theirs, number).kind in "bui":
                theirs, ours = np.maximum(theirs, False), ours.maximum(False)
                if number == -3:
                    refused(ours**number, "Value")
                    continue
            compare(gpu, name, [theirs, number], [ours, number])
            compare(gpu, name, [number, theirs], [number, ours])


@pytest.mark.parametrize("name", ["sin", "cos", "tan"])
def test_our_own_f64_sine_near_its_zeros_and_far_out(gpu, cases, name):
    """Sorted, so that threads meet small angles alone, large ones alone, and both."""
    turns = np.unique(np.rint(np.geomspace(1, 1e12, 50_000)))
    for angles in [
        turns * (np.pi / 2),
        -np.geomspace(1e-300, 1e300, 50_000),
        np.linspace(-9, 9, 9999),
    ]:
        same(gpu.call(name, gpu.put(angles)), getattr(np, name)(angles), EPSILONS / 2)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_quotient_of_zero_has_the_right_sign(gpu, cases, dtype):
    limits = np.finfo(dtype)
    sizes = np.array([0, limits.smallest_subnormal, 3, limits.max, np.inf, np.nan], dtype)
    zeros, divisors = np.array([[0], [-0.0]], dtype), np.concatenate([sizes, -sizes])
    same(1 / (gpu.put(zeros) / gpu.put(divisors)), 1 / (zeros / divisors))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_our_own_division_rounds_the_hardest_cases_right(gpu, cases, dtype):
    """Mantissas near all ones or all zeros, and quotients that are nearly exact or nearly a tie."""
    limits, rng, count = np.finfo(dtype), cases.rng, 1 << 18
    steps = rng.integers(0, 40, (2, count)).astype(dtype) * limits.eps
    edges = np.where(rng.random((2, count)) < 0.5, 1 + steps, 2 - steps)
    plain = (1 + rng.random((2, count))).astype(dtype)
    near_ties = (plain[0].astype(np.longdouble) + limits.eps / 2) * plain[1]
    # Sorted, so that threads meet moderate numbers alone, extreme ones alone, and both.
    scales = np.exp2(np.sort(rng.integers(limits.minexp - 30, limits.maxexp, count))).astype(dtype)
    for a, b in [
        edges,
        plain,
        (plain[0] * plain[1], plain[1]),
        (near_ties.astype(dtype), plain[1]),
    ]:
        for dividend, divisor in [(a, b), (a * scales, -b), (a, b * scales), (a * scales,) * 2]:
            same(gpu.put(dividend) / gpu.put(divisor), dividend / divisor)
    for divisor in [3, 7, 255, float(2 - limits.eps)]:
        same(gpu.put(plain * scales) / divisor, plain * scales / divisor)


def test_negative_integers_divide_as_in_python(gpu):
    a, b = np.array([[7, -7, 7, -7, 5, -(2**31)], [2, 2, -2, -2, 0, -1]], "int32")
    same(gpu.put(a).floor_divide(gpu.put(b)), np.array([3, -4, -4, 3, 0, -(2**31)], "int32"))
    same(gpu.put(a) % gpu.put(b), np.array([1, 1, -1, -1, 0, 0], "int32"))


def test_a_negative_element_as_exponent_rounds_toward_zero(gpu):
    bases, exponents = np.array([[2, 1, -1, -1, 0], [-1, -5, -5, -4, -1]])
    same(gpu.put(bases) ** gpu.put(exponents), np.array([0, 1, -1, 1, 0]))


@pytest.mark.parametrize("dtype", COMPLEX)
def test_complex_functions_on_their_branch_cuts_and_far_out(gpu, cases, dtype):
    parts = [(-4, 0.0), (-4, -0.0), (0, 0), (0.0, 3), (1e30, 1e30), (-1e-30, 1e-30), (200, 0)]
    values = np.array([complex(*pair) for pair in parts], dtype)
    for name in ["sqrt", "log", "angle", "abs", "sign", "tanh"]:
        compare(gpu, name, [values], [gpu.put(values)])
    same(gpu.put(values) ** 0.5, values**0.5, EPSILONS)


@pytest.mark.filterwarnings("ignore:Casting complex values")
@pytest.mark.parametrize("source", TYPES)
def test_astype(cases, source):
    for target in TYPES:
        # A float beyond an integer type's range has no defined value, in NumPy either.
        is_risky = np.dtype(source).kind in "fc" and np.dtype(target).kind in "ui"
        for shape in SHAPES:
            theirs, ours = cases.array(shape, source, special=not is_risky)
            if is_risky and np.dtype(target).kind == "u":
                theirs, ours = abs(theirs.real), ours.real().abs()
            same(ours.astype(target), theirs.astype(target))


@pytest.mark.parametrize("dtype", TYPES)
def test_if_else(cases, dtype):
    for other, shape in zip(TYPES, SHAPES[1:], strict=True):
        condition, our_condition = cases.array(cases.broadcast_with(shape), cases.pick(TYPES))
        yes, our_yes = cases.array(shape, dtype)
        no, our_no = cases.array(cases.broadcast_with(shape), other)
        same(our_condition.if_else(our_yes, our_no), np.where(condition, yes, no))
        same(our_condition.if_else(2, our_yes), np.where(condition, 2, yes))
        same(our_condition.if_else(1, 2.5), np.where(condition, 1, 2.5))


@pytest.mark.parametrize("dtype", ["uint8", "float32", "int64", "complex64"])
def test_choices_within_choices_and_within_conditions(gpu, cases, dtype):
    def grow(depth, leaves):
        if depth == 0:
            return cases.pick(leaves)
        (a, our_a), (b, our_b), (c, our_c) = (
            grow(cases.rng.integers(depth), leaves) for _ in "abc"
        )
        return cases.pick(
            [
                (np.where(a.real > 3, b, c), (our_a.real() > 3).if_else(our_b, our_c)),
                (np.where(a, b, 5), our_a.if_else(our_b, 5)),
                (np.where(a == b, c, a), our_a.equal(our_b).if_else(our_c, our_a)),
                ((a != b) + c, our_a.not_equal(our_b) + our_c),
            ]
        )

    for shape in [(7, 9), (3, 1024), (2, 1500)] * 8:
        shapes = [shape, shape, shape[1:], (shape[0], 1)]
        theirs, ours = grow(5, [cases.array(own, dtype, False, "dense") for own in shapes])
        same(ours, theirs)


@pytest.mark.parametrize("dtype", REAL)
def test_clip_and_with_imag(cases, dtype):
    for shape in SHAPES:
        (x, ours), (low, our_low) = cases.array(shape, dtype), cases.array(shape, cases.pick(REAL))
        same(ours.clip(our_low, 9), np.clip(x, low, 9))
        same(ours.clip(-0.5, our_low), np.clip(x, -0.5, low))
        same(ours.clip(-1.5, 3), np.clip(x, -1.5, 3))
        both = np.empty(shape, np.result_type(x, low, "complex64"))
        both.real, both.imag = x, low
        same(ours.with_imag(our_low), both)


def test_clip_ignores_a_bound_beyond_the_type(gpu):
    same(gpu.put(np.uint8([0, 255])).clip(-5, 300), np.uint8([0, 255]))


@pytest.mark.parametrize("length", [5, 40, 300])
def test_fused_and_single_steps_give_the_same_bits(gpu, cases, length):
    binary = ["add", "mul", "sub", "div", "not_equal"]
    for _ in range(12):
        types = TYPES[1 : cases.pick([4, 6, 7, 9])]
        leaves = [cases.array(cases.broadcast_with((9, 20)), t, False)[1] for t in types * 4]
        fused, single = list(leaves), list(leaves)
        for _ in range(length):
            a, b = cases.rng.integers(len(fused), size=2)
            name = cases.pick([*binary, "sin", "abs", "sqrt", "if_else", "astype"])
            dtype, number = cases.pick(types), int(cases.rng.integers(1, 200))
            for made in fused, single:
                arguments = {"if_else": [made[a], made[b]], "astype": [dtype]}.get(name, [])
                arguments = [made[a] + number] if name in binary else arguments
                made.append(gpu.call(name, made[-1], *arguments).run())
            single[-1] = single[-1].eval().run()
        same(fused[-1], single[-1].get())


def test_parts_that_are_broadcast_over_a_large_array(cases):
    shapes = [(1030, 1028), (1028,), (1030, 1)]
    (a, row, column), (our_a, our_row, our_column) = zip(
        *(cases.array(shape, "float32", layout="dense") for shape in shapes), strict=True
    )
    ours = our_a * (our_row * 2 + 1).abs().sqrt() - (our_column / 3).floor()
    same(ours, a * np.sqrt(abs(row * 2 + 1)) - np.floor(column / 3))


@pytest.mark.parametrize("dtype", TYPES)
def test_rows_long_enough_for_whole_tiles(cases, dtype):
    """Each type beside wider ones, so that every interpreter reads it in each of its fast ways."""
    for other in ["uint8", "float32", "int64", "float64", "complex128"]:
        for shape in [(3, 512), (2, 3, 1100), (3, 1027), (1, 514)]:
            a, our_a = cases.array(shape, other, special=False, layout="inset")
            for own in [shape, shape[-1:], (*shape[:-1], 1), ()]:
                b, our_b = cases.array(own, dtype, special=False, layout="dense")
                same(our_a - our_b, a - b)
                same(our_b - our_a, b - a)
                same((our_a + our_b).real().along(0).max(), (a + b).real.max(0))
                same((our_a + our_b).real().along(-1).min(), (a + b).real.min(-1))
                same((our_a - our_b).real().sum(), (a - b).real.sum(), 16, abs(a - b).sum())
                same(our_b.real().astype("float64") * our_a, b.real.astype("float64") * a)


def test_more_repeated_inputs_than_a_launch_keeps_at_hand(cases):
    """Each column is read in three widths."""
    theirs, ours = cases.array((3, 1024), "float32", False, "dense")
    columns = [cases.array((3, 1), "uint16", False, "dense") for _ in range(6)]
    for dtype in ["float32", "int64", "float64"]:
        theirs, ours = theirs.astype(dtype), ours.astype(dtype)
        for column, our_column in columns:
            theirs, ours = column - theirs, our_column - ours
    same(ours, theirs)
