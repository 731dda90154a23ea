"""The array."""

from typing import Any, Dict, NamedTuple, NoReturn, Optional, Tuple

import numpy

from . import _native
from ._conversion import as_indices, as_type, check_out, deliver, download, operand, optional, plain
from ._device import Device, check_device
from ._dtypes import BY_NAME, check_cast, name_of, result_type
from ._errors import BY_STATUS
from ._missing import lacking
from ._protocols import Protocols

# An axis, a tuple of axes, or None for all.
Axes = Any
_SORTS = (None, "quicksort", "mergesort", "heapsort", "stable")


class Flags(Dict[str, bool]):
    """As in NumPy, `flags.c_contiguous` is `flags["C_CONTIGUOUS"]`."""

    def __getattr__(self, name: str) -> bool:
        return self[name.upper()] if name.upper() in self else lacking("ndarray.flags.", name)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("the flags of an array cannot be changed")


class Pointer(NamedTuple):
    """The address of an array's first element, and the array, which keeps that alive."""

    ptr: int
    array: "ndarray"


def is_column_major(order: Optional[str], like: Optional["ndarray"] = None) -> bool:
    if order not in (None, "C", "F", "A", "K"):
        raise ValueError(f"an order is 'C', 'F', 'A' or 'K', not {order!r}")
    if order == "A" and like is not None:
        return like.flags.f_contiguous and not like.flags.c_contiguous
    return order == "F"


def lengths(shape: Any) -> Any:
    """A shape may be given as an array."""
    return shape.tolist() if isinstance(shape, (ndarray, numpy.ndarray)) else shape


def _spread(values: Tuple[Any, ...]) -> Any:
    """NumPy's methods take a shape or axes as one argument, or as several."""
    return lengths(values[0]) if len(values) == 1 else values


