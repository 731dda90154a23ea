"""Fourier transforms."""

import gpusetup_array as cp
import numpy as np
import pytest
import scipy.signal
from cases import COMPLEX, EPSILONS, REAL, TYPES, quick_for, thorough
from compare import agree, gives, in_numpy, refused, refused_by_both

# Of the largest magnitude in the result.
FFT_EPSILONS = 16
SMALL = [(1,), (2,), (100,), (3, 64), (0, 2, 8), (5, 1), (1, 9), (2, 15, 12)]


def compare(name, a, options=""):
    text, dtype = f"xp.fft.{name}(a, {options})", a.theirs.dtype
    exact = in_numpy(text, a=a.theirs.astype(np.result_type(dtype, "float64")))
    # NumPy's irfft alone makes narrow floats of narrow integers and of f16.
    is_narrow = dtype in ("float16", "float32", "complex64")
    narrow = "complex64" if exact.dtype.kind == "c" else "float32"
    expected = exact.astype(narrow) if is_narrow else exact
    gives(text, expected, FFT_EPSILONS, abs(exact).max(initial=0), a=a)


def compare_each_transform(cases, shape, dtype):
    names = ["fft", "ifft"] + ["fft2", "ifft2"] * (len(shape) > 1) + ["rfft"] * (dtype in REAL)
    for name in names:
        a = cases.array(shape, dtype, special=False)
        compare(name, a)
    for length in [1, 7, 2 * shape[-1] - 1, 3 * shape[-1] + 1] + [None] * (shape[-1] > 1):
        compare("irfft", a, f"n={length}")


@pytest.mark.parametrize("dtype", TYPES)
def test_transforms_along_the_last_axes(cases, dtype):
    for shape in SMALL:
        compare_each_transform(cases, shape, dtype)


@pytest.mark.parametrize("dtype", quick_for(["float32"]))
def test_transforms_of_a_prime_length(cases, dtype):
    for shape in [(1031,), (2, 3, 1031)]:
        compare_each_transform(cases, shape, dtype)


@pytest.mark.parametrize("dtype", quick_for(["complex64"], COMPLEX))
def test_each_stage_and_each_kind_of_rest(cases, dtype):
    for length in [*range(2, 33), 49, 127, 131, 2 * 3**4, 13 * 32, 1080, 2048, 11 * 13 * 8]:
        compare("fft", cases.array((3, length), dtype, special=False))


@pytest.mark.parametrize(
    "shape",
    [
        (8192,),
        (1400, 3),
        *map(thorough, [(5120,), (8191,), (2, 7 * 7 * 9 * 25), (127 * 64, 2), (131 * 2, 5)]),
    ],
)
@pytest.mark.parametrize("dtype", quick_for(["float32"], ["float32", "float64"]))
def test_lengths_that_take_several_passes(cases, shape, dtype):
    a, axis = cases.array(shape, dtype, special=False), np.argmax(shape)
    for name in ["ifft", "rfft"]:
        compare(name, a, f"axis={axis}")
    compare("irfft", a, f"{shape[axis]}, {axis}")


@pytest.mark.thorough
def test_three_passes(cases):
    compare("fft", cases.array((67 * 71 * 73,), "complex64", special=False))


@pytest.mark.huge
def test_every_length_up_to_8192(cases):
    for length in range(1, 8193):
        # Not a constant, whose transform in NumPy can be 15 epsilons off.
        a = cases.writable((2, length), cases.pick(["float32", "float64"]), special=False)
        compare(cases.pick(["fft", "ifft", "rfft"]), a)
        compare("irfft", a, f"n={length}")


@pytest.mark.library
@pytest.mark.thorough
def test_a_very_long_power_of_two_goes_to_cufft(cases):
    compare("ifft", cases.array((2**21,), "complex64", special=False, layout="dense"))


