"""The steady workloads, in the words of gpusetup-array, CuPy and PyTorch."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cupy
import numpy as np
import torch
from expressions import arrays_in, result_type
from remote import Remote

Work = Callable[..., Any]
Input = tuple[tuple[int, ...], str]


@dataclass
class Workload:
    name: str
    # The shape and the type of each array that the three functions get.
    inputs: list[Input]
    ours: Work
    cupy: Work
    torch: Work | None
    # What must pass through memory, for a workload that is bound by that.
    moved_bytes: int = 0
    is_random: bool = False


def size(*arrays: Input) -> int:
    return sum(math.prod(shape) * np.dtype(dtype).itemsize for shape, dtype in arrays)


def image_chain(as_float: Any) -> Any:
    return ((as_float - 10) * 1.5 / 3 + 2).clip(0, 100)


def additions(total: Any, step: Any, finish: Work = lambda array: array) -> Any:
    for _ in range(1000):
        total = finish(total + step)
    return total


def steady(gpu: Remote, shrink: int) -> list[Workload]:
    """`shrink` divides the large sizes, for a GPU with little memory."""
    cube, rows = (1000 // shrink, 1000, 1000), (1000 // shrink, 100, 1000)
    square, long = ((4096 // shrink, 4096), "float32"), ((2**28 // shrink,), "float32")
    image, signal, few = (2500, 2000), (2**24 // shrink,), ((100,), "float32")
    rng = cupy.random.default_rng(1)
    return [
        Workload(
            "ones, 1000^3 f64",
            [],
            lambda: gpu.ones(cube, "float64"),
            lambda: cupy.ones(cube, "float64"),
            lambda: torch.ones(cube, dtype=torch.float64, device="cuda"),
            size((cube, "float64")),
        ),
        Workload(
            "A*B - sin(C) + 3, 4096^2 f32",
            [square] * 3,
            lambda a, b, c: (a * b - c.sin() + 3).eval(),
            lambda a, b, c: a * b - cupy.sin(c) + 3,
            lambda a, b, c: a * b - c.sin() + 3,
            size(*[square] * 4),
        ),
        Workload(
            "sqrt(sum(x**2, -1)), 1000x100x1000 f64",
            [(rows, "float64")],
            lambda x: (x**2).along(-1).sum().sqrt().eval(),
            lambda x: cupy.sqrt((x**2).sum(-1)),
            lambda x: (x**2).sum(-1).sqrt(),
            size((rows, "float64"), (rows[:2], "float64")),
        ),
        Workload(
            "sum, 2^28 f32",
            [long],
            lambda x: x.sum().eval(),
            lambda x: x.sum(),
            lambda x: x.sum(),
            size(long),
        ),
        Workload(
            "a + b, 2^28 f32",
            [long] * 2,
            lambda a, b: (a + b).eval(),
            lambda a, b: a + b,
            lambda a, b: a + b,
            size(*[long] * 3),
        ),
        Workload(
            "u8 image through five f32 steps",
            [(image, "uint8")],
            lambda x: image_chain(x.astype("float32")).astype("uint8").eval(),
            lambda x: image_chain(x.astype("float32")).astype("uint8"),
            lambda x: image_chain(x.float()).byte(),
        ),
        Workload(
            "nonzero, 2500x2000, 5% set",
            [(image, "bool")],
            lambda x: x.nonzero(),
            lambda x: x.nonzero()[0],
            lambda x: x.nonzero(as_tuple=True)[0],
        ),
        Workload(
            "convolve, 2^24 by 63 f32",
            [(signal, "float32"), ((63,), "float32")],
            lambda x, taps: x.convolve(taps, "full"),
            lambda x, taps: cupy.convolve(x, taps),
            lambda x, taps: torch.conv1d(x[None], taps.flip(0)[None, None], padding=62)[0],
        ),
        Workload(
            "fft, 2^24 complex64",
            [(signal, "complex64")],
            lambda x: x.fft(),
            cupy.fft.fft,
            torch.fft.fft,
        ),
        Workload(
            "uniform random, 2^28 f32",
            [],
            lambda: gpu.uniform(1, long[0], "float32"),
            lambda: rng.random(long[0], "float32"),
            lambda: torch.rand(long[0], device="cuda"),
            is_random=True,
        ),
        Workload(
            "1000 additions of 100 elements",
            [few] * 2,
            lambda total, step: additions(total, step, lambda array: array.eval()),
            additions,
            additions,
        ),
    ]


class OurWords:
    """Our functions under NumPy's names."""

    def __init__(self, gpu: Remote) -> None:
        self.gpu = gpu

    def __getattr__(self, name: str) -> Any:
        return getattr(self.gpu, "if_else" if name == "where" else name)


def drawn(gpu: Remote, text: str, shrink: int) -> Workload:
    shapes = {"all": (4096 // shrink, 4096), "row": (4096,), "column": (4096 // shrink, 1)}
    arrays = arrays_in(text)
    inputs: list[Input] = [(shapes[form], dtype) for dtype, form in arrays.values()]
    function = eval(f"lambda xp, {', '.join(arrays)}: {text}")
    return Workload(
        text,
        inputs,
        lambda *arrays: function(OurWords(gpu), *arrays).eval(),
        lambda *arrays: function(cupy, *arrays),
        None,
        size(*inputs, (shapes["all"], result_type(text).name)),
    )
