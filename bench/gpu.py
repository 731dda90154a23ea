"""Times gpusetup-array beside its peers on a GPU, and prints ratios. Needs CuPy and a C compiler.

It runs as `python3 bench.py` in the folder that scripts/bundle-gpu-tests makes.
"""

import math
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cupy

HERE = Path(__file__).resolve().parent
SIDE = 8192

BARE_CONTEXT = """
int cuInit(int), cuDevicePrimaryCtxRetain(void**, int);
int main(void) { void* context; return cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0); }
"""

MIXED_BY_HAND = """
extern "C" __global__ void mixed(const uchar4* image, const float4* row, const float* column,
                                 const float4* a, float4* out, unsigned width) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    uchar4 p = image[i];
    float4 r = row[i % width], v = a[i];
    float c = column[i / width];
    out[i] = make_float4((p.x - r.x) * c + v.x, (p.y - r.y) * c + v.y,
                         (p.z - r.z) * c + v.z, (p.w - r.w) * c + v.w);
}
"""


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare_start_up() -> None:
    """Whole processes, in turns, so that both meet the same state of the driver."""
    with tempfile.TemporaryDirectory() as scratch:
        bare = Path(scratch) / "bare"
        build = ["cc", "-xc", "-", "-l:libcuda.so.1", "-o", str(bare)]
        subprocess.run(build, input=BARE_CONTEXT, text=True, check=True)

        def process(program: Path) -> float:
            return seconds(lambda: subprocess.run([program], capture_output=True, check=True))

        pairs = [(process(bare), process(HERE / "first_result")) for _ in range(11)]
    context, result = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"bare context {context * 1e3:.0f} ms, first result {result * 1e3:.0f} ms: ", end="")
    print(f"{result / context:.2f} times")


def ramp(shape: tuple[int, ...], period: int) -> cupy.ndarray:
    steps = (cupy.arange(math.prod(shape)) % period).astype("float32")
    return (steps / cupy.float32(period)).reshape(shape)


def microseconds(work: Callable[[], object]) -> float:
    def finished() -> None:
        work()
        cupy.cuda.runtime.deviceSynchronize()

    return statistics.median(seconds(finished) for _ in range(33)) * 1e6


def compare_expressions() -> None:
    program = [str(HERE / "time_expressions"), str(SIDE)]
    ours = subprocess.run(program, capture_output=True, text=True, check=True).stdout
    a, b, c = (ramp((SIDE, SIDE), period) for period in (101, 103, 107))
    row, column = ramp((SIDE,), 109), ramp((SIDE, 1), 113)
    image = (ramp((SIDE, SIDE), 127) * 255).astype("uint8")
    kernel = cupy.RawKernel(MIXED_BY_HAND, "mixed")

    def by_hand() -> cupy.ndarray:
        out = cupy.empty_like(a)
        kernel((out.size // 1024,), (256,), (image, row, column, a, out, cupy.uint32(SIDE // 4)))
        return out

    peers: dict[str, dict[str, Callable[[], cupy.ndarray]]] = {
        "a + b": {"CuPy": lambda: a + b},
        "a * b - sin(c) + 3": {"CuPy": lambda: a * b - cupy.sin(c) + 3},
        "(image - row) * column + a": {
            "CuPy": lambda: (image - row) * column + a,
            "a hand-written kernel": by_hand,
        },
        "norm(a - b)": {"CuPy": lambda: cupy.linalg.norm(a - b)},
    }
    for name, our_time, checksum in (line.split("\t") for line in ours.splitlines()):
        for peer, work in peers[name].items():
            if not math.isclose(float(work().sum(dtype="float64")), float(checksum), rel_tol=1e-5):
                raise SystemExit(f"{name}: our result differs from that of {peer}")
            their_time = microseconds(work)
            print(f"{name}: {float(our_time):.0f} us, {peer} {their_time:.0f} us: ", end="")
            print(f"{their_time / float(our_time):.2f} times its speed")


if __name__ == "__main__":
    compare_start_up()
    compare_expressions()
    print(cupy.cuda.runtime.getDeviceProperties(0)["name"].decode(), "with CuPy", cupy.__version__)
