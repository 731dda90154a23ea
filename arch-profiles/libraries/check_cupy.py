"""Checks CuPy against NumPy. It runs on Python 3.6 with CuPy 9.6, and fits a 2 GB Nano."""

from typing import Any, Callable

from gpusetup_checks import Check, Library, close_to, run

SIZE = 1 << 20


def alike_at_random(found: Any, expected: Any) -> None:
    """The two generators differ, so only what the numbers have in common can be compared."""
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        raise ValueError(f"it gives {found.dtype} of shape {found.shape}")
    values = found.real
    in_range = values.min() >= 0 and values.max() <= 1 and not found.imag.any()
    gaps = values.mean() - expected.real.mean(), values.std() - expected.real.std()
    if not (in_range and all(abs(gap) < 0.01 for gap in gaps)):
        raise ValueError("its numbers are not spread evenly from 0 to 1")


def prepare() -> Library:
    import cupy
    import numpy

    cupy.cuda.runtime.free(0)
    values = numpy.random.RandomState(0).rand(SIZE).astype(numpy.float32) - 0.5
    inputs = values, (values + 1j * values[::-1]).astype(numpy.complex64), values[:31].copy()

    def check(name: str, work: Callable[..., Any], compare: Callable[[Any, Any], None]) -> Check:
        return Check(name, lambda: work(cupy, *on_gpu), lambda: work(numpy, *inputs), compare)

    on_gpu = [cupy.asarray(array) for array in inputs]
    checks = [
        check(
            "random to complex64, 1M",
            lambda xp, *_: xp.random.rand(SIZE).astype(xp.complex64),
            alike_at_random,
        ),
        check("fft, 1M complex64", lambda xp, _, signal, __: xp.fft.fft(signal), close_to(1e-4)),
        check(
            "convolve, 1M by 31 f32", lambda xp, x, _, taps: xp.convolve(x, taps), close_to(1e-4)
        ),
        check("sort, 1M f32", lambda xp, x, *_: xp.sort(x), close_to(0)),
        check("norm, 1M f32", lambda xp, x, *_: xp.linalg.norm(x), close_to(1e-3)),
    ]
    return Library(cupy.cuda.Device().synchronize, cupy.asnumpy, checks)


run(prepare)
