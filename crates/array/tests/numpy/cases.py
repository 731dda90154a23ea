"""Seeded arrays on both sides, and the comparison of results."""

import numpy as np
import pytest
from remote import CrateError

WHOLE = ["bool", "uint8", "uint16", "int32", "int64"]
FLOAT = ["float32", "float64"]
COMPLEX = ["complex64", "complex128"]
REAL = WHOLE + FLOAT
TYPES = REAL + COMPLEX
# What we give where NumPy's result has a type that we lack.
STAND_INS = {"int8": "uint8", "uint64": "int64", "float16": "float32"}
# Empty, smaller than a group of lanes, around a tile, and with all 8 dimensions.
SHAPES = [(), (0,), (3, 0, 2), (1,), (7,), (2051,), (5, 16), (33, 37), (3, 4, 8), (2,) * 7 + (3,)]
LAYOUTS = ["dense", "dense", "unaligned", "stepped", "reversed", "transposed", "inset", "broadcast"]
# Elementwise results may differ from NumPy's by so many epsilons, relative to their magnitude.
EPSILONS = 8


class Cases:
    def __init__(self, gpu, rng):
        self.gpu, self.rng = gpu, rng

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def values(self, shape, dtype, special=True):
        """Numbers of both signs. With `special`, also zeros, extremes, infinities and NaN."""
        dtype, rng = np.dtype(dtype), self.rng
        if dtype.kind == "b":
            return np.asarray(rng.random(shape) < 0.5)
        if dtype.kind == "c":
            values = np.empty(shape, dtype)
            values.real, values.imag = (
                self.values(shape, values.real.dtype, special) for _ in "ri"
            )
            return values
        if dtype.kind == "f":
            usual = rng.normal(size=shape) * rng.choice([0.3, 1, 8], shape)
            rare = [0, -0.0, 1, -1, 2, 0.5, -2.5, 1e-40, 1e30, -1e30, np.inf, -np.inf, np.nan]
        else:
            low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
            usual = rng.integers(max(low, -70), 70, shape)
            rare = [0, 1, max(low, -1), low, high, high // 3]
        is_rare = rng.random(shape) < (0.3 if special else 0)
        return np.where(is_rare, rng.choice(np.array(rare, dtype), shape), usual).astype(dtype)

    def array(self, shape, dtype, special=True, layout=None):
        """The same view of the same values, in NumPy and on the GPU."""
        layout = layout or self.pick(LAYOUTS)
        count, rank = int(np.prod(shape)), len(shape)

        def both(stored_shape):
            stored = self.values(stored_shape, dtype, special)
            return stored, self.gpu.put(stored)

        if layout == "unaligned":
            theirs, ours = both((count + 1,))
            return theirs[1:].reshape(shape), ours[1:].reshape(shape).run()
        if layout == "transposed":
            order = self.rng.permutation(rank).tolist()
            theirs, ours = both(tuple(shape[order.index(axis)] for axis in range(rank)))
            return theirs.transpose(order), ours.permute(order).run()
        if layout == "broadcast":
            theirs, ours = both(tuple(self.pick([1, length]) for length in shape))
            return np.broadcast_to(theirs, shape), ours.broadcast_to(shape).run()
        stored, index = list(shape), [slice(None)] * rank
        for axis in range(rank)[-2:]:
            stored[axis], index[axis] = {
                "dense": (shape[axis], slice(None)),
                "stepped": (2 * shape[axis], slice(1, None, 2)),
                "reversed": (shape[axis], slice(None, None, -1)),
                "inset": (shape[axis] + 8, slice(4, -4)),
            }[layout]
        theirs, ours = both(tuple(stored))
        return theirs[(*index, ...)], ours[tuple(index)].run()

    def broadcast_with(self, shape):
        """A shape that broadcasts to `shape`."""
        if self.rng.random() < 0.5:
            return shape
        return tuple(self.pick([1, n]) for n in shape[self.rng.integers(len(shape) + 1) :])


def same(ours, expected, epsilons=0, scale=0):
    """Exact for integers. A float may be off by `epsilons` of its magnitude, or of `scale`."""
    got = ours if isinstance(ours, np.ndarray) else ours.get()
    expected = np.asarray(expected)
    expected = expected.astype(STAND_INS.get(expected.dtype.name, expected.dtype))
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    is_right = (got == expected) | ((got != got) & (expected != expected))
    if epsilons and got.dtype.kind in "fc":
        limits = np.finfo(got.dtype)
        allowed = epsilons * (
            limits.eps * np.maximum(abs(expected), scale) + limits.smallest_subnormal
        )
        is_right |= np.isfinite(expected) & (abs(got - expected) <= allowed)
    wrong = np.flatnonzero(~is_right)[:4]
    assert not wrong.size, f"at {wrong}: {got.ravel()[wrong]}, not {expected.ravel()[wrong]}"


def refused(ours, kind):
    with pytest.raises(CrateError, match=f"^{kind} "):
        ours.eval().run()
