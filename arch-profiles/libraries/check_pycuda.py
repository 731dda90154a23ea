"""Checks PyCUDA against NumPy. It runs on Python 3.6, and its arrays fit a 2 GB Nano."""

import functools
from typing import Any

from gpusetup_checks import Check, Library, close_to, run

SIZE = 1 << 20
SAXPY = """
__global__ void saxpy(float* out, float a, const float* x, const float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = a * x[i] + y[i];
}
"""


def prepare() -> Library:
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


run(prepare)
