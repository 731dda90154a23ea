"""Times gpusetup_array beside its peers on one GPU, checks that they agree, and prints ratios.

It needs CuPy and PyTorch. Each time is a median.
"""

import argparse
import functools
import math
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cupy
import expressions
import gpusetup_array
import numpy as np
import start_up
import torch
import wide
import workloads

PARTS = ["first-results", "import", "programs", "additions", "steady", "wide", "drawn"]
PEERS = ["CuPy", "PyTorch", "torch.compile"]
WARM_UP_SECONDS, REPEATS, QUEUED, SAMPLES = 0.05, 30, 20, 4099


def seconds(xp: Any, work: Callable[[], object]) -> float:
    """From an idle GPU to an idle GPU, with allocation. `xp` is the module that waits."""
    synchronize = xp.cuda.runtime.deviceSynchronize

    def once() -> float:
        synchronize()
        start = time.perf_counter()
        # A lazy result that nothing holds would never be computed.
        result = work()
        synchronize()
        end = time.perf_counter()
        del result
        return end - start

    warm = time.perf_counter() + WARM_UP_SECONDS
    while time.perf_counter() < warm:
        once()
    return statistics.median(once() for _ in range(REPEATS))


def seconds_when_queued(work: workloads.Workload, seed: int) -> float:
    """Ours, for one of many calls with no wait between them. The CPU then works beside the GPU."""
    arrays = arrays_for(gpusetup_array, work, seed)

    def several() -> None:
        for _ in range(QUEUED):
            gpusetup_array.evaluate(work.in_module(gpusetup_array, *arrays))

    return seconds(gpusetup_array, several) / QUEUED


def copy_rate(count: int) -> float:
    """Bytes read plus bytes written, each second."""
    source, target = (cupy.random.default_rng(n).random(count, "float32") for n in range(2))
    copy = target.data.copy_from_device_async
    return 2 * 4 * count / seconds(cupy, lambda: copy(source.data, source.nbytes))


def scrambled(xp: Any, salt: int, shape: tuple[int, ...], dtype: str) -> Any:
    """Numbers from 1 to 100 in no simple order, the same in each library; or a mask with 5% set."""
    numbers = (xp.arange(math.prod(shape)) * 7919 + salt * 104_729) % 1009
    values = numbers < 50 if dtype == "bool" else numbers * (99 / 1009) + 1
    return values.astype(dtype).reshape(shape)


