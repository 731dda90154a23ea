"""The arguments that most of SciPy's functions for images share."""

from typing import Any, Callable, List

from .. import _native
from .._conversion import as_array, as_type, deliver, plain
from .._dtypes import name_of
from .._ndarray import Axes, ndarray


def into(output: Any, result: ndarray) -> ndarray:
    """`output` is None, a type or an array."""
    if isinstance(output, ndarray):
        return deliver(as_type(result, output.dtype), output)
    return as_type(result, output)


def call(
    function: Callable[..., ndarray],
    input: Any,
    arguments: List[Any],
    output: Any,
    mode: str,
    cval: float,
    origin: Any = 0,
) -> ndarray:
    dtype = (
        None if output is None else name_of(output.dtype if isinstance(output, ndarray) else output)
    )
    options = (mode, float(cval)), dtype, plain(origin)
    return into(output, function(as_array(input), *arguments, options))


def each_axis(input: ndarray, axes: Axes, given: Any, otherwise: Any) -> List[Any]:
    """One value for each axis of the image, from one for each of `axes` or a single one for all."""
    values = plain(given)
    if axes is None and not isinstance(values, list):
        return [values] * input.ndim
    chosen = list(range(input.ndim)) if axes is None else plain(axes)
    chosen = chosen if isinstance(chosen, list) else [chosen]
    # This checks the axes.
    _native.flip(input, chosen)
    values = values if isinstance(values, list) else [values] * len(chosen)
    if len(values) != len(chosen):
        raise ValueError(f"{values} does not have one value for each of the axes {chosen}")
    result = [otherwise] * input.ndim
    for axis, value in zip(chosen, values):
        result[axis] = value
    return result
