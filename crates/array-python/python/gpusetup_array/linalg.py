"""Linear algebra. Axes before the last two are a stack of matrices."""

from typing import Any, NamedTuple, Optional, Tuple

import numpy
from numpy.linalg import LinAlgError

from . import _native, _products
from ._conversion import as_array, optional
from ._manipulation import matrix_transpose
from ._missing import explain_missing_names
from ._ndarray import Axes, ndarray
from ._products import matmul, tensordot, vecdot

# fmt: off
__all__ = [
    "LinAlgError", "cholesky", "cond", "cross", "det", "diagonal", "eigh", "eigvalsh", "inv",
    "lstsq", "matmul", "matrix_norm", "matrix_power", "matrix_rank", "matrix_transpose", "norm",
    "outer", "pinv", "qr", "slogdet", "solve", "svd", "svdvals", "tensordot", "trace", "vecdot",
    "vector_norm",
]
# fmt: on

_UNSET: Any = object()


class EighResult(NamedTuple):
    """The eigenvalues in rising order, and the eigenvectors as columns."""

    eigenvalues: ndarray
    eigenvectors: ndarray


class QRResult(NamedTuple):
    """Orthonormal columns and an upper triangle, whose product is the matrix."""

    Q: ndarray
    R: ndarray


class SlogdetResult(NamedTuple):
    """The sign of a determinant, and the logarithm of its magnitude."""

    sign: ndarray
    logabsdet: ndarray


class SVDResult(NamedTuple):
    """The factors for which `U * S @ Vh` is the matrix."""

    U: ndarray
    S: ndarray
    Vh: ndarray


def solve(a: Any, b: Any) -> ndarray:
    """The `x` for which `a @ x` is `b`. It waits for the GPU, to raise LinAlgError if it must."""
    return _native.solve(as_array(a), as_array(b))


def inv(a: Any) -> ndarray:
    """The inverse. It waits for the GPU, to raise LinAlgError for a singular matrix."""
    return _native.inv(as_array(a))


def det(a: Any) -> ndarray:
    """The determinant."""
    return _native.det(as_array(a))


def slogdet(a: Any) -> SlogdetResult:
    """The sign of the determinant, and the logarithm of its magnitude."""
    return SlogdetResult(*_native.slogdet(as_array(a)))


def cholesky(a: Any, *, upper: bool = False) -> ndarray:
    """The triangular root of a positive definite matrix. It waits for the GPU, to check that."""
    return _native.cholesky(as_array(a), "U" if upper else "L")


def matrix_power(a: Any, n: int) -> ndarray:
    """The matrix, or for a negative `n` its inverse, times itself."""
    return _native.matrix_power(as_array(a), n)


def qr(a: Any, mode: str = "reduced") -> Any:
    """Orthonormal columns and an upper triangle. The mode is "reduced", "complete" or "r"."""
    matrix = as_array(a)
    return _native.triangular_factor(matrix) if mode == "r" else QRResult(*_native.qr(matrix, mode))