# Each peer asks for the same inputs.
@functools.lru_cache(maxsize=4)
def like_a_scene(seed: int, shape: tuple[int, ...], dtype: str) -> Any:
    """Numbers from 1 to 100, in flat stretches with a little noise; or a mask with 5% set."""
    rng, count = np.random.default_rng(seed), math.prod(shape)
    values = rng.uniform(1, 98, count // 24 + 1).repeat(24)[:count] + rng.uniform(0, 2, count)
    return (values < 6.8 if dtype == "bool" else values).astype(dtype).reshape(shape)


def sample(xp: Any, result: Any) -> Any:
    """Evenly spaced elements of a result, or of the first of several."""
    flat = xp.asarray(result[0] if isinstance(result, tuple | list) else result).ravel()
    return flat[:: max(flat.size // SAMPLES, 1)].get()


def check(work: workloads.Workload, ours: Any, expected: Any, peer: str) -> None:
    """Compares two samples, or for random numbers their means."""
    if (ours.dtype, ours.shape) != (expected.dtype, expected.shape):
        agrees = False
    elif work.is_random:
        agrees = abs(ours.mean() - expected.mean()) < 0.03
    else:
        magnitudes = abs(expected[np.isfinite(expected)])
        typical = np.median(magnitudes) if magnitudes.size else 0
        # Where one library rounds a u8 result up, another may round it down.
        slack = 1 if ours.dtype == "uint8" else 1e-4 * typical
        agrees = np.allclose(ours, expected, rtol=1e-4, atol=slack, equal_nan=True)
    if not agrees:
        places = np.flatnonzero(ours != expected) if ours.shape == expected.shape else ...
        raise SystemExit(f"{work.name}: we give {ours[places]!r}, and {peer} {expected[places]!r}")


@dataclass
class Times:
    ours: float
    peers: dict[str, float]

    def gain_over(self, peer: str) -> float:
        return self.peers[peer] / self.ours

    def gain_over_the_best(self) -> float:
        return min(self.peers.values()) / self.ours


def arrays_for(xp: Any, work: workloads.Workload, seed: int) -> list[Any]:
    inputs = enumerate(work.inputs, seed * 100)
    if work.takes_scenes:
        return [xp.asarray(like_a_scene(number, *given)) for number, given in inputs]
    return [scrambled(xp, number, *given) for number, given in inputs]


def is_interpreted(work: workloads.Workload, seed: int) -> bool:
    """Whether the interpreter has a part in it."""
    arrays = arrays_for(gpusetup_array, work, seed)
    with tempfile.NamedTemporaryFile() as trace:
        with gpusetup_array.profile(trace.name, quiet=True):
            gpusetup_array.evaluate(work.in_module(gpusetup_array, *arrays))
        return b'"what":"interpret"' in trace.read()


def measure(work: workloads.Workload, seed: int, compiles: bool = False) -> Times:
    def timed(xp: Any, function: workloads.Work, *arguments: Any) -> tuple[float, Any]:
        """The seconds, and a sample of the result."""
        result = sample(xp, function(*arguments))
        return seconds(xp, lambda: function(*arguments)), result

    def in_module(xp: Any) -> tuple[float, Any]:
        return timed(xp, work.in_module, xp, *arrays_for(xp, work, seed))

    def in_torch(function: workloads.Work) -> tuple[float, Any]:
        tensors = (torch.as_tensor(array, device="cuda") for array in arrays_for(cupy, work, seed))
        return timed(cupy, function, *tensors)

    our_seconds, ours = in_module(gpusetup_array)
    peers = {"CuPy": in_module(cupy)}
    if work.in_torch:
        peers["PyTorch"] = in_torch(work.in_torch)
    if work.in_torch and compiles:
        peers["torch.compile"] = in_torch(torch.compile(work.in_torch, dynamic=False))
    for peer, (_, expected) in peers.items():
        check(work, ours, expected, peer)
    for xp in gpusetup_array, cupy:
        xp.get_default_memory_pool().free_all_blocks()
    torch.cuda.empty_cache()
    return Times(our_seconds, {peer: taken for peer, (taken, _) in peers.items()})


def compare_workloads(
    works: list[workloads.Workload], rate: float, seed: int = 0, compiles: bool = False
) -> list[Times]:
    """Prints their table."""
    headings = ["Workload", "Ours, us", *PEERS, "Times CuPy's speed", "The best's", "Copy rate"]
    print(f"\n| {' | '.join(headings)} |")
    all_times = []
    for work in works:
        times = measure(work, seed, compiles)
        all_times.append(times)
        taken = [times.ours, *map(times.peers.get, PEERS)]
        cells = ["" if each is None else f"{each * 1e6:.0f}" for each in taken]
        cells += [f"{times.gain_over('CuPy'):.2f}", f"{times.gain_over_the_best():.2f}"]
        cells += [f"{work.moved_bytes / times.ours / rate:.0%}" if work.moved_bytes else ""]
        print(f"| {work.name} | {' | '.join(cells)} |", flush=True)
    return all_times


def compare_wide(rate: float, seed: int) -> None:
    works = wide.all_workloads()
    gains = [it.gain_over_the_best() for it in compare_workloads(works, rate, seed, compiles=True)]
    behind = [work.name for work, gain in zip(works, gains, strict=True) if gain < 0.9]
    print(f"Geometric mean: {statistics.geometric_mean(gains):.2f} times the best peer's speed")
    print(f"More than 10% behind it: {'; '.join(behind) or 'none'}")


def compare_drawn(rate: float, seed: int, shrink: int, texts: list[str]) -> None:
    print("\n| Ours, us | CuPy | Times CuPy's speed | Copy rate | Queued | Kernel | Expression |")
    shares, queued = [], []
    for text in texts:
        work = workloads.drawn(text, shrink)
        times = measure(work, seed)
        shares.append(work.moved_bytes / times.ours / rate)
        queued.append(work.moved_bytes / seconds_when_queued(work, seed) / rate)
        figures = f"{times.ours * 1e6:.0f} | {times.peers['CuPy'] * 1e6:.0f}"
        figures += f" | {times.gain_over('CuPy'):.1f} | {shares[-1]:.0%} | {queued[-1]:.0%}"
        kernel = "interpreter" if is_interpreted(work, seed) else "tailored"
        print(f"| {figures} | {kernel} | {text.replace('xp.', '')} |")
    for name, each in ("Alone", shares), ("Queued", queued):
        print(
            f"{name}: median {statistics.median(each):.0%} of the copy rate, lowest {min(each):.0%}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run")
    parser.add_argument(
        "--seed", type=int, default=1, help="of the inputs and the drawn expressions"
    )
    parser.add_argument("--shrink", type=int, default=1, help="divides the sizes; 1 needs 30 GB")
    parser.add_argument("--warmed", action="store_true", help="use what `gpusetup warm` has made")
    arguments = parser.parse_args()
    parts, shrink, seed = arguments.only, arguments.shrink, arguments.seed
    if not arguments.warmed:
        os.environ["GPUSETUP_ARRAY_CACHE"] = os.devnull
    start_up.compile_as_pip_would()
    # Before this process has a context, which would make those of the others start sooner.
    if "first-results" in parts:
        start_up.compare_first_results()
    if "import" in parts:
        start_up.compare_imports()
    if "programs" in parts:
        start_up.compare_programs(seed)
    torch.backends.cudnn.allow_tf32 = False
    # Otherwise it would time code that it has not compiled.
    torch._dynamo.config.fail_on_recompile_limit_hit = True
    rate = copy_rate(2**28 // shrink)
    if "additions" in parts:
        compare_workloads([workloads.EVALUATED_ADDITIONS, workloads.FUSED_ADDITIONS], rate)
    if "steady" in parts:
        times = compare_workloads(workloads.steady(shrink), rate, seed)
        gain = statistics.geometric_mean(each.gain_over("CuPy") for each in times)
        print(f"Geometric mean: {gain:.2f} times CuPy's speed")
    if "wide" in parts:
        compare_wide(rate, seed)
    if "drawn" in parts:
        for is_narrow in False, True:
            compare_drawn(rate, seed, shrink, expressions.draw(seed, 10, is_narrow))
    print(f"\n{torch.cuda.get_device_name()}, copying {rate / 1e9:.0f} GB/s")
    print(f"CuPy {cupy.__version__}, PyTorch {torch.__version__}")


if __name__ == "__main__":
    main()
