"""Long and wide expressions give the values of their single steps."""

import gpusetup_array as cp
import pytest
from cases import SUM_EPSILONS, TYPES, quick_for, thorough
from compare import agree, both, run, same

STEPS = [
    *(f"last {symbol} (a + number)" for symbol in ["+", "*", "-", "/", "!="]),
    *(f"cp.{name}(last)" for name in ["sin", "abs", "sqrt"]),
    "cp.where(last, a, b)",
    "last.astype(dtype)",
]


@pytest.mark.parametrize("length", [5, 40, thorough(300)])
def test_fused_and_single_steps_give_the_same_bits(cases, length):
    def take(steps, leaves, is_single):
        made = list(leaves)
        for text, a, b, dtype, number in steps:
            names = {"last": made[-1], "a": made[a], "b": made[b], "dtype": dtype, "number": number}
            made.append(eval(text, {"cp": cp}, names))
            if is_single:
                cp.evaluate(made[-1])
        # Only the last outlives this call, which leaves the others free to fuse.
        return made[-1]

    for _ in range(12):
        types, rng = TYPES[1 : cases.pick([4, 9, 11, 12, 14])], cases.rng
        leaves = [cases.array(cases.broadcast_with((9, 20)), t, False).ours for t in types * 2]
        steps = [
            (cases.pick(STEPS), *rng.integers(count, size=2), cases.pick(types), count % 126 + 1)
            for count in range(len(leaves), len(leaves) + length)
        ]
        fused = take(steps, leaves, is_single=False).get()
        same(take(steps, leaves, is_single=True), fused)


@pytest.mark.parametrize(
    "dtype", quick_for(["int8", "float32"], ["int8", "uint64", "float32", "complex128"])
)
def test_reductions_along_a_short_axis_within_an_expression(cases, dtype):
    for shape, axis in [((50, 3), 1), ((2, 5, 9), 0), ((6, 4, 7), 1), ((3,), 0), ((0, 3), 1)]:
        a, b, c = (cases.array(cases.broadcast_with(shape), dtype, False) for _ in "abc")
        whole = cases.array(shape, dtype, False)
        for text in [
            "abs(whole - a).max(axis, keepdims=keeps) * 2",
            "xp.where(abs(a) > 1, whole, b).real.min(axis, keepdims=keeps) + 1",
            "xp.where(whole.any(axis), (whole * a).sum(axis), (whole + b).prod(axis))",
            # The first has too many inputs, and the others have parts that cannot be cut.
            "(whole * a + b * c).sum(axis, keepdims=keeps) / 3",
            "(whole * whole.sum(axis, keepdims=True)).sum(axis) / 3",
            "(whole + xp.arange(shape[-1])).sum(axis) / 3",
        ]:
            names = {"whole": whole, "a": a, "b": b, "c": c, "shape": shape, "axis": axis}
            agree(text, SUM_EPSILONS, 1e3, keeps=cases.pick([True, False]), **names)


def test_a_short_reduction_may_be_assigned_to_its_own_input(cases):
    a = cases.array((700, 3), "int32", False, "dense")
    run("a[:, 1] = a.sum(1) * 2; a[:, 0] = a[::-1].max(1) + 1", a=a)
    agree("a", a=a)


@pytest.mark.parametrize("dtype", quick_for(["uint8"], ["uint8", "float32", "complex64"]))
def test_large_inputs_that_are_transposed(cases, dtype):
    a, b = (cases.array((1030, 1030), dtype, False, "dense") for _ in "ab")
    agree("a - b.T, a.T[::-1] + b.T", a=a, b=b)
    run("a += a.T", a=a)
    agree("a", a=a)


def test_parts_that_are_broadcast_over_a_large_array(cases):
    shapes = {"a": (1030, 1028), "row": (1028,), "column": (1030, 1)}
    arrays = {name: cases.array(shape, "float32", layout="dense") for name, shape in shapes.items()}
    agree("a * xp.sqrt(abs(row * 2 + 1)) - xp.floor(column / 3)", **arrays)


@pytest.mark.parametrize("dtype", quick_for(["int8", "float16", "float32"]))
def test_rows_long_enough_for_whole_tiles(cases, dtype):
    """Each type beside wider ones, so that every interpreter reads it in each of its fast ways."""
    for other in ["uint8", "float32", "int64", "float64", "complex128"]:
        for shape in [(3, 512), (2, 3, 1100), (3, 1027), (1, 514)]:
            a = cases.array(shape, other, special=False, layout="inset")
            for own in [shape, shape[-1:], (*shape[:-1], 1), ()]:
                b = cases.array(own, dtype, special=False, layout="dense")
                agree("a - b, b - a, b.real.astype('float64') * a", a=a, b=b)
                agree("(a + b).real.max(0), (a + b).real.min(-1)", a=a, b=b)
                scale = abs(a.theirs - b.theirs).sum(dtype="float64")
                # The sum of so many would not fit in f16.
                wide = "float32" if (other, dtype) == ("uint8", "float16") else None
                agree("(a - b).real.sum(dtype=wide)", SUM_EPSILONS, scale, a=a, b=b, wide=wide)


def test_more_repeated_inputs_than_a_launch_keeps_at_hand(cases):
    """Each column is read in three widths."""
    total = cases.array((3, 1024), "float32", False, "dense")
    columns = [cases.array((3, 1), "uint16", False, "dense") for _ in range(6)]
    for dtype in ["float32", "int64", "float64"]:
        total = both("total.astype(dtype)", total=total, dtype=dtype)
        for column in columns:
            total = both("column - total", column=column, total=total)
    same(total.ours, total.theirs)
