"""What is said of a name that NumPy or CuPy has, and that we lack."""

import sys
import types
from typing import NoReturn

_FUSED = "write it as a plain expression, which runs in one pass, or use RawKernel"
_BY_LABEL = "bincount(labels.ravel(), weights=values.ravel()) gives the sum over each region"
_ADVICE = {
    "ElementwiseKernel": _FUSED,
    "ReductionKernel": _FUSED,
    "vectorize": _FUSED,
    "as_strided": "sliding_window_view gives overlapping windows",
    "center_of_mass": _BY_LABEL,
    "sum_labels": _BY_LABEL,
    "convolve": "use fftconvolve, or the package's own convolve for a direct sum",
    "eig": "eigh serves a symmetric matrix; for any other, use .get() and NumPy",
    "grey_dilation": "maximum_filter does the same for a flat footprint",
    "grey_erosion": "minimum_filter does the same for a flat footprint",
    "rotate": "affine_transform and vision.warp_affine can turn an image",
}


def lacking(owner: str, name: str) -> NoReturn:
    """Raises the error for a name that the package does not have."""
    peer = "SciPy" if owner in ("ndimage.", "signal.") else "NumPy"
    advice = _ADVICE.get(name, f"nothing falls back to the CPU, so use .get() and {peer} for that")
    raise AttributeError(f"gpusetup_array does not have {owner}{name}; {advice}")


class _Module(types.ModuleType):
    def __getattr__(self, name: str) -> NoReturn:
        lacking((self.__name__ + ".").partition(".")[2], name)


def explain_missing_names(module: str) -> None:
    """Python 3.6 does not yet heed a module's own `__getattr__`."""
    sys.modules[module].__class__ = _Module
