import numpy as np
import pytest
from cases import COMPLEX, REAL, SHAPES, TYPES, WHOLE, refused, same
from remote import CrateError


@pytest.mark.parametrize("dtype", TYPES)
def test_nonzero(cases, dtype):
    for shape in [*SHAPES[1:], (4096,), (4097,), (131, 257)]:
        values, ours = cases.array(shape, dtype)
        for mask, our_mask in [(values, ours), (values.real > 9, ours.real() > 9)]:
            for found, expected in zip(our_mask.nonzero().results(), mask.nonzero(), strict=True):
                same(found, expected)


@pytest.mark.parametrize(("side", "share"), [(2000, 0.05), (3001, 0.001), (4200, 0.3)])
def test_nonzero_of_many_blocks_and_of_several_tiles_in_each(gpu, cases, side, share):
    mask = cases.rng.random((side, side)) < share
    for found, expected in zip(gpu.put(mask).nonzero().results(), mask.nonzero(), strict=True):
        same(found, expected)


@pytest.mark.parametrize("dtype", TYPES)
def test_select(cases, dtype):
    for shape in [*SHAPES, (131, 57)]:
        values, ours = cases.array(shape, dtype)
        for rank in range(max(len(shape) - 3, 0), len(shape) + 1):
            mask, our_mask = cases.array(shape[:rank], "bool")
            same(ours.select(our_mask), values[mask])
    refused(ours.select(ours.astype("uint8")), "Type")
    refused(ours.select(our_mask[1:]), "Shape")


@pytest.mark.parametrize("dtype", TYPES)
def test_take(gpu, cases, dtype):
    for shape in SHAPES[3:-1]:
        values, ours = cases.array(shape, dtype)
        for axis in [None, *range(-len(shape), 0)]:
            length = values.size if axis is None else shape[axis]
            indices = cases.rng.integers(-length, length, cases.pick([(), (0,), (300,), (2, 3)]))
            indices = np.asarray(indices).astype(cases.pick(WHOLE[3:]))
            same(ours.take(gpu.put(indices), axis), values.take(indices, axis))
        same(ours.take(gpu.put(np.uint8([0, 0])), 0), values.take([0, 0], 0))


def test_take_names_the_first_index_that_is_out_of_range(gpu):
    ours = gpu.zeros((2, 5), "float32").run()
    for wrong in [5, -6, -(2**63)]:
        with pytest.raises(
            CrateError, match=rf"axis 1 of the shape \[2, 5\] has no index {wrong}$"
        ):
            ours.take(gpu.put(np.array([4, wrong, -5, 99])), 1).run()
    refused(gpu.zeros((0,), "uint8").take(0, 0), "Index")
    refused(gpu.zeros((3, 0), "uint8").take(7, 0), "Index")
    refused(ours.take(1.0, 0), "Type")


@pytest.mark.parametrize("dtype", REAL)
def test_histogram(cases, dtype):
    for shape in [*SHAPES, (40_001,)]:
        for bins, limits in [
            (10, None),
            (1, (0.0, 1.0)),
            (30, (-0.3, 2.7)),
            (3000, (-50.0, 250.0)),
        ]:
            values, ours = cases.array(shape, dtype, special=limits is not None)
            values = values.astype("uint8") if dtype == "bool" else values
            counts, edges = ours.histogram(bins, limits).results()
            expected_counts, expected_edges = np.histogram(values, bins, limits)
            same(edges.astype(expected_edges.dtype.name), expected_edges)
            same(counts, expected_counts)
        edges = [-np.inf, -1.1, 0.0, 0.0, 0.1, 1.0, 60.0]
        same(ours.histogram_between(edges).run(), np.histogram(values, edges)[0])


def test_histogram_refuses_what_has_no_range(gpu):
    for dtype in COMPLEX:
        refused(gpu.ones((3,), dtype).histogram(2, (0.0, 1.0)), "Type")
    refused(gpu.put(np.array([1, np.nan])).histogram(2, None), "Value")
    refused(gpu.put(np.float32([2**24])).histogram(4, None), "Value")
    refused(gpu.ones((3,), "float32").histogram(4, (0.0, 1e39)), "Value")
    refused(gpu.ones((3,), "uint8").histogram_between([1.0, 0.0]), "Value")