def svd(
    a: Any, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    """The singular vectors and values. The signs of the vectors may differ from NumPy's."""
    if not compute_uv:
        return svdvals(a)
    return SVDResult(*_native.svd(as_array(a), "complete" if full_matrices else "reduced"))


def svdvals(x: Any) -> ndarray:
    """The singular values, in falling order."""
    return _native.svdvals(as_array(x))


def eigh(a: Any, UPLO: str = "L") -> EighResult:
    """The eigenvalues of a Hermitian matrix in rising order, and its eigenvectors as columns."""
    return EighResult(*_native.eigh(as_array(a), UPLO.upper()))


def eigvalsh(a: Any, UPLO: str = "L") -> ndarray:
    """Those eigenvalues alone."""
    return eigh(a, UPLO).eigenvalues


def matrix_rank(A: Any, tol: Any = None, hermitian: bool = False, *, rtol: Any = None) -> ndarray:
    """How many singular values are above `tol`, or `rtol` times the largest, or rounding."""
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank takes `tol` or `rtol`, and not both")
    return _native.matrix_rank(as_array(A), optional(tol), optional(rtol))


def pinv(a: Any, rcond: Any = None, hermitian: bool = False, *, rtol: Any = None) -> ndarray:
    """The pseudo-inverse. By default, a singular value that is only rounding counts as zero."""
    return _native.pinv(as_array(a), optional(rtol if rcond is None else rcond))


def lstsq(a: Any, b: Any, rcond: Optional[float] = None) -> Tuple[ndarray, ndarray, int, ndarray]:
    """The best solution, its squared errors, the rank and the singular values."""
    matrix = as_array(a)
    if rcond is not None and rcond < 0:
        rcond = float(numpy.finfo(numpy.result_type(matrix.dtype, numpy.float32)).eps)
    cutoff = None if rcond is None else float(rcond)
    solution, errors, found, values = _native.lstsq(matrix, as_array(b), cutoff)
    (rows, columns), rank = matrix.shape, int(found)
    return solution, errors if rank == columns < rows else errors[:0], rank, values


def _order(ord: Any) -> str:
    return ord if isinstance(ord, str) else f"{float(ord):g}"


def matrix_norm(x: Any, *, keepdims: bool = False, ord: Any = "fro") -> ndarray:
    """The norm "fro", "nuc", 1, 2 or inf of each matrix, or their negative orders."""
    return norm(x, ord, (-2, -1), keepdims)


def vector_norm(x: Any, *, axis: Axes = None, keepdims: bool = False, ord: Any = 2) -> ndarray:
    """The norm of any order, of the vectors that the axes span."""
    return _native.norm(as_array(x), axis, keepdims, float(ord))


def norm(x: Any, ord: Any = None, axis: Axes = None, keepdims: bool = False) -> ndarray:
    """`vector_norm` along one axis, or `matrix_norm` along two."""
    array = as_array(x)
    if ord is None and axis is None:
        return vector_norm(array, keepdims=keepdims)
    axes = (
        tuple(range(array.ndim)) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    )
    if len(axes) == 1 and not isinstance(ord, str):
        return vector_norm(array, axis=axes, keepdims=keepdims, ord=2 if ord is None else ord)
    if len(axes) != 2:
        raise ValueError(f"there is no norm of the order {ord!r} over {len(axes)} axes")
    matrices = _native.moveaxis(array, axes, (-2, -1))
    result = _native.matrix_norm(matrices, "fro" if ord is None else _order(ord))
    return _native.expand_dims(result, axes) if keepdims else result


def cond(x: Any, p: Any = None) -> ndarray:
    """The norm of a matrix times that of its inverse."""
    return _native.cond(as_array(x), _order(2 if p is None else p))


def cross(x1: Any, x2: Any, *, axis: int = -1) -> ndarray:
    """The cross products of vectors with 3 elements."""
    left, right = as_array(x1), as_array(x2)
    if (left.shape[axis], right.shape[axis]) != (3, 3):
        raise ValueError(f"axis {axis} of {left.shape} and of {right.shape} must have 3 elements")
    return _products.cross(left, right, axis=axis)


def outer(x1: Any, x2: Any) -> ndarray:
    """The product of each element of a vector with each of another."""
    left, right = as_array(x1), as_array(x2)
    if (left.ndim, right.ndim) != (1, 1):
        raise ValueError(f"outer takes two vectors, not the shapes {left.shape} and {right.shape}")
    return _products.outer(left, right)


def diagonal(x: Any, *, offset: int = 0) -> ndarray:
    """A view of a diagonal of each matrix."""
    return as_array(x).diagonal(offset, -2, -1)


def trace(x: Any, *, offset: int = 0, dtype: Any = None) -> ndarray:
    """The sum along a diagonal of each matrix."""
    return as_array(x).trace(offset, -2, -1, dtype)


explain_missing_names(__name__)
