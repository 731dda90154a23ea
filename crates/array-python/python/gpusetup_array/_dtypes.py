"""Element types. They are NumPy's own objects, and combine as in NumPy 2 with any NumPy."""

from typing import Any, Dict, NamedTuple, Optional, cast

import numpy

from . import _native

_NAMES = (
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 "
    "float16 float32 float64 complex64 complex128"
)
BY_NAME: Dict[str, "numpy.dtype[Any]"] = {name: numpy.dtype(name) for name in _NAMES.split()}
_BY_DTYPE = {dtype: name for name, dtype in BY_NAME.items()}

# NumPy's letters for each of the standard's kinds.
_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}
PLAIN_NUMBERS = frozenset([bool, int, float, complex])


class FloatInfo(NamedTuple):
    """The size and the limits of a type of floats."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    tiny: float
    resolution: float
    dtype: "numpy.dtype[Any]"


def name_of(dtype: Any, default: str = "float64") -> str:
    """NumPy's name for a type, which must be one that the GPU holds."""
    if dtype is None:
        return default
    if type(dtype) is str and dtype in BY_NAME:
        return dtype
    dtype = numpy.dtype(dtype)
    name = _BY_DTYPE.get(dtype) or dtype.name
    if name not in BY_NAME:
        raise TypeError(f"the GPU holds no {dtype}; its types are {', '.join(BY_NAME)}")
    return name


def _dtype_of(item: Any) -> "numpy.dtype[Any]":
    has_one = isinstance(item, (_native.Object, numpy.ndarray, numpy.generic))
    return cast("numpy.dtype[Any]", numpy.dtype(item.dtype if has_one else item))


def result_type(*arrays_and_dtypes: Any) -> "numpy.dtype[Any]":
    """The type in which these combine. A Python number takes the type of the arrays."""
    if not arrays_and_dtypes:
        raise ValueError("result_type needs at least one array or type")
    numbers = [item for item in arrays_and_dtypes if type(item) in PLAIN_NUMBERS]
    others = [_dtype_of(item) for item in arrays_and_dtypes if type(item) not in PLAIN_NUMBERS]
    # Floats come first, since two integers may need a wider float together than each does alone.
    others.sort(key=lambda dtype: dtype.kind not in "fc")
    return BY_NAME[_native.result_type([name_of(dtype) for dtype in others], numbers)]


def can_cast(from_: Any, to: Any, casting: Any = "safe") -> bool:
    """Whether an array or a type converts to another type by this rule."""
    return bool(numpy.can_cast(_dtype_of(from_), to, casting))


def check_cast(source: Any, target: Any, casting: str) -> None:
    if not can_cast(source, target, casting):
        names = _dtype_of(source), numpy.dtype(target)
        raise TypeError(f"{names[0]} does not convert to {names[1]} by the rule {casting!r}")


def isdtype(dtype: Any, kind: Any) -> bool:
    """Whether a type is `kind`: another type, a name such as "integral", or one of a tuple."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, one) for one in kind)
    if not isinstance(kind, str):
        return bool(numpy.dtype(dtype) == kind)
    if kind not in _KINDS:
        raise ValueError(f"{kind!r} is none of the kinds {list(_KINDS)}")
    return numpy.dtype(dtype).kind in _KINDS[kind]


def of_kind(kind: Optional[Any]) -> Dict[str, "numpy.dtype[Any]"]:
    """The standard's types, which leave out float16."""
    standard = {name: dtype for name, dtype in BY_NAME.items() if name != "float16"}
    return {name: it for name, it in standard.items() if kind is None or isdtype(it, kind)}


def finfo(type: Any) -> FloatInfo:
    """The limits of a type of floats, or of an array's, as Python numbers."""
    info = numpy.finfo(_dtype_of(type))
    limits = info.eps, info.max, info.min, info.tiny, info.tiny, info.resolution
    eps, largest, least, normal, tiny, resolution = map(float, limits)
    return FloatInfo(info.bits, eps, largest, least, normal, tiny, resolution, info.dtype)


def iinfo(type: Any) -> "numpy.iinfo[Any]":
    """The limits of an integer type, or of an array's."""
    return numpy.iinfo(_dtype_of(type))
