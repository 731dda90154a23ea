"""NumPy's universal functions. Each builds a result that is computed when it is needed."""

from typing import Any, Callable, Container, NoReturn, Sequence

from . import _native
from ._conversion import as_array, as_type, check_out, operand, subscript
from ._dtypes import PLAIN_NUMBERS, check_cast, name_of, result_type
from ._missing import lacking
from ._ndarray import ndarray

_REDUCTIONS = {
    "add": "sum",
    "multiply": "prod",
    "minimum": "min",
    "maximum": "max",
    "logical_and": "all",
    "logical_or": "any",
}


class ufunc:
    """A function of each element. `out` takes the result, or with `where` some of it."""

    def __init__(self, function: Callable[..., ndarray]) -> None:
        self._function, self.__name__ = function, function.__name__
        self.__doc__ = f"NumPy's `{self.__name__}` of each element."

    def __repr__(self) -> str:
        return f"<ufunc {self.__name__!r}>"

    def __reduce__(self) -> str:
        return self.__name__

    def __getattr__(self, name: str) -> NoReturn:
        lacking("ufunc.", name)

    def _apply(
        self, inputs: Sequence[Any], out: Any, where: Any, dtype: Any, casting: str
    ) -> ndarray:
        operands = list(map(operand, inputs))
        if out is None and dtype is None and where is True and casting == "same_kind":
            return self._function(*operands, None)
        # The type of a test is that of its result, and says nothing of its inputs.
        if dtype is not None and name_of(dtype) != "bool":
            operands = [self._input(value, dtype, casting) for value in operands]
        elif casting != "same_kind":
            for value in operands:
                _converted(value, result_type(*operands), casting)
        (out,) = out if isinstance(out, tuple) else (out,)
        target = None if out is None else check_out(out)
        if dtype is None and where is True and casting == "same_kind":
            result = self._function(*operands, target)
            return result if target is None else target
        result = self._function(*operands, None)
        result = result if dtype is None else _converted(result, dtype, casting)
        if target is None:
            return result
        result = _converted(result, target.dtype, casting)
        _native.update(target, _native.if_else(operand(where), result, target))
        return target

    def _input(self, value: Any, dtype: Any, casting: str) -> Any:
        is_magnitude = self._function is _native.absolute and result_type(value).kind == "c"
        return value if is_magnitude else _converted(value, dtype, casting)


def _converted(value: Any, dtype: Any, casting: str) -> ndarray:
    if type(value) in PLAIN_NUMBERS:
        if casting != "unsafe" and not isinstance(value, int):
            check_cast(type(value), dtype, "same_kind")
        return _native.astype(value, name_of(dtype))
    check_cast(value, dtype, casting)
    return as_type(value, dtype)


class _OfOne(ufunc):
    def __call__(
        self,
        x: Any,
        out: Any = None,
        *,
        where: Any = True,
        dtype: Any = None,
        casting: str = "same_kind",
    ) -> ndarray:
        return self._apply((x,), out, where, dtype, casting)


class _OfTwo(ufunc):
    def __call__(
        self,
        x1: Any,
        x2: Any,
        out: Any = None,
        *,
        where: Any = True,
        dtype: Any = None,
        casting: str = "same_kind",
    ) -> ndarray:
        return self._apply((x1, x2), out, where, dtype, casting)

    def outer(self, A: Any, B: Any, **options: Any) -> ndarray:
        """The function of each element of `A` with each of `B`."""
        left, right = as_array(A), as_array(B)
        return self(left[(..., *[None] * right.ndim)], right, **options)

    def at(self, a: ndarray, indices: Any, b: Any) -> None:
        """Applies it to `a[indices]` and `b` in place, each time that an element is picked."""
        values = operand(b)
        if self.__name__ == "subtract":
            return add.at(
                a,
                indices,
                _native.negative(_native.astype(values, result_type(a, values).name), None),
            )
        self._check_has("at", ("add", "minimum", "maximum"))
        parts, origin = subscript(indices if isinstance(indices, tuple) else (indices,))
        _native.combine_at(a, parts, values, self.__name__, origin)

    def reduce(self, array: Any, axis: Any = 0, **options: Any) -> ndarray:
        """`sum`, `prod`, `min`, `max`, `all` or `any`, along the first axis by default."""
        self._check_has("reduce", _REDUCTIONS)
        result: ndarray = getattr(as_array(array), _REDUCTIONS[self.__name__])(axis, **options)
        return result

    def accumulate(self, array: Any, axis: int = 0, dtype: Any = None, out: Any = None) -> ndarray:
        """`cumsum` or `cumprod`, along the first axis by default."""
        self._check_has("accumulate", ("add", "multiply"))
        values = as_array(array)
        return (values.cumsum if self.__name__ == "add" else values.cumprod)(axis, dtype, out)

    def _check_has(self, method: str, names: Container[str]) -> None:
        if self.__name__ not in names:
            lacking(f"{self.__name__}.", method)


