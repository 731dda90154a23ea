"""Sorting, searching and sets."""

import numpy as np
import pytest
from cases import COMPLEX, FLOAT, REAL, SHAPES, TYPES, thorough
from compare import agree, both, gives, on_gpu, refused_by_both, run, same, same_values, uploaded


def with_ties(cases, shape, dtype):
    if dtype in COMPLEX:
        return both("xp.round(a)", a=cases.array(shape, dtype, special=False))
    return cases.array(shape, dtype)


def compare_sorts(a, axis):
    agree("xp.sort(a, axis=axis), xp.argsort(a, axis=axis, stable=True)", a=a, axis=axis)


@pytest.mark.parametrize("dtype", TYPES)
def test_sort_and_argsort(cases, dtype):
    for shape in SHAPES[1:]:
        a = with_ties(cases, shape, dtype)
        compare_sorts(a, cases.pick([None, *range(-len(shape), len(shape))]))


@pytest.mark.parametrize(
    "shape", [(9001,), *map(thorough, [(70_001,), (3, 4097), (4097, 3), (700, 17)])]
)
@pytest.mark.parametrize("dtype", ["uint8", "float32", "int64", "complex128"])
def test_long_rows_and_many_rows(cases, dtype, shape):
    compare_sorts(with_ties(cases, shape, dtype), -1)


def test_each_length_around_the_share_of_a_thread_a_team_and_a_block(cases):
    for length in [15 * 2**power + step for power in (0, 1, 6, 7, 8) for step in (-1, 0, 1)]:
        compare_sorts(cases.array((3, length), "int32"), 1)


def test_rows_that_are_in_order_already_or_in_reverse():
    a = uploaded(np.arange(8000) // 3, "int32")
    for text in ["a", "a[::-1]", "a * 0"]:
        compare_sorts(both(text, a=a), 0)


@pytest.mark.parametrize("dtype", TYPES)
def test_descending_keeps_ties_in_their_order(cases, dtype):
    a = uploaded(np.round(cases.values((3, 40), dtype, special=False)), dtype)
    order = 39 - np.argsort(a.theirs[:, ::-1], stable=True)[:, ::-1]
    gives("xp.argsort(a, descending=True, stable=True)", order, a=a)
    gives("xp.sort(a, descending=True)", np.sort(a.theirs)[:, ::-1], a=a)


@pytest.mark.parametrize("dtype", FLOAT)
def test_both_zeros_are_equal_and_nan_of_either_sign_comes_last(dtype):
    a = uploaded([np.nan, 0.0, -np.nan, -0.0, np.inf, 0.0, -np.inf, np.nan, -0.0], dtype)
    compare_sorts(a, 0)
    same_values(np.signbit(on_gpu("xp.sort(a, stable=True)", a=a).get()[1:5]), [False, True] * 2)


@pytest.mark.parametrize("dtype", COMPLEX)
def test_complex_numbers_with_nan_sort_as_in_numpy(dtype):
    parts = [np.nan, 2, -1]
    a = uploaded([complex(real, imag) for real in parts for imag in parts], dtype)
    agree("xp.argsort(a, stable=True)", a=a)


def test_the_method_sorts_in_place_and_the_function_does_not(cases):
    a = cases.array((5, 9), "int16", layout="dense")
    earlier = both("a + 1", a=a)
    for statement in ["xp.sort(a)", "a[::2].sort(axis=0)", "assert a.sort() is None"]:
        run(statement, a=a)
        agree("a, a.argsort(kind='stable')", a=a)
    same(earlier.ours, earlier.theirs)


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("dtype", REAL)
def test_searchsorted(cases, dtype, side):
    for length, shape in [(0, (3,)), (1, ()), (50, (0,)), (50, (4, 30)), (1025, (300,))]:
        a = uploaded(np.sort(cases.values((length,), dtype)))
        b = cases.array(shape, cases.pick([dtype, cases.pick(REAL)]))
        agree("xp.searchsorted(a, b, side=side)", a=a, b=b, side=side)
    agree("xp.searchsorted(a, 2.5, side), xp.searchsorted(a, 1, side)", a=a, side=side)
    a, b = cases.array((50,), dtype), cases.array((20,), dtype)
    agree("xp.searchsorted(a, b, side=side, sorter=xp.argsort(a))", a=a, b=b, side=side)


def test_searchsorted_refuses_a_matrix_and_an_unknown_side():
    refused_by_both(ValueError, "xp.searchsorted(xp.ones((2, 2)), 1)")
    refused_by_both(ValueError, "xp.searchsorted(xp.ones(2), 1, side='middle')")


@pytest.mark.parametrize("dtype", TYPES)
def test_unique(cases, dtype):
    for shape in [(), (0,), (1,), (2051,), (3, 4, 8)]:
        a = with_ties(cases, shape, dtype)
        agree("xp.unique(a, return_index=True, return_inverse=True, return_counts=True)", a=a)
        agree("xp.unique(a)", a=a)
    for options in ["", "return_index=True", "return_inverse=True", "return_counts=True"]:
        agree(f"xp.unique(a, {options})", a=a)


@pytest.mark.parametrize("dtype", TYPES)
def test_the_standards_sets_keep_each_nan_apart(cases, dtype):
    a = with_ties(cases, (6, 11), dtype)
    # NumPy's own functions of these names promise no order.
    found = np.unique(a.theirs, True, True, True, equal_nan=False)
    expected = dict(zip(["values", "indices", "inverse_indices", "counts"], found, strict=True))
    gives("xp.unique_values(a)", expected["values"], a=a)
    for name, fields in [
        ("unique_all", tuple(expected)),
        ("unique_counts", ("values", "counts")),
        ("unique_inverse", ("values", "inverse_indices")),
    ]:
        result = on_gpu(f"xp.{name}(a)", a=a)
        assert result._fields == fields
        same(result, [expected[field] for field in fields])


@pytest.mark.parametrize("dtype", ["uint8", "float32", "complex128"])
def test_partitions_and_several_keys(cases, dtype):
    a, b = (with_ties(cases, (3, 30), dtype) for _ in "ab")
    agree("xp.partition(a, [4, -1])[:, [4, -1]], xp.partition(a, 1, axis=0)[1]", a=a)
    agree("xp.take_along_axis(a, xp.argpartition(a, 7), 1)[:, 7]", a=a)
    agree("xp.lexsort([a, b != 0]), xp.lexsort(a), xp.lexsort((a, b), axis=0)", a=a, b=b)
    refused_by_both(ValueError, "xp.argpartition(a, 30)", a=a)


@pytest.mark.parametrize("dtype", ["bool", "int16", "float32"])
def test_unique_slices_and_isin(cases, dtype):
    for shape, axis in [((40, 3), 0), ((2, 25, 2), 1), ((9,), 0), ((0, 2), 0)]:
        a = uploaded(cases.rng.integers(-1, 2, shape), dtype)
        agree("xp.unique(a, True, True, True, axis)", a=a, axis=axis)
    a = cases.array((6, 7), dtype)
    agree("xp.isin(a, a[0]), xp.isin(a, [1, 2.5], invert=True), xp.isin(a, a[:0])", a=a)
