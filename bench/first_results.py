"""The first-results script in CuPy; crates/array/benches/first_results.rs is ours.

It prints the time of day at its last result, and then a figure for each result.
"""

import time

import cupy

noise = cupy.random.default_rng(1).random(100, "float32").astype("complex64")
values = noise.get()
spectrum = cupy.fft.fft(noise).get()
smooth = cupy.convolve(cupy.ones(4096, "float32"), cupy.ones(31, "float32")).get()
cube = cupy.arange(1_000_000, dtype="float64").reshape(100, 100, 100)
lengths = cupy.sqrt(cupy.sum(cube**2, -1)).get()
norm = cupy.linalg.norm(cupy.array([3.0, 4.0, 5.0])).item()
image = cupy.arange(5_000_000, dtype="int32").reshape(2500, 2000).astype("uint8").astype("float32")
adjusted = cupy.clip((image - 10) * 1.5 / 3 + 2, 0, 100)
pixels = adjusted.get()
rows, columns = (indices.get() for indices in cupy.nonzero(adjusted > 90))
square = cupy.ones((256, 256), "float32")
product = (square @ square).get()
print(time.time())

figures = [
    (spectrum[0] / values.sum()).real,
    smooth,
    lengths,
    norm,
    pixels,
    rows + columns,
    product,
]
print([float(cupy.asnumpy(figure).sum(dtype="float64")) for figure in figures])