absolute = _OfOne(_native.absolute)
arccos = _OfOne(_native.arccos)
arccosh = _OfOne(_native.arccosh)
arcsin = _OfOne(_native.arcsin)
arcsinh = _OfOne(_native.arcsinh)
arctan = _OfOne(_native.arctan)
arctanh = _OfOne(_native.arctanh)
ceil = _OfOne(_native.ceil)
conjugate = _OfOne(_native.conjugate)
cos = _OfOne(_native.cos)
cosh = _OfOne(_native.cosh)
deg2rad = _OfOne(_native.deg2rad)
exp = _OfOne(_native.exp)
exp2 = _OfOne(_native.exp2)
expm1 = _OfOne(_native.expm1)
fabs = _OfOne(_native.fabs)
floor = _OfOne(_native.floor)
invert = _OfOne(_native.invert)
isfinite = _OfOne(_native.isfinite)
isinf = _OfOne(_native.isinf)
isnan = _OfOne(_native.isnan)
log = _OfOne(_native.log)
log10 = _OfOne(_native.log10)
log1p = _OfOne(_native.log1p)
log2 = _OfOne(_native.log2)
logical_not = _OfOne(_native.logical_not)
negative = _OfOne(_native.negative)
positive = _OfOne(_native.positive)
rad2deg = _OfOne(_native.rad2deg)
reciprocal = _OfOne(_native.reciprocal)
rint = _OfOne(_native.rint)
sign = _OfOne(_native.sign)
signbit = _OfOne(_native.signbit)
sin = _OfOne(_native.sin)
sinh = _OfOne(_native.sinh)
sqrt = _OfOne(_native.sqrt)
square = _OfOne(_native.square)
tan = _OfOne(_native.tan)
tanh = _OfOne(_native.tanh)
trunc = _OfOne(_native.trunc)

add = _OfTwo(_native.add)
arctan2 = _OfTwo(_native.arctan2)
bitwise_and = _OfTwo(_native.bitwise_and)
bitwise_or = _OfTwo(_native.bitwise_or)
bitwise_xor = _OfTwo(_native.bitwise_xor)
copysign = _OfTwo(_native.copysign)
divide = _OfTwo(_native.divide)
equal = _OfTwo(_native.equal)
floor_divide = _OfTwo(_native.floor_divide)
fmax = _OfTwo(_native.fmax)
fmin = _OfTwo(_native.fmin)
greater = _OfTwo(_native.greater)
greater_equal = _OfTwo(_native.greater_equal)
hypot = _OfTwo(_native.hypot)
left_shift = _OfTwo(_native.left_shift)
less = _OfTwo(_native.less)
less_equal = _OfTwo(_native.less_equal)
logaddexp = _OfTwo(_native.logaddexp)
logical_and = _OfTwo(_native.logical_and)
logical_or = _OfTwo(_native.logical_or)
logical_xor = _OfTwo(_native.logical_xor)
maximum = _OfTwo(_native.maximum)
minimum = _OfTwo(_native.minimum)
multiply = _OfTwo(_native.multiply)
nextafter = _OfTwo(_native.nextafter)
not_equal = _OfTwo(_native.not_equal)
power = _OfTwo(_native.power)
remainder = _OfTwo(_native.remainder)
right_shift = _OfTwo(_native.right_shift)
subtract = _OfTwo(_native.subtract)

# The standard's names, and NumPy's second ones.
abs = absolute
acos = arccos
acosh = arccosh
asin = arcsin
asinh = arcsinh
atan = arctan
atan2 = arctan2
atanh = arctanh
bitwise_invert = invert
bitwise_not = invert
bitwise_left_shift = left_shift
bitwise_right_shift = right_shift
conj = conjugate
degrees = rad2deg
radians = deg2rad
mod = remainder
pow = power
true_divide = divide
