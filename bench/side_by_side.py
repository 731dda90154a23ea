"""Times gpusetup-array, CuPy and PyTorch on one GPU, checks that they agree, and prints ratios.

It runs in the folder that `cargo xtask bundle` makes. It needs CuPy, PyTorch and a C compiler.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cupy
import expressions
import numpy as np
import torch
import workloads
from remote import Remote

HERE = Path(__file__).resolve().parent
WARM_UP_SECONDS, REPEATS, SAMPLES = 0.05, 30, 4099

BARE_CONTEXT = """
#include <stdio.h>
#include <time.h>
int cuInit(int), cuDevicePrimaryCtxRetain(void**, int);
int main(void) {
    void* context;
    struct timespec now;
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0)) return 1;
    clock_gettime(CLOCK_REALTIME, &now);
    printf("%f\\n[]\\n", now.tv_sec + now.tv_nsec / 1e9);
}
"""


def time_to_last_result(command: list[str], caches: Path) -> tuple[float, list[float]]:
    """The seconds from a process's start to the time that it prints, and its figures."""
    variables = {"CUPY_CACHE_DIR": f"{caches}/cupy", "CUDA_CACHE_PATH": f"{caches}/driver"}
    start = time.time()
    output = subprocess.check_output(command, env=os.environ | variables, text=True)
    end, figures = output.splitlines()
    return float(end) - start, json.loads(figures)


def compare_first_results(scratch: Path) -> None:
    build = ["cc", "-xc", "-", "-l:libcuda.so.1", "-o", f"{scratch}/bare"]
    subprocess.run(build, input=BARE_CONTEXT, text=True, check=True)
    programs = {
        "ours": [f"{HERE}/first_results"],
        "CuPy": [sys.executable, f"{HERE}/first_results.py"],
        "bare": [f"{scratch}/bare"],
    }
    print("| First results | Ours | CuPy | Our share of CuPy's time | A bare context |")
    # The second pass finds the caches that the first has filled.
    for caches in ["Empty caches", "Warm caches"]:
        turns = [
            [
                time_to_last_result(command, scratch / f"{name}{n}")
                for name, command in programs.items()
            ]
            for n in range(3)
        ]
        if not all(np.allclose(turn[0][1], turn[1][1], rtol=1e-4) for turn in turns):
            raise SystemExit(f"the first results differ: {turns}")
        ours, theirs, bare = (
            statistics.median(t for t, _ in runs) for runs in zip(*turns, strict=True)
        )
        print(f"| {caches} | {ours:.3f} s | {theirs:.2f} s | {ours / theirs:.3f} | {bare:.3f} s |")


