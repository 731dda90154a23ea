"""An array of more than 2^31 elements."""

import numpy as np
import pytest
from cases import same

pytestmark = [pytest.mark.huge, pytest.mark.xdist_group("huge")]

ROWS, COLUMNS = 50_001, 44_003
LAST = ROWS * COLUMNS - 1


def needs(gpu, gigabytes):
    if gpu.available_memory().get() < gigabytes * 1e9:
        pytest.skip(f"needs {gigabytes} GB on the GPU")


@pytest.fixture(scope="module")
def huge(gpu):
    """Values below 200, but for one 255 near the end."""
    needs(gpu, 10)
    rng = np.random.default_rng(31)
    column, row = (rng.integers(0, 100, shape, "uint8") for shape in [(ROWS, 1), (COLUMNS,)])
    values, ours = column + row, (gpu.put(column) + gpu.put(row)).eval().run()
    values[-1, -3] = 255
    ours[-1, -3].assign(255).results()
    assert values.size > 2**31
    return values, ours


def test_every_element_is_reached(huge):
    values, ours = huge
    assert np.array_equal((ours[::-1] * 3 + 1).get(), values[::-1] * 3 + 1)


def test_reductions(huge):
    values, ours = huge
    same(ours.sum(), values.sum())
    same(ours.along(0).max(), values.max(0))
    same(ours.along(1).argmax(), values.argmax(1))
    same(ours.argmax(), np.int64(LAST - 2))


def test_a_few_elements_that_lie_far_apart(huge):
    values, ours = huge
    same(ours[::-1000, ::5000] + 1, values[::-1000, ::5000] + 1)
    same(ours[:, -3].sum(), values[:, -3].sum())
    same(ours[::100].transpose().along(1).min(), values[::100].T.min(1))


def test_selection(gpu, huge):
    values, ours = huge
    rows, columns = (ours > 250).nonzero().results()
    assert (rows.get().tolist(), columns.get().tolist()) == ([ROWS - 1], [COLUMNS - 3])
    same(ours.select(ours > 250), np.uint8([255]))
    same(ours.take(gpu.put(np.array([LAST - 2, 2**31, -1])), None), values.take([-3, 2**31, -1]))
    same(ours.histogram(2, (0.0, 500.0)).run(), np.array([LAST, 1]))


def test_running_sums_convolution_and_creation(gpu, huge):
    needs(gpu, 45)
    values, ours = huge
    same(ours.cumsum(None)[-1], values.sum())
    taps = np.int32([1, -2, 3])
    tail = ours.reshape((LAST + 1,)).convolve(gpu.put(taps), "valid")[-50:]
    same(tail, np.convolve(values.ravel()[-52:], taps, "valid"))
    same(gpu.arange(0, LAST + 1, 1, "int64")[-2:], np.array([LAST - 1, LAST]))
    assert abs(gpu.uniform(1, (LAST + 1,), "float32")[-(10**6) :].mean().get() - 0.5) < 0.002
