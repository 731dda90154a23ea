"""A stand-in for CuPy that computes with NumPy. CUPY_STAND_IN names a way to go wrong."""

import hashlib
import os
import time
from types import SimpleNamespace

import numpy

FAULT = os.environ.get("CUPY_STAND_IN")
if FAULT == "no-library":
    raise ImportError("libcufft.so.11: cannot open shared object file: No such file or directory")

cuda = SimpleNamespace(
    runtime=SimpleNamespace(free=lambda pointer: None),
    Device=lambda: SimpleNamespace(synchronize=lambda: None),
)


def __getattr__(name):
    return getattr(numpy, name)


def asnumpy(array):
    return array


def sort(array):
    is_ptx = FAULT == "ptx"
    with open(os.path.join(os.environ["CUPY_CACHE_DIR"], "sort.cubin"), "wb") as kernel:
        code = b".version 7.4\n.target sm_72\n" if is_ptx else b"\x7fELF"
        kernel.write(hashlib.sha1(code).hexdigest().encode() + code)
    if is_ptx and os.environ["CUDA_DISABLE_PTX_JIT"] == "1":
        raise RuntimeError("CUDA_ERROR_JIT_COMPILATION_DISABLED")
    if is_ptx:
        open(os.path.join(os.environ["CUDA_CACHE_PATH"], "module"), "w").close()
    if FAULT == "hang":
        time.sleep(600)
    return array if FAULT == "unsorted" else numpy.sort(array)
