#!/usr/bin/env python3
"""Stands in for nvcc, so that a new GPU can run kernels as an old CUDA compiles them.

The NVRTC in $OLD_NVRTC makes the PTX of a .cu file, and the nvcc in $REAL_NVCC does all the rest.
"""

import ctypes
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from compile_with_nvrtc import compile_to_ptx


def main(*arguments: str) -> int:
    with tempfile.TemporaryDirectory() as scratch:

        def as_ptx(source: str) -> str:
            ptx = Path(scratch, "kernel.ptx")
            ptx.write_text(compile_to_ptx(ctypes.CDLL(os.environ["OLD_NVRTC"]), Path(source)))
            return str(ptx)

        rest = [as_ptx(word) if word.endswith(".cu") else word for word in arguments]
        return subprocess.call([os.environ["REAL_NVCC"], *rest])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