def test_half_signals_and_nan(cases):
    for options in ["", "n=9, axis=0", "norm='forward'", "norm='ortho'"]:
        compare("hfft", cases.array((4, 6), "complex128", special=False), options)
        compare("ihfft", cases.array((4, 6), "float32", special=False), options)
    agree("xp.isnan(xp.fft.fft(xp.asarray([[1, np.nan, 3], [4, 5, 6]])))")


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize("dtype", quick_for(["float32"], ["int16", "float32", "complex128"]))
def test_fftconvolve(cases, dtype, mode):
    rows = [((50,), (7,), None), ((4,), (31,), None), ((12, 9), (3, 4), None), ((1,), (1,), None)]
    rows += [((3, 20), (1, 6), 1), ((1, 20), (3, 6), None), ((5, 4), (5, 2), [-1]), ((0,), (3,), 0)]
    for own, other, axes in rows:
        a, b = cases.array(own, dtype, special=False), cases.array(other, dtype, special=False)
        exact = scipy.signal.fftconvolve(
            a.theirs * np.float64(1), b.theirs * np.float64(1), mode, axes
        )
        expected = exact.astype("float64" if dtype == "int16" else dtype)
        text, scale = "xp.signal.fftconvolve(a, b, mode, axes)", abs(exact).max(initial=0)
        gives(text, expected, FFT_EPSILONS, scale, a=a, b=b, mode=mode, axes=axes)


ONE_AXIS = ["n=4", "n=13", "axis=0", "n=5, axis=1", "axis=-2, norm='ortho'", "norm='forward'"]
SEVERAL_AXES = [
    "", "axes=(0, 1)", "axes=(2, 0)", "s=(4, 9), axes=(1, 2)", "s=(7, 3), axes=(-1, 0)",
    "norm='ortho'", "norm='forward'", "norm='backward'",
]  # fmt: skip


@pytest.mark.parametrize("kind", ["fft", "ifft", "rfft", "irfft"])
@pytest.mark.parametrize("suffix", ["", "2", "n"])
def test_lengths_axes_and_norms(cases, kind, suffix):
    types = REAL if kind == "rfft" else TYPES
    rows = SEVERAL_AXES if suffix else ONE_AXIS
    for number, dtype in enumerate(types):
        compare(kind + suffix, cases.array((4, 6, 5), dtype, False), rows[number % len(rows)])


@pytest.mark.parametrize("name", ["fftn", "ifftn", "rfftn", "irfftn"])
def test_five_axes(cases, name):
    a = cases.array((2, 3, 2, 4, 3), "float64", special=False)
    compare(name, a)
    compare(name, a, "axes=(1,)")


def test_shifts_and_frequencies(cases):
    for dtype in TYPES:
        a = cases.array((4, 5), dtype)
        agree("xp.fft.fftshift(a), xp.fft.ifftshift(a), xp.fft.fftshift(a, axes=1)", a=a)
    for n in [1, 8, 9]:
        agree("xp.fft.fftfreq(n), xp.fft.fftfreq(n, d=0.1), xp.fft.rfftfreq(n, 3)", EPSILONS, n=n)


def test_what_has_no_transform_is_refused():
    refused_by_both(TypeError, "xp.fft.rfft(xp.ones(4, 'complex64'))")
    refused_by_both(IndexError, "xp.fft.fft2(xp.ones(4))")
    refused_by_both(ValueError, "xp.fft.fft(xp.ones((4, 0)))")
    refused_by_both(ValueError, "xp.fft.fft(xp.ones(4), n=0)")
    refused_by_both(ValueError, "xp.fft.fft(xp.ones(4), norm='other')")
    refused(ValueError, "xp.fft.irfft(xp.ones(1, 'complex64'))")


def test_a_large_prime_length_ignores_the_imaginary_part_of_the_mean_too():
    a = np.array([1 + 1e8j, 2, 3], "complex64")
    np.testing.assert_allclose(
        cp.fft.irfft(cp.asarray(a), 131).get(), np.fft.irfft(a, 131), atol=1e-6
    )
    with pytest.raises((ValueError, MemoryError, OverflowError)):
        cp.fft.fft(cp.asarray(a), 2**63 + 29)