class ndarray(Protocols):
    """An array on the GPU, with the behaviour of NumPy 2's. Results with no axes are arrays too."""

    __slots__ = ("__weakref__",)
    __hash__ = None  # type: ignore[assignment]
    __array_priority__ = 100

    def __new__(cls, shape: Any, dtype: Any = None, order: str = "C") -> "ndarray":
        return _native.empty(lengths(shape), name_of(dtype))._in_order(order)._as_variable()

    def __getattr__(self, name: str) -> NoReturn:
        lacking("ndarray.", name)

    @property
    def shape(self) -> Tuple[int, ...]:
        """The length of each axis."""
        return _native.shape(self)

    @shape.setter
    def shape(self, shape: Any) -> None:
        view = self.reshape(shape)
        if self.size and not _native.may_share_memory(self, view):
            raise AttributeError(f"this view cannot take the shape {view.shape}; use `reshape`")
        _native.exchange(self._as_variable(), view)

    @property
    def dtype(self) -> "numpy.dtype[Any]":
        """The type of the elements."""
        return BY_NAME[_native.dtype(self)]

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(_native.shape(self))

    @property
    def size(self) -> int:
        """The number of elements."""
        return _native.size(self)

    @property
    def itemsize(self) -> int:
        """The bytes of one element."""
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes of all elements."""
        return self.size * self.itemsize

    @property
    def strides(self) -> Tuple[int, ...]:
        """The bytes between neighbours along each axis."""
        return _native.strides(self)

    @property
    def flags(self) -> Flags:
        """Whether it is dense in either order, and whether it may be assigned to."""
        return Flags(
            C_CONTIGUOUS=_native.is_contiguous(self),
            F_CONTIGUOUS=_native.is_contiguous(self.T),
            WRITEABLE=_native.is_writable(self),
        )

    @property
    def device(self) -> Device:
        """The GPU."""
        return Device()

    @property
    def data(self) -> Pointer:
        """Its memory, for other code. From now on it counts as exported."""
        return Pointer(_native.expose(self)[0], self)

    @property
    def T(self) -> "ndarray":
        """A view with the axes in reverse order."""
        return _native.transpose(self, None)

    @property
    def mT(self) -> "ndarray":
        """A view with the last two axes swapped."""
        return _native.swapaxes(self, -1, -2)

    @property
    def real(self) -> "ndarray":
        """A view of the real parts."""
        return _native.parts(self)[0] if self.dtype.kind == "c" else self

    @real.setter
    def real(self, values: Any) -> None:
        self.real[...] = values

    @property
    def imag(self) -> "ndarray":
        """A view of the imaginary parts. For real numbers it is zeros that cannot be written."""
        if self.dtype.kind == "c":
            return _native.parts(self)[1]
        return _native.broadcast_to(_native.astype(0, _native.dtype(self)), self.shape)

    @imag.setter
    def imag(self, values: Any) -> None:
        _native.parts(self)[1][...] = values

    def get(
        self, stream: object = None, order: str = "C", out: Any = None, blocking: bool = True
    ) -> Any:
        """Waits for the GPU, and copies the elements to a NumPy array."""
        if out is None and is_column_major(order, self):
            return download(self.T).T
        return download(self, out)

    def set(self, arr: Any, stream: object = None) -> None:
        """Copies a NumPy array of the same shape and type into this one."""
        check_cast(arr, self.dtype, "equiv")
        if arr.shape != self.shape:
            raise ValueError(f"an array of the shape {self.shape} cannot be set from {arr.shape}")
        self[...] = arr

    def item(self, *place: Any) -> Any:
        """One element as a Python number."""
        index = _spread(place)
        if not place and self.size != 1:
            raise ValueError(f"an array of the shape {self.shape} is not one number")
        picked = (
            self if not place else self[index] if isinstance(index, tuple) else self.take(index)
        )
        return picked._number()

    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers."""
        return download(self).tolist()

    def tobytes(self, order: str = "C") -> bytes:
        """The bytes of the elements."""
        return bytes(self.ravel(order).get().tobytes())

    def to_device(self, device: object, *, stream: object = None) -> "ndarray":
        """It is on the one GPU already."""
        check_device(device)
        return self

    def copy(self, order: str = "C") -> "ndarray":
        """The same elements in memory of their own."""
        copy: ndarray = self.T.__copy__().T if is_column_major(order, self) else self.__copy__()
        return self._of_its_kind(copy)

    def _of_its_kind(self, copy: "ndarray") -> "ndarray":
        return copy if self._is_scalar() else copy._as_variable()

    def _in_order(self, order: Optional[str]) -> "ndarray":
        return self.copy("F") if is_column_major(order) and not self.flags.f_contiguous else self

    def astype(
        self,
        dtype: Any,
        order: str = "K",
        casting: str = "unsafe",
        subok: object = None,
        copy: bool = True,
    ) -> "ndarray":
        """Converts to another type. Integers wrap, and floats round toward zero."""
        if casting != "unsafe":
            check_cast(self, dtype, casting)
        may_stay = not copy and (order != "C" or _native.is_contiguous(self))
        result = as_type(self, name_of(dtype)) if may_stay else _native.astype(self, name_of(dtype))
        return self._of_its_kind(result if order == "K" else result._in_order(order))

    def view(self, dtype: Any = None) -> "ndarray":
        """A view of the same bytes, as another type."""
        return _native.view(self, name_of(dtype, _native.dtype(self)))._as_variable()

    def fill(self, value: Any) -> None:
        """Sets every element."""
        self[...] = value

    def reshape(self, *shape: Any, order: str = "C", copy: Optional[bool] = None) -> "ndarray":
        """The same elements in another shape, as a view where that can be. One length may be -1."""
        wanted = _spread(shape)
        if is_column_major(order, self):
            backward = wanted[::-1] if isinstance(wanted, (tuple, list)) else wanted
            return self.T.reshape(backward, copy=copy).T
        result = _native.reshape(self.copy() if copy else self, wanted)
        if copy is False and self.size and not _native.may_share_memory(self, result):
            raise ValueError(f"this view cannot take the shape {result.shape} without a copy")
        return result._as_variable()

    def ravel(self, order: str = "C") -> "ndarray":
        """All elements along one axis, with no gaps."""
        if order == "K":
            # An axis that is broadcast keeps its place.
            steps = [-abs(stride) for stride in self.strides]
            moved = iter(sorted(range(self.ndim), key=steps.__getitem__))
            axes = [next(moved) if step else axis for axis, step in enumerate(steps)]
            return self.transpose(axes).ravel()
        source = self.T if is_column_major(order, self) else self
        return _native.reshape(source if _native.is_contiguous(source) else source.copy(), -1)

    def flatten(self, order: str = "C") -> "ndarray":
        """A copy with all elements along one axis."""
        flat = self.ravel(order)
        return flat.copy() if _native.may_share_memory(self, flat) else flat

    def transpose(self, *axes: Any) -> "ndarray":
        """A view with the axes in this order, or in reverse."""
        return _native.transpose(self, _spread(axes) if axes else None)

    def swapaxes(self, axis1: int, axis2: int) -> "ndarray":
        """A view in which two axes have changed places."""
        return _native.swapaxes(self, axis1, axis2)

    def squeeze(self, axis: Axes = None) -> "ndarray":
        """A view without these axes of length 1, or without any such."""
        ones = [number for number, length in enumerate(self.shape) if length == 1]
        return _native.squeeze(self, ones if axis is None else axis)._as_variable()

    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> "ndarray":
        """A view of a diagonal, along a new last axis. As in CuPy, it may be written."""
        return _native.diagonal(self, offset, axis1, axis2)

    def trace(
        self, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None, out: Any = None
    ) -> "ndarray":
        """The sum along a diagonal."""
        return self.diagonal(offset, axis1, axis2).sum(-1, dtype, out)

    def repeat(self, repeats: Any, axis: Optional[int] = None) -> "ndarray":
        """Repeats each element so many times."""
        return _native.repeat(
            self, repeats if isinstance(repeats, int) else as_indices(repeats)[0], axis
        )

    def take(self, indices: Any, axis: Optional[int] = None, out: Any = None) -> "ndarray":
        """The elements at these indices along an axis, or of all elements in a row."""
        places, origin = as_indices(indices)
        return deliver(_native.take(self, places, axis, origin), out)

    def nonzero(self) -> Tuple["ndarray", ...]:
        """The indices of the elements that are not zero, with one array for each axis."""
        return _native.nonzero(self)

    def conj(self) -> "ndarray":
        """The complex conjugate."""
        return _native.conjugate(self, None) if self.dtype.kind == "c" else self.copy()

    conjugate = conj

    def clip(self, min: Any = None, max: Any = None, out: Any = None) -> "ndarray":
        """Limits the elements to a range. A bound may be None."""
        return deliver(_native.clip(self, optional(min), optional(max)), out)

    def round(self, decimals: int = 0, out: Any = None) -> "ndarray":
        """Rounds to so many places after the point, and a half to the even neighbour."""
        return deliver(_native.round(self, decimals), out)

    def dot(self, b: Any, out: Any = None) -> "ndarray":
        """Sums of products over the last axis, and the last but one of `b`."""
        return deliver(_native.dot(self, operand(b)), out)

    def sort(self, axis: int = -1, kind: Optional[str] = None, *, stable: object = None) -> None:
        """Sorts in place. Every kind is a stable merge sort."""
        check_sort(kind)
        self[...] = _native.sort(self, int(axis), False)

    def argsort(
        self, axis: Optional[int] = -1, kind: Optional[str] = None, *, stable: object = None
    ) -> "ndarray":
        """The indices that would sort it."""
        check_sort(kind)
        return _native.argsort(self, axis if self.ndim else None, False)

    def partition(self, kth: Any, axis: int = -1) -> None:
        """Puts the elements with these ranks in their sorted places, by sorting them all."""
        self[...] = _native.partition(self, plain(kth), int(axis))

    def argpartition(self, kth: Any, axis: Optional[int] = -1) -> "ndarray":
        """The indices that would `partition` it."""
        return _native.argpartition(self, plain(kth), axis)

    def searchsorted(self, v: Any, side: str = "left", sorter: Any = None) -> "ndarray":
        """The index at which each of `v` would go into this sorted vector."""
        return _native.searchsorted(self if sorter is None else self[sorter], operand(v), side)

    def _in_type(self, work: Any, dtype: Any, out: Any, *arguments: Any) -> "ndarray":
        # As in NumPy, a wider `out` widens the work, and any other takes what comes of it.
        wide = result_type(self, check_out(out)) if dtype is None and out is not None else dtype
        result = as_type(work(as_type(self, wide), *arguments), dtype)
        return result if out is None else deliver(as_type(result, check_out(out).dtype), out)

    def sum(
        self, axis: Axes = None, dtype: Any = None, out: Any = None, keepdims: bool = False
    ) -> "ndarray":
        """The sum. Integers are added in 64 bits."""
        return self._in_type(_native.sum, dtype, out, axis, keepdims)

    def prod(
        self, axis: Axes = None, dtype: Any = None, out: Any = None, keepdims: bool = False
    ) -> "ndarray":
        """The product. Integers are multiplied in 64 bits."""
        return self._in_type(_native.prod, dtype, out, axis, keepdims)

    def mean(
        self, axis: Axes = None, dtype: Any = None, out: Any = None, keepdims: bool = False
    ) -> "ndarray":
        """The mean, which is float64 for integers."""
        return self._in_type(_native.mean, dtype, out, axis, keepdims)

    def var(
        self,
        axis: Axes = None,
        dtype: Any = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
    ) -> "ndarray":
        """The variance, divided by the number of elements less `ddof`."""
        variance = _native.var(as_type(self, dtype), axis, keepdims, ddof)
        return deliver(as_type(variance, dtype), out)

    def std(
        self,
        axis: Axes = None,
        dtype: Any = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
    ) -> "ndarray":
        """The standard deviation."""
        return deliver(_native.sqrt(self.var(axis, dtype, None, ddof, keepdims), None), out)

    def cumsum(self, axis: Optional[int] = None, dtype: Any = None, out: Any = None) -> "ndarray":
        """The running sum along an axis, or of all elements in a row."""
        return self._in_type(_native.cumsum, dtype, out, axis)

    def cumprod(self, axis: Optional[int] = None, dtype: Any = None, out: Any = None) -> "ndarray":
        """The running product along an axis, or of all elements in a row."""
        return self._in_type(_native.cumprod, dtype, out, axis)

    def min(self, axis: Axes = None, out: Any = None, keepdims: bool = False) -> "ndarray":
        """The smallest element. NaN wins."""
        return deliver(_native.min(self, axis, keepdims), out)

    def max(self, axis: Axes = None, out: Any = None, keepdims: bool = False) -> "ndarray":
        """The largest element. NaN wins."""
        return deliver(_native.max(self, axis, keepdims), out)

    def argmin(self, axis: Axes = None, out: Any = None, *, keepdims: bool = False) -> "ndarray":
        """The place of the first smallest element, or of the first NaN."""
        return deliver(_native.argmin(self, axis, keepdims), out)

    def argmax(self, axis: Axes = None, out: Any = None, *, keepdims: bool = False) -> "ndarray":
        """The place of the first largest element, or of the first NaN."""
        return deliver(_native.argmax(self, axis, keepdims), out)

    def any(self, axis: Axes = None, out: Any = None, keepdims: bool = False) -> "ndarray":
        """Whether any element is true or not zero."""
        return deliver(_native.any(self, axis, keepdims), out)

    def all(self, axis: Axes = None, out: Any = None, keepdims: bool = False) -> "ndarray":
        """Whether every element is true or not zero."""
        return deliver(_native.all(self, axis, keepdims), out)


def check_sort(kind: Optional[str]) -> None:
    if kind not in _SORTS:
        raise ValueError(f"a kind of sort is one of {_SORTS}, not {kind!r}")


_native.set_up(ndarray, BY_STATUS)
