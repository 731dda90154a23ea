"""Checks CuPy or PyCUDA against NumPy, and prints the smoke program's records (format 1).

Usage: python library_checks.py cupy|pycuda

It runs on Python 3.6 with CuPy 9.6, and its arrays fit a 2 GB Nano.
"""

import sys
import time
import traceback
from typing import Any, Callable, List, NamedTuple, Tuple

SIZE = 1 << 20
STEADY_CALLS = 5


class Check(NamedTuple):
    name: str
    on_gpu: Callable[[], Any]
    on_cpu: Callable[[], Any]
    # Raises unless the GPU's result, copied back, agrees with the CPU's.
    compare: Callable[[Any, Any], None]


class Library(NamedTuple):
    wait: Callable[[], None]
    copy_back: Callable[[Any], Any]
    checks: List[Check]


def record(*fields: object) -> None:
    print("\t".join(" ".join(str(field).split()) for field in fields), flush=True)


def close_to(tolerance: float) -> Callable[[Any, Any], None]:
    """Within a share of the largest expected value; NaN is never close."""

    def compare(found: Any, expected: Any) -> None:
        if found.shape != expected.shape:
            raise ValueError(f"its shape is {found.shape}, and NumPy's {expected.shape}")
        error = abs(found - expected).max()
        if not error <= tolerance * abs(expected).max():
            raise ValueError(f"it differs from NumPy's result by {error}")

    return compare


def alike_at_random(found: Any, expected: Any) -> None:
    """The two generators differ, so only what the numbers have in common can be compared."""
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        raise ValueError(f"it gives {found.dtype} of shape {found.shape}")
    values = found.real
    in_range = values.min() >= 0 and values.max() <= 1 and not found.imag.any()
    gaps = values.mean() - expected.real.mean(), values.std() - expected.real.std()
    if not (in_range and all(abs(gap) < 0.01 for gap in gaps)):
        raise ValueError("its numbers are not spread evenly from 0 to 1")


def cupy_library() -> Library:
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


SAXPY = """
__global__ void saxpy(float* out, float a, const float* x, const float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = a * x[i] + y[i];
}
"""


def pycuda_library() -> Library:
    import functools

    import numpy
    import pycuda.autoinit
    from pycuda import compiler, gpuarray

    x, y = numpy.random.RandomState(0).rand(2, SIZE).astype(numpy.float32)
    a = numpy.float32(2)
    out, gpu_x, gpu_y = (gpuarray.to_gpu(array) for array in (numpy.zeros_like(x), x, y))

    @functools.lru_cache(maxsize=1)
    def kernel() -> Any:
        return compiler.SourceModule(SAXPY).get_function("saxpy")

    def launch() -> Any:
        kernel()(out, a, gpu_x, gpu_y, block=(128, 1, 1), grid=(SIZE // 128, 1))
        return out

    checks = [Check("a*x + y, 1M f32", launch, lambda: a * x + y, close_to(1e-6))]
    return Library(pycuda.autoinit.context.synchronize, gpuarray.GPUArray.get, checks)


def timed(work: Callable[[], Any]) -> Tuple[Any, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def median_time(work: Callable[[], Any]) -> float:
    return sorted(timed(work)[1] for _ in range(STEADY_CALLS))[STEADY_CALLS // 2]


def run(check: Check, library: Library) -> None:
    record("start", check.name)
    try:
        found, first = timed(lambda: library.copy_back(check.on_gpu()))
        check.compare(found, check.on_cpu())
        steady = median_time(lambda: (check.on_gpu(), library.wait()))
        record("pass", first, steady, median_time(check.on_cpu))
    except Exception as error:
        traceback.print_exc()
        record("fail", f"{type(error).__name__}: {error}"[:400])


def main() -> None:
    record("format", 1)
    library, start = timed({"cupy": cupy_library, "pycuda": pycuda_library}[sys.argv[1]])
    record("context", start)
    for check in library.checks:
        run(check, library)
    record("end")


if __name__ == "__main__":
    main()