def seconds(work: Callable[[], object]) -> float:
    """As the crate's side does it: from an idle GPU to an idle GPU, with allocation."""

    def once() -> float:
        cupy.cuda.runtime.deviceSynchronize()
        start = time.perf_counter()
        work()
        cupy.cuda.runtime.deviceSynchronize()
        return time.perf_counter() - start

    warm = time.perf_counter() + WARM_UP_SECONDS
    while time.perf_counter() < warm:
        once()
    return sorted(once() for _ in range(REPEATS))[REPEATS // 2]


def copy_rate(count: int) -> float:
    """Bytes read plus bytes written, each second."""
    source, target = (cupy.random.default_rng(n).random(count, "float32") for n in range(2))
    copy = target.data.copy_from_device_async
    return 2 * 4 * count / seconds(lambda: copy(source.data, source.nbytes))


def scrambled(steps: Any, salt: int, dtype: str) -> Any:
    """Numbers from 1 to 100 in no simple order, the same in each library; or a mask with 5% set."""
    numbers = (steps * 7919 + salt * 104_729) % 1009
    return (numbers < 50 if dtype == "bool" else numbers * (99 / 1009) + 1).astype(dtype)


@dataclass
class Times:
    ours: float
    cupy: float
    torch: float | None


def check(work: workloads.Workload, ours: Any, theirs: Any, peer: str) -> None:
    """Compares evenly spaced elements, or for random numbers their mean."""
    theirs, step = cupy.asarray(theirs).ravel(), max(math.prod(theirs.shape) // SAMPLES, 1)
    sample, expected = ours.reshape((theirs.size,))[::step].get(), theirs[::step].get()
    if work.is_random:
        agrees = abs(sample.mean() - expected.mean()) < 0.03
    else:
        # Where one library rounds a u8 result up, another may round it down.
        slack = 1 if sample.dtype == "uint8" else 1e-4 * np.median(abs(expected))
        agrees = np.allclose(sample, expected, rtol=1e-4, atol=slack, equal_nan=True)
    if sample.dtype != expected.dtype or not agrees:
        raise SystemExit(f"{work.name}: we give {sample!r}, and {peer} {expected!r}")


def measure(gpu: Remote, work: workloads.Workload) -> Times:
    ours, theirs = [], []
    for salt, (shape, dtype) in enumerate(work.inputs):
        count = math.prod(shape)
        ours.append(
            scrambled(gpu.arange(0, count, 1, "int64"), salt, dtype).eval().reshape(shape).run()
        )
        theirs.append(scrambled(cupy.arange(count), salt, dtype).reshape(shape))
    call = work.ours(*ours)
    check(work, call.run(), work.cupy(*theirs), "CuPy")
    times = Times(call.seconds(), seconds(lambda: work.cupy(*theirs)), None)
    if in_torch := work.torch:
        tensors = [torch.as_tensor(array, device="cuda") for array in theirs]
        check(work, call.run(), in_torch(*tensors), "PyTorch")
        times.torch = seconds(lambda: in_torch(*tensors))
    cupy.get_default_memory_pool().free_all_blocks()
    torch.cuda.empty_cache()
    return times


def compare_steady(gpu: Remote, rate: float, shrink: int) -> None:
    print(
        "\n| Workload | Ours, us | CuPy | PyTorch | Times CuPy's speed | The faster's | Copy rate |"
    )
    gains = []
    for work in workloads.steady(gpu, shrink):
        times = measure(gpu, work)
        gains.append(times.cupy / times.ours)
        all_three = [times.ours, times.cupy, times.torch or math.inf]
        share = f"{work.moved_bytes / times.ours / rate:.0%}" if work.moved_bytes else ""
        cells = [f"{t * 1e6:.0f}" for t in all_three]
        cells += [f"{gains[-1]:.2f}", f"{min(all_three[1:]) / times.ours:.2f}", share]
        print(f"| {work.name} | {' | '.join(cells)} |")
    print(f"Geometric mean: {statistics.geometric_mean(gains):.2f} times CuPy's speed")


def compare_drawn(gpu: Remote, rate: float, shrink: int, texts: list[str]) -> None:
    print("\n| Ours, us | CuPy | Times CuPy's speed | Copy rate | Expression |")
    shares = []
    for text in texts:
        work = workloads.drawn(gpu, text, shrink)
        times = measure(gpu, work)
        shares.append(work.moved_bytes / times.ours / rate)
        figures = f"{times.ours * 1e6:.0f} | {times.cupy * 1e6:.0f} | {times.cupy / times.ours:.1f}"
        print(f"| {figures} | {shares[-1]:.0%} | {text.replace('xp.', '')} |")
    print(f"Median: {statistics.median(shares):.0%} of the copy rate")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="of the ten drawn expressions")
    parser.add_argument("--shrink", type=int, default=1, help="divides the sizes; 1 needs 30 GB")
    arguments = parser.parse_args()
    # Before this process has a context, which would make those of the others start sooner.
    with tempfile.TemporaryDirectory() as scratch:
        compare_first_results(Path(scratch))
    torch.backends.cudnn.allow_tf32 = False
    gpu, rate = Remote(HERE / "remote"), copy_rate(2**28 // arguments.shrink)
    compare_steady(gpu, rate, arguments.shrink)
    for is_narrow in False, True:
        compare_drawn(gpu, rate, arguments.shrink, expressions.draw(arguments.seed, 10, is_narrow))
    print(f"\n{torch.cuda.get_device_name()}, copying {rate / 1e9:.0f} GB/s")
    print(f"CuPy {cupy.__version__}, PyTorch {torch.__version__}")


if __name__ == "__main__":
    main()
