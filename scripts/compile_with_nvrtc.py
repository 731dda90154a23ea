"""Compiles kernels to compute_50 PTX with a given NVRTC, to show that an old CUDA accepts them.

Usage: compile_with_nvrtc.py LIBNVRTC FILE.cu...
"""

import ctypes
import sys
from pathlib import Path


def compile_errors(nvrtc: ctypes.CDLL, source: Path) -> str | None:
    """Returns the compiler's log if it fails."""
    program = ctypes.c_void_p()
    nvrtc.nvrtcCreateProgram(
        ctypes.byref(program), source.read_bytes(), bytes(source), 0, None, None
    )
    options = [b"-arch=compute_50", b"-std=c++14", b"-I" + bytes(source.parent)]
    pointers = (ctypes.c_char_p * len(options))(*options)
    if nvrtc.nvrtcCompileProgram(program, len(options), pointers) == 0:
        return None
    size = ctypes.c_size_t()
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetProgramLog(program, log)
    return log.value.decode(errors="replace") or "failed"


def main(library: str, *sources: str) -> int:
    nvrtc = ctypes.CDLL(library)
    errors = {source: compile_errors(nvrtc, Path(source)) for source in sources}
    for source, log in errors.items():
        print(f"{source}: {log or 'compiled'}")
    return int(any(errors.values()))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
