"""Sorting, searching, and the distinct values of an array. NaN sorts after every number."""

from typing import Any, NamedTuple, Optional, Tuple

from . import _native
from ._conversion import as_array, plain
from ._ndarray import check_sort, lengths, ndarray


class UniqueAllResult(NamedTuple):
    """The distinct values, where each is first, which each element is, and their counts."""

    values: ndarray
    indices: ndarray
    inverse_indices: ndarray
    counts: ndarray


class UniqueCountsResult(NamedTuple):
    """The distinct values, and how many elements have each."""

    values: ndarray
    counts: ndarray


class UniqueInverseResult(NamedTuple):
    """The distinct values, and the index among them of each element."""

    values: ndarray
    inverse_indices: ndarray


def sort(
    a: Any,
    axis: Optional[int] = -1,
    kind: Optional[str] = None,
    *,
    descending: bool = False,
    stable: Optional[bool] = True,
) -> ndarray:
    """A copy that is sorted along an axis. Every kind is a stable merge sort."""
    check_sort(kind)
    return _native.sort(as_array(a), axis, descending)


def argsort(
    a: Any,
    axis: Optional[int] = -1,
    kind: Optional[str] = None,
    *,
    descending: bool = False,
    stable: Optional[bool] = True,
) -> ndarray:
    """The indices that would sort it."""
    check_sort(kind)
    array = as_array(a)
    return _native.argsort(array, axis if array.ndim else None, descending)


def partition(a: Any, kth: Any, axis: Optional[int] = -1) -> ndarray:
    """A copy in which the elements with these ranks are in their sorted places."""
    return _native.partition(as_array(a), plain(kth), axis)


def argpartition(a: Any, kth: Any, axis: Optional[int] = -1) -> ndarray:
    """The indices that would `partition` it."""
    return as_array(a).argpartition(kth, axis)


def lexsort(keys: Any, axis: int = -1) -> ndarray:
    """The indices that sort by the last of the keys, then by the one before it, and so on."""
    return _native.lexsort([as_array(key) for key in keys], axis)


def searchsorted(a: Any, v: Any, side: str = "left", sorter: Any = None) -> ndarray:
    """The index at which each of `v` would go into the sorted vector `a`."""
    return as_array(a).searchsorted(v, side, sorter)


def nonzero(a: Any) -> Tuple[ndarray, ...]:
    """The indices of the elements that are not zero, with one array for each axis."""
    return as_array(a).nonzero()


def flatnonzero(a: Any) -> ndarray:
    """The numbers of those elements, in row-major order."""
    return _native.flatnonzero(as_array(a))


def argwhere(a: Any) -> ndarray:
    """The indices of those elements, with one row for each."""
    return _native.argwhere(as_array(a))


def unravel_index(indices: Any, shape: Any) -> Tuple[ndarray, ...]:
    """The index along each axis, of the elements with these numbers in row-major order."""
    return _native.unravel_index(as_array(indices), lengths(shape))


def isin(
    element: Any, test_elements: Any, assume_unique: bool = False, invert: bool = False
) -> ndarray:
    """Whether each element is one of `test_elements`."""
    found = _native.isin(as_array(element), as_array(test_elements))
    return _native.invert(found, None) if invert else found


def unique(
    ar: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: Optional[int] = None,
    *,
    equal_nan: bool = True,
) -> Any:
    """The distinct values, or slices along an axis, in rising order, and whatever else is asked."""
    array, wanted = as_array(ar), (return_index, return_inverse, return_counts)
    if axis is None:
        found = _native.unique(array, equal_nan, wanted)
    else:
        found = _native.unique_along(array, axis, wanted)
    return found if len(found) > 1 else found[0]


def unique_values(x: Any) -> ndarray:
    """The distinct values. Each NaN is one of its own, here and in the three functions below."""
    return _native.unique(as_array(x), False, (False, False, False))[0]


def unique_counts(x: Any) -> UniqueCountsResult:
    """The distinct values, and how many elements have each."""
    return UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False))


def unique_inverse(x: Any) -> UniqueInverseResult:
    """The distinct values, and the index among them of each element."""
    return UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False))


def unique_all(x: Any) -> UniqueAllResult:
    """The distinct values, the first element with each, the inverse and the counts."""
    return UniqueAllResult(*unique(x, True, True, True, equal_nan=False))
