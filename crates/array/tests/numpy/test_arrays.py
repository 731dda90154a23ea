"""Creation, files, views and assignment."""

import numpy as np
import pytest
from cases import COMPLEX, FLOAT, LAYOUTS, SHAPES, TYPES, WHOLE, refused, same

pytestmark = pytest.mark.filterwarnings("ignore:Casting complex values")


@pytest.mark.parametrize("dtype", TYPES)
def test_zeros_ones_and_linspace(gpu, dtype):
    for shape in SHAPES:
        same(gpu.zeros(shape, dtype), np.zeros(shape, dtype))
        same(gpu.ones(shape, dtype), np.ones(shape, dtype))
    for start, stop, count in [(0, 1, 0), (3, 9, 1), (0.1, 250, 2), (200, 0.3, 1003), (5, 5, 4)]:
        same(gpu.linspace(start, stop, count, dtype), np.linspace(start, stop, count, dtype=dtype))


@pytest.mark.parametrize("dtype", TYPES[1:])
def test_arange(gpu, dtype):
    ranges = [(0, 256, 1), (250, 3, -7), (5, 5, 1), (9, 2, 1)]
    ranges += [(-(2**62), 2**62, 2**58 + 1)] if dtype == "int64" else []
    ranges += [] if dtype in WHOLE else [(1.0, 1.3, 0.1), (-3.5, 700.0, 0.37)]
    ranges += [] if dtype in WHOLE else [(0.0, 1.0, 1e39), (2**60, 2**60 + 3, 1)]
    for numbers in ranges:
        expected = (
            np.array(range(*numbers), dtype) if dtype in WHOLE else np.arange(*numbers, dtype)
        )
        same(gpu.arange(*numbers, dtype), expected, 2, scale=abs(numbers[0]))


@pytest.mark.parametrize("dtype", FLOAT)
def test_random_numbers_follow_their_distributions(gpu, dtype):
    stats = pytest.importorskip("scipy.stats")
    for name, distribution in [("uniform", "uniform"), ("normal", "norm")]:
        values = gpu.call(name, 7, (100_003,), dtype).get()
        assert values.dtype == dtype
        assert stats.kstest(values, distribution).pvalue > 0.01
        assert abs(np.corrcoef(values[1:], values[:-1])[0, 1]) < 0.01
        same(gpu.call(name, 7, (5, 3), dtype), values[:15].reshape(5, 3))
        assert not np.array_equal(gpu.call(name, 8, (15,), dtype).get(), values[:15])


@pytest.mark.parametrize("dtype", TYPES)
def test_npy_in_either_order_and_endianness(gpu, cases, dtype):
    for shape in [*SHAPES, (600, 450)]:
        values = cases.values(shape, dtype)
        for order in "CF":
            for endianness in "<>":
                stored = values.astype(values.dtype.newbyteorder(endianness), order=order)
                same(gpu.put(stored), values)
                same(gpu.put(stored).copy(), values)


def any_slice(cases, length):
    start, stop = (cases.pick([None, None, *range(-length - 1, length + 2)]) for _ in "ab")
    return slice(start, stop, cases.pick([None, None, 2, 3, -1, -2]))


def any_index(cases, shape):
    def one(length):
        is_place = length > 0 and cases.rng.random() < 0.2
        return int(cases.rng.integers(-length, length)) if is_place else any_slice(cases, length)

    index = [one(length) for length in shape[: cases.rng.integers(len(shape) + 1)]]
    if len(shape) < 8 and cases.rng.random() < 0.3:
        index.insert(cases.rng.integers(len(index) + 1), None)
    return tuple(index)


@pytest.mark.parametrize("dtype", TYPES)
def test_views_of_views_read_and_write_the_same_memory(gpu, cases, dtype):
    for _ in range(40):
        base = cases.values((6, 4, 12), dtype)
        our_base = gpu.put(base)
        view, ours = base, our_base
        for _ in range(3):
            index, order = any_index(cases, view.shape), cases.rng.permutation(view.ndim).tolist()
            shape = cases.pick([(view.size,), view.shape[::-1], (1, *view.shape[:7])])
            steps = [
                (view[(*index, ...)], ours[index]),
                (view.transpose(order), ours.permute(order)),
                (view.T, ours.transpose()),
                (view.reshape(shape), ours.reshape(shape)),
            ]
            view, ours = cases.pick(steps)
        ours = ours.run()
        same(ours, view)
        view[...] = cases.values(view.shape, dtype)
        ours.assign(gpu.put(view)).results()
        same(our_base, base)


