"""Times each family of routines beside CuPy at a camera's sizes, and checks that they agree."""

import functools
import statistics
import sys
from collections.abc import Callable
from pathlib import Path

import gpusetup_array
import side_by_side
import workloads

HD = (1080, 1920)
INPUTS: dict[str, workloads.Input] = {
    "image": (HD, "float32"),
    "gray": (HD, "uint8"),
    "colour": ((*HD, 3), "uint8"),
    "mask": (HD, "bool"),
    "points": ((100_000, 3), "float32"),
    "scores": ((8400,), "float32"),
    "sound": ((4, 48_000), "float32"),
    "frames": ((400, 1024), "float32"),
    "poses": ((10_000, 3, 3), "float32"),
    "matrix": ((32, 32), "float32"),
}
FAMILIES = {
    "Arranging": [
        "xp.pad(colour, ((8, 8), (8, 8), (0, 0)), 'reflect')",
        "xp.roll(image, 7, 1)",
        "xp.dstack([gray, gray, gray])",
    ],
    "Products": ["xp.einsum('nij,njk->nik', poses, poses)", "xp.cross(points, points[::-1])"],
    "Sorting": ["xp.argsort(scores)", "xp.sort(image, None)", "xp.unique(gray)"],
    "Statistics": [
        "xp.median(gray)",
        "xp.percentile(image, 95)",
        "xp.nanmean(image, 0)",
        "xp.cov(points.T)",
        "xp.gradient(image)",
    ],
    "Counting": ["xp.bincount(gray.ravel())", "xp.histogram2d(points[:, 0], points[:, 1], 200)"],
    "Fitting": [
        "xp.polyfit(points[:, 0], points[:, 1], 2)",
        "xp.interp(image[:50], xp.arange(101.0), scores[:101])",
    ],
    "Linear algebra": [
        "xp.linalg.inv(poses + 500 * xp.eye(3, dtype='float32'))",
        "xp.linalg.solve(matrix + 5000 * xp.eye(32, dtype='float32'), matrix)",
        "xp.linalg.svd(points, False)[1]",
        "xp.linalg.eigh(poses)[0]",
    ],
    "Transforms": [
        "abs(xp.fft.rfft(frames)).sum(1)",
        "abs(xp.fft.fft2(image)).sum(1)",
        "signal.fftconvolve(sound, sound[:1, :4000])",
    ],
    "Filters": [
        "nd.gaussian_filter(image, 2)",
        "nd.sobel(gray, output='float32')",
        "nd.correlate(image, matrix[:5, :5])",
        "nd.median_filter(gray, 5)",
        "nd.maximum_filter(image, 7)",
    ],
    "Masks": ["nd.binary_opening(~mask)", "nd.label(mask)[0] > 0"],
    "Interpolation": [
        # In the default mode, CuPy rounds the last column out of the image and makes it black.
        "nd.zoom(colour, (0.5, 0.5, 1), order=1, mode='nearest')",
        "nd.affine_transform(image, xp.asarray([[0.75, 0.25], [-0.25, 0.75]]), 9.125, order=1)",
    ],
}


def time_the_lane_finder() -> None:
    sys.path.append(str(Path(__file__).parent.parent / "examples"))
    import lane_finder

    work: Callable[[], object] = functools.partial(
        lane_finder.find_lane, lane_finder.painted_road(2500, 2000)
    )
    print(
        f"The lane finder takes {side_by_side.seconds(gpusetup_array, work) * 1e3:.2f} ms a frame"
    )


def main() -> None:
    rate = side_by_side.copy_rate(2**26)
    for family, texts in FAMILIES.items():
        times = side_by_side.compare_workloads(
            [workloads.of_text(text, INPUTS) for text in texts], rate
        )
        gain = statistics.geometric_mean(each.gain_over("CuPy") for each in times)
        print(f"{family}: {gain:.2f} times CuPy's speed")
    time_the_lane_finder()


if __name__ == "__main__":
    main()
