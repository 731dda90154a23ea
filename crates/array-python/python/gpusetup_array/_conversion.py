"""Turns what a program passes into what the library takes, and copies arrays back."""

import operator
import sys
from typing import TYPE_CHECKING, Any, List, Optional, Tuple

import numpy

from . import _native
from ._dtypes import BY_NAME, PLAIN_NUMBERS, name_of
from ._interchange import import_interface
from ._native import Object

if TYPE_CHECKING:
    from ._native import ndarray


def _address(host: Any) -> int:
    address: int = host.__array_interface__["data"][0]
    return address


def _holds_gpu_arrays(items: Any) -> bool:
    return isinstance(items, (list, tuple)) and any(
        isinstance(item, Object) or _holds_gpu_arrays(item) for item in items
    )


def upload(values: Any, dtype: Any = None) -> "ndarray":
    """A new array from a number, a NumPy array, or lists of those and of our arrays."""
    if isinstance(values, numpy.ma.MaskedArray if "numpy.ma" in sys.modules else ()):
        raise TypeError("the GPU holds no masked arrays; pass its filled()")
    try:
        host = numpy.asarray(values, dtype)
    except TypeError:
        if not _holds_gpu_arrays(values):
            raise
        return as_type(_native.stack([as_array(item) for item in values], 0), dtype)
    name = name_of(host.dtype)
    host = numpy.asarray(host, BY_NAME[name], order="C")
    return _native.upload(_address(host), host.nbytes, host.shape, name)


def download(array: Object, out: Any = None) -> Any:
    shape, dtype = _native.shape(array), BY_NAME[_native.dtype(array)]
    if out is None:
        out = numpy.empty(shape, dtype)
    elif not isinstance(out, numpy.ndarray) or out.dtype != dtype:
        raise TypeError(f"`out` must be a NumPy array of {dtype}")
    elif out.shape != shape:
        raise ValueError(f"`out` must have the shape {shape}, not {out.shape}")
    if out.flags.c_contiguous and out.flags.writeable:
        _native.download(array, _address(out), out.nbytes)
    else:
        out[...] = download(array)
    return out


def is_on_gpu(values: Any) -> bool:
    return isinstance(values, Object) or hasattr(values, "__cuda_array_interface__")


def as_array(values: Any) -> "ndarray":
    """What lies on the GPU already is not copied."""
    if not isinstance(values, Object):
        values = import_interface(values) if is_on_gpu(values) else upload(values)
    array: ndarray = values
    return array


def as_type(array: "ndarray", dtype: Any) -> "ndarray":
    """The array itself if it has that type, or if `dtype` is None."""
    if dtype is None:
        return array
    name = name_of(dtype)
    return array if name == _native.dtype(array) else _native.astype(array, name)


def operand(value: Any) -> Any:
    """An array, or a Python number, which takes the type of the array that it meets."""
    if isinstance(value, Object) or type(value) in PLAIN_NUMBERS:
        return value
    if isinstance(value, numpy.generic):
        name = name_of(value.dtype)
        return _native.astype(value.item(), name)
    return as_array(value)


def optional(value: Any) -> Any:
    """An `operand`, or None."""
    return None if value is None else operand(value)


def plain(values: Any) -> Any:
    """A few numbers that steer a routine, as Python's own, from wherever they lie."""
    if type(values) is int or (type(values) is list and set(map(type, values)) == {int}):
        return values
    return (download(as_array(values)) if is_on_gpu(values) else numpy.asarray(values)).tolist()


def check_out(out: Any) -> "ndarray":
    if not isinstance(out, Object):
        raise TypeError(f"`out` must be an array on the GPU, not {type(out).__name__}")
    return as_array(out)


def deliver(result: "ndarray", out: Optional["ndarray"]) -> "ndarray":
    """Writes a result into `out`, which must have its shape, if there is one."""
    if out is None:
        return result
    if _native.shape(check_out(out)) != result.shape:
        raise ValueError(f"`out` must have the shape {result.shape}, not {out.shape}")
    _native.update(out, result)
    return out


def calling_line() -> Tuple[str, int]:
    """The file and the line at which the program has called this package."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(f"{__package__}."):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


def caller() -> str:
    """The same, as an error names it."""
    return "{}:{}".format(*calling_line())


def as_indices(values: Any) -> Tuple[Any, Optional[str]]:
    """With the line to blame later, if they lie on the GPU. Others are checked at once."""
    if is_on_gpu(values):
        return as_array(values), caller()
    array = upload(values)
    is_untyped = array.size == 0 and not isinstance(values, numpy.ndarray)
    return as_type(array, "int64" if is_untyped else None), None


def subscript(parts: Tuple[Any, ...]) -> Tuple[List[Any], Optional[str]]:
    """The parts of an index, with the line to blame as for `as_indices`."""
    converted, origins = [], []
    for part in parts:
        if isinstance(part, (bool, numpy.bool_)):
            part = bool(part)
        elif isinstance(part, (list, tuple, range, numpy.ndarray)) or is_on_gpu(part):
            part, origin = as_indices(part)
            origins.append(origin)
        elif hasattr(part, "__index__"):
            part = operator.index(part)
        elif not (part is None or part is Ellipsis or isinstance(part, slice)):
            raise IndexError(
                f"an index is an integer, a slice, `...`, None or an array, not {part!r}"
            )
        converted.append(part)
    return converted, origins[0] if origins and all(origins) else None