@pytest.mark.parametrize("dtype", TYPES)
def test_assignment_converts_and_broadcasts(cases, dtype):
    for source_type, shape in zip(TYPES, SHAPES[1:], strict=True):
        target, our_target = cases.array(shape, dtype, layout=cases.pick(LAYOUTS[:-1]))
        source, our_source = cases.array(cases.broadcast_with(shape), source_type, special=False)
        if target.dtype.kind == "u":
            source, our_source = abs(source.real), our_source.real().abs()
        for value, our_value in [(source, our_source), (3, 3), (2.75, 2.75), (True, True)]:
            target[...] = value
            our_target.assign(our_value).results()
            same(our_target, target)


@pytest.mark.parametrize("dtype", ["uint8", "float32", "int64", *COMPLEX])
def test_assignment_is_right_when_source_and_target_overlap(gpu, cases, dtype):
    s = np.s_
    for to, source in [
        (s[1:], s[:-1]), (s[:-1], s[1:]), (s[:], s[::-1]), (s[:], s[:]), (s[:, 1:], s[:, :-1]),
        (s[::2], s[1::2]), (s[:100], s[200:]), (s[:], s[7]), (s[:], s[:, 3:4]), (s[7], s[7:8]),
    ]:  # fmt: skip
        values = cases.values((300, 300), dtype, special=False)
        ours = gpu.put(values)
        values[to] = values[source] + values[to] * 2
        ours[to].assign(ours[source] + ours[to] * 2).results()
        same(ours, values)
    ours.assign(ours.transpose()).results()
    same(ours, values.T)


@pytest.mark.parametrize("dtype", ["uint8", "float32", "int64", "complex128"])
def test_an_update_in_place_changes_each_element_once(cases, dtype):
    """A row's last tile overlaps the one before it."""
    for shape in [(600,), (1027,), (2000, 1100)]:
        values, ours = cases.array(shape, dtype, special=False, layout="inset")
        ours.assign(ours + 1).results()
        same(ours, values + 1)


def test_an_expression_keeps_the_values_that_it_was_written_with(gpu):
    ours = gpu.arange(0, 6, 1, "int32").run()
    before, view = (ours * 2).run(), ours[::2].run()
    view.assign(-1).results()
    same(before, np.int32([0, 2, 4, 6, 8, 10]))
    same(ours, np.int32([-1, 1, -1, 3, -1, 5]))
    same(view, np.int32([-1, -1, -1]))


@pytest.mark.parametrize("dtype", ["uint8", "float64"])
def test_expressions_of_any_views_keep_their_values_through_any_writes(gpu, cases, dtype):
    values = cases.values((9, 50), dtype, special=False)
    ours, pending = gpu.put(values), []
    for number in range(60):
        read, written = any_index(cases, values.shape), any_index(cases, values.shape)
        pending.append(((ours[read] + 1).run(), values[read] + 1))
        ours[written].assign(number).results()
        values[written] = number
    for expression, expected in [*pending, (ours, values)]:
        same(expression, expected)


@pytest.mark.parametrize("dtype", TYPES)
def test_concatenate(gpu, cases, dtype):
    for other, shape in zip(TYPES, SHAPES[1:], strict=True):
        axis = int(cases.rng.integers(-len(shape), len(shape)))
        shapes = [list(shape) for _ in range(3)]
        shapes[1][axis], shapes[2][axis] = 0, 5
        parts = [
            cases.array(tuple(s), t) for s, t in zip(shapes, [dtype, dtype, other], strict=True)
        ]
        theirs, ours = zip(*parts, strict=True)
        same(gpu.concatenate(*ours, 3, axis), np.concatenate(theirs, axis))


def test_a_full_gpu_is_an_error_and_leaves_it_usable(gpu):
    refused(gpu.zeros((2**45,), "uint8"), "OutOfMemory")
    same(gpu.ones((3,), "uint8").sum(), np.int64(3))
