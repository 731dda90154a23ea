"""What a library's check script imports. It runs on Python 3.6, and prints records of format 1."""

import time
import traceback
from typing import Any, Callable, List, NamedTuple, Optional, Tuple

STEADY_CALLS = 5


class Check(NamedTuple):
    name: str
    on_gpu: Callable[[], Any]
    on_cpu: Callable[[], Any]
    # Raises or returns False unless the GPU's result, copied back, agrees with the CPU's.
    compare: Callable[[Any, Any], Optional[bool]]


class Library(NamedTuple):
    wait: Callable[[], None]
    copy_back: Callable[[Any], Any]
    checks: List[Check]


def record(*fields: object) -> None:
    print("\t".join(" ".join(str(field).split()) for field in fields), flush=True)


def close_to(tolerance: float) -> Callable[[Any, Any], None]:
    """Within a share of the largest expected value; NaN is never close."""

    def compare(found: Any, expected: Any) -> None:
        if found.shape != expected.shape:
            raise ValueError(f"its shape is {found.shape}, and NumPy's {expected.shape}")
        error = abs(found - expected).max()
        if not error <= tolerance * abs(expected).max():
            raise ValueError(f"it differs from NumPy's result by {error}")

    return compare


def timed(work: Callable[[], Any]) -> Tuple[Any, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def median_time(work: Callable[[], Any]) -> float:
    return sorted(timed(work)[1] for _ in range(STEADY_CALLS))[STEADY_CALLS // 2]


def run_one(check: Check, library: Library) -> None:
    record("start", check.name)
    try:
        found, first = timed(lambda: library.copy_back(check.on_gpu()))
        agrees = check.compare(found, check.on_cpu())
        if agrees is not None and not agrees:
            raise ValueError("it differs from NumPy's result")
        steady = median_time(lambda: (check.on_gpu(), library.wait()))
        record("pass", first, steady, median_time(check.on_cpu))
    except Exception as error:
        traceback.print_exc()
        record("fail", f"{type(error).__name__}: {error}"[:400])


def run(prepare: Callable[[], Library]) -> None:
    """`prepare` imports the library and reaches the GPU, which is timed too."""
    record("format", 1)
    library, start = timed(prepare)
    record("context", start)
    for check in library.checks:
        run_one(check, library)
    record("end")
