"""Decodes a JPEG on the GPU with the nvJPEG library that is named, and prints a hash of it."""

import ctypes
import hashlib
import io
import sys

import cupy
import numpy
from PIL import Image

SIDE = 256
RGB_INTERLEAVED = 5


class Planes(ctypes.Structure):
    _fields_ = [("channel", ctypes.c_void_p * 4), ("pitch", ctypes.c_size_t * 4)]


ramp = numpy.indices((SIDE, SIDE, 3)).sum(0).astype("u1")
file = io.BytesIO()
Image.fromarray(ramp).save(file, "JPEG", quality=95)
jpeg = file.getvalue()

library = ctypes.CDLL(sys.argv[1])
pixels = cupy.empty((SIDE, SIDE, 3), "u1")
planes = Planes((pixels.data.ptr,), (3 * SIDE,))
handle, state = ctypes.c_void_p(), ctypes.c_void_p()
assert library.nvjpegCreateSimple(ctypes.byref(handle)) == 0
assert library.nvjpegJpegStateCreate(handle, ctypes.byref(state)) == 0
size = ctypes.c_size_t(len(jpeg))
status = library.nvjpegDecode(
    handle, state, jpeg, size, RGB_INTERLEAVED, ctypes.byref(planes), None
)
assert status == 0, status
decoded = pixels.get()
assert numpy.median(abs(decoded.astype(int) - ramp)) < 3
print(hashlib.sha256(decoded).hexdigest())
