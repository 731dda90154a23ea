"""Convolutions, matrix products and Fourier transforms."""

import numpy as np
import pytest
from cases import COMPLEX, FLOAT, REAL, TYPES, WHOLE, refused, same

# Of the same sum of products taken over the magnitudes.
PRODUCT_EPSILONS = 16
# Of the largest magnitude in the result.
FFT_EPSILONS = 16


def compare(ours, function, a, b):
    dtype = np.result_type(a, b)
    if dtype.kind in "bui":
        return same(ours, function(a.astype("int64"), b.astype("int64")).astype(dtype))
    a, b = (x.astype(dtype).astype(np.result_type(dtype, "float64")) for x in (a, b))
    return same(ours, function(a, b).astype(dtype), PRODUCT_EPSILONS, function(abs(a), abs(b)))


def pair(cases, shapes, dtype):
    other = cases.pick([dtype, dtype, cases.pick(TYPES)])
    special = dtype in WHOLE and other in WHOLE
    return *cases.array(shapes[0], dtype, special), *cases.array(shapes[1], other, special)


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize("dtype", TYPES)
def test_convolve(cases, dtype, mode):
    short = [(1, 1), (9, 4), (4, 9), (6, 6), (896, 1), (1920, 16)]
    for lengths in [*short, (4000, 63), (1001, 600), (257, 1800)]:
        a, our_a, b, our_b = pair(cases, [(length,) for length in lengths], dtype)
        compare(our_a.convolve(our_b, mode), lambda a, b: np.convolve(a, b, mode), a, b)


@pytest.mark.parametrize("dtype", FLOAT)
def test_an_infinity_reaches_only_the_sums_that_it_is_in(gpu, dtype):
    for lists in [
        ([1, 2, 3, 4, 5], [np.inf, 1, 2]),
        ([1, np.nan, *range(1, 40)], [3, 1, 2]),
        ([2] * 3000, [1] * 280 + [-np.inf, 1]),
    ]:
        a, b = (np.array(values, dtype) for values in lists)
        same(gpu.put(a).convolve(gpu.put(b), "full"), np.convolve(a, b))


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize("dtype", TYPES)
def test_convolve2d(cases, dtype, mode):
    signal = pytest.importorskip("scipy.signal")
    for shapes in [((1, 1), (1, 1)), ((9, 12), (3, 3)), ((2, 4), (7, 6)), ((6, 1000), (4, 260))]:
        a, our_a, b, our_b = pair(cases, shapes, dtype)
        compare(our_a.convolve2d(our_b, mode), lambda a, b: signal.convolve2d(a, b, mode), a, b)


PRODUCTS = [
    ((5,), (5,)), ((3001,), (3001,)), ((40, 70), (70,)), ((70,), (70, 40)), ((3, 0), (0, 4)),
    ((20, 0), (0, 20)), ((0, 9), (9, 20)), ((4, 4), (4, 4)), ((33, 65), (65, 70)),
    ((64, 32), (32, 32)),
    ((6, 3, 3), (6, 3, 3)), ((3, 10, 7), (7, 12)), ((10, 7), (3, 7, 12)), ((7,), (2, 7, 5)),
    ((2, 1, 9, 35), (3, 35, 10)), ((0, 9, 9), (1, 9, 9)), ((2, 3, 4), (4,)),
]  # fmt: skip


@pytest.mark.parametrize("name", ["matmul", "dot"])
@pytest.mark.parametrize("dtype", TYPES)
def test_small_products(gpu, cases, name, dtype):
    for shapes in PRODUCTS + ([((), (2, 3))] if name == "dot" else []):
        a, our_a, b, our_b = pair(cases, shapes, dtype)
        compare(gpu.call(name, our_a, our_b), getattr(np, name), a, b)


def test_dot_gives_a_plain_number_its_own_type(gpu):
    same(gpu.put(np.uint8([200])).dot(2), np.dot(np.uint8([200]), 2))


@pytest.mark.library
@pytest.mark.parametrize("dtype", ["int32", *FLOAT, *COMPLEX])
def test_large_products(cases, dtype):
    for shapes in [
        ((401, 300), (300, 350)),
        ((3, 260, 250), (3, 250, 201)),
        ((260, 250), (3, 250, 201)),
    ]:
        a, our_a, b, our_b = pair(cases, shapes, dtype)
        compare(our_a.matmul(our_b), np.matmul, a, b)


def compare_transform(ours, function, values, *arguments):
    exact = function(values.astype(np.result_type(values, "float64")), *arguments)
    dtype = function(values, *arguments).dtype
    # NumPy's irfft alone makes narrow floats of narrow integers.
    dtype = exact.dtype if values.dtype.kind in "bui" else dtype
    same(ours, exact.astype(dtype), FFT_EPSILONS, abs(exact).max(initial=0))


@pytest.mark.library
@pytest.mark.parametrize("dtype", TYPES)
def test_fourier_transforms(gpu, cases, dtype):
    for shape in [
        (1,),
        (2,),
        (100,),
        (1031,),
        (3, 64),
        (0, 2, 8),
        (5, 1),
        (1, 9),
        (2, 15, 12),
        (2, 3, 1031),
    ]:
        names = ["fft", "ifft"] + ["fft2", "ifft2"] * (len(shape) > 1) + ["rfft"] * (dtype in REAL)
        for name in names:
            values, ours = cases.array(shape, dtype, special=False)
            compare_transform(gpu.call(name, ours), getattr(np.fft, name), values)
            same(ours, values)
        for length in [1, 7, 2 * shape[-1] - 1, 3 * shape[-1] + 1] + [None] * (shape[-1] > 1):
            compare_transform(ours.irfft(length), np.fft.irfft, values, length)
            same(ours, values)


def test_what_has_no_transform_is_refused(gpu):
    refused(gpu.ones((4,), "complex64").rfft(), "Type")
    refused(gpu.ones((4,), "float32").fft2(), "Shape")
    refused(gpu.ones((4, 0), "float32").fft(), "Shape")
    refused(gpu.ones((1,), "complex64").irfft(None), "Shape")
