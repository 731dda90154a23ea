"""`ndimage`, beside SciPy's."""

import gpusetup_array as cp
import numpy as np
import pytest
import scipy.ndimage
from cases import SUM_EPSILONS, quick_for, table
from compare import Both, both, in_numpy, naming, on_gpu, refused, same, uploaded

KINDS = quick_for(["uint8", "float32"], ["uint8", "int16", "int32", "float32", "float64"])
MODES = ["reflect", "constant", "nearest", "mirror", "wrap"]
GRID_MODES = ["grid-constant", "grid-wrap", "grid-mirror"]


def agree(text, scale=0, steps=0, **names):
    """Floats within `SUM_EPSILONS` of `scale`, and integers within `steps`."""
    # SciPy misreads an array whose strides are all zero.
    dense = {name: it.theirs.copy() for name, it in names.items() if isinstance(it, Both)}
    expected = in_numpy(f"nd.{text}", nd=scipy.ndimage, **names | dense)
    with naming(text, names):
        got = on_gpu(f"nd.{text}", nd=cp.ndimage, **names)
        if steps and expected.dtype.kind != "f":
            assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
            assert abs(got.get().astype(int) - expected).max(initial=0) <= steps
        else:
            same(got, expected, SUM_EPSILONS * bool(scale), scale)


@pytest.mark.parametrize("mode", MODES + GRID_MODES[:2])
@pytest.mark.parametrize("dtype", KINDS)
def test_weighted_sums(cases, dtype, mode):
    rows = [((9,), (4,), -2), ((2, 3), (3, 5), 0), ((6, 7, 3), (2, 3, 1), (0, 1, 0))]
    rows += [((2, 4, 1, 5), (1, 3, 2, 2), 0), ((0, 3), (3, 3), 0)]
    for shape, sides, origin in rows:
        a, w = cases.array(shape, dtype, False), uploaded(cases.rng.integers(-2, 3, sides))
        names = {"a": a, "w": w, "mode": mode, "origin": origin}
        for name in ["correlate", "convolve"]:
            agree(f"{name}(a, w, mode=mode, cval=3, origin=origin)", 500, **names)
            agree(f"{name}1d(a, w.ravel(), 0, 'float32', mode, 3, -1)", 500, **names)
    a = cases.array((5, 6, 2), dtype, False)
    for text in ["sobel(a, 0", "sobel(a, output='float64'", "prewitt(a, 1", "laplace(a"]:
        agree(f"{text}, mode=mode, cval=2)", 500, a=a, mode=mode)


@pytest.mark.parametrize("dtype", KINDS)
def test_blurs(cases, dtype):
    for mode in MODES:
        a = cases.array((9, 12, 2), dtype, special=False)
        for text in table("""
            gaussian_filter(a, 1.2; gaussian_filter(a, (0.6, 3, 0), truncate=2; uniform_filter(a
            gaussian_filter(a, 1, (1, 2, 3), "float32"; gaussian_filter1d(a, 2, 1, radius=1
            uniform_filter(a, (4, 1), origin=(1, 0), axes=(1, 0); uniform_filter1d(a, 5, 0
        """):
            agree(f"{text}, mode=mode, cval=9)", 70, 3, a=a, mode=mode)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32"])
def test_a_blur_leaves_flat_areas_of_integers_as_they_are(dtype):
    levels = np.linspace(np.iinfo(dtype).min, np.iinfo(dtype).max, 256).astype(dtype)
    flat = cp.asarray(levels)[:, None].repeat(3, 1)
    for size in [3, 7, 10, 49]:
        same(cp.ndimage.uniform_filter1d(flat, size), flat.get())
        same(cp.ndimage.gaussian_filter1d(flat, size / 8), flat.get())


@pytest.mark.parametrize(("dtype", "size"), [("uint8", 500), ("uint8", 30_000), ("uint16", 5000)])
def test_so_does_a_long_one(dtype, size):
    flat = (np.iinfo(dtype).max - np.arange(0, 250, 25)).astype(dtype)[:, None]
    same(cp.ndimage.uniform_filter1d(cp.asarray(flat), size), flat)


def test_a_blurred_mask_drops_its_fractions():
    agree("gaussian_filter(a, 1)", a=uploaded(np.eye(5, dtype=bool)))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_nan_of_either_sign_is_the_largest_in_a_median(dtype):
    same(
        cp.ndimage.median_filter(cp.array([1, -np.nan, 2, 3], dtype), 3),
        np.array([1, 2, 3, 3], dtype),
    )


@pytest.mark.parametrize(
    "text",
    [
        "median_filter(a, 129)",
        "minimum_filter(a, footprint=[[1, 0, 0], [1, 1, 0]], axes=(1, 0))",
        "affine_transform(a, [[1, 0, 0, 1]], order=1)",
    ],
)
def test_what_would_be_misread_or_take_too_long_is_refused(text):
    with pytest.raises(ValueError, match="unlike|does not fit"):
        on_gpu(f"xp.ndimage.{text}", a=cp.ones((3, 3)))


def test_nan_spreads_as_far_as_the_weights_reach():
    a = uploaded(np.where(np.arange(35).reshape(5, 7) == 17, np.nan, 1), "float32")
    for text in ["sobel(a)", "gaussian_filter(a, 0.3)", "correlate(a, [[1, 0, 2]])", "laplace(a)"]:
        agree(text, 1, a=a)
    same(cp.ndimage.median_filter(a.ours, 3), np.ones((5, 7), "float32"))
    same(cp.isnan(cp.ndimage.maximum_filter(a.ours, 3)).sum(), np.int64(9))


@pytest.mark.parametrize("name", ["median", "minimum", "maximum"])
@pytest.mark.parametrize(
    "dtype", quick_for(["uint8", "float32"], ["bool", "uint8", "int32", "float32"])
)
def test_ranks(cases, name, dtype):
    footprint = uploaded([[1, 0, 1, 1], [0, 1, 0, 1]], bool)
    for mode in MODES:
        a = cases.array((7, 9), dtype, special=dtype == "float32")
        a = both("xp.where(a == a, a, a.dtype.type(0))", a=a)
        for options in ["3", "(2, 5), origin=(-1, 1)", "footprint=f", "4, axes=0"]:
            agree(f"{name}_filter(a, {options}, mode=mode, cval=1)", a=a, f=footprint, mode=mode)


@pytest.mark.parametrize("name", ["erosion", "dilation", "opening", "closing"])
def test_morphology(cases, name):
    for shape in [(12,), (9, 11), (4, 5, 6)]:
        a, mask = (uploaded(cases.rng.random(shape) < 0.7) for _ in "am")
        uneven = uploaded(cases.rng.random((2, 3, 4)[: len(shape)]) < 0.7)
        for options in table("""
            a; a * 2.5, iterations=2; ~a, s; a, s, origin=-1, border_value=1
            ~a, iterations=0, mask=m; a, nd.generate_binary_structure(a.ndim, 2)
        """):
            agree(f"binary_{name}({options})", a=a, m=mask, s=uneven)


def spiral(side):
    """One long and winding region."""
    image = np.zeros((side, side), bool)
    for n in range(0, side // 2, 2):
        image[n, max(n - 1, 0) : side - n] = image[n : side - n, -1 - n] = True
        image[-1 - n, n : side - n] = image[n + 2 : side - n, n] = True
    return image


def test_label_and_fill_holes(cases):
    images = [cases.rng.random(shape) < 0.45 for shape in [(30,), (40, 37), (6, 7, 8), (0, 4)]]
    for image in [*images, spiral(41), np.ones((20, 20)), np.zeros((3, 3), "uint8")]:
        rank = image.ndim
        for structure in [None, np.ones((3,) * rank)] + [np.eye(3)] * (rank == 2):
            labels, count = cp.ndimage.label(cp.asarray(image.T).T, structure)
            expected, expected_count = scipy.ndimage.label(image, structure)
            same(labels, expected)
            assert count == expected_count
            agree("binary_fill_holes(a, s)", a=uploaded(image), s=structure)
    agree("binary_fill_holes(a)", a=uploaded([0, 1, 0, 1, 0, 0]))


@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize("mode", MODES + GRID_MODES)
def test_interpolation(cases, mode, order):
    for dtype, shape in [
        ("uint8", (6, 7)),
        ("float32", (3, 4, 5)),
        ("float64", (8,)),
        ("int16", (1, 5)),
    ]:
        a, rank = cases.array(shape, dtype, special=False), len(shape)
        # None of these positions lies on a jump.
        points = uploaded(cases.rng.integers(-40, 60, (rank, 5, 6)) / 4 + 0.1, "float32")
        matrix = cases.rng.integers(-6, 7, (rank, rank)) / 4
        names = {"a": a, "p": points, "m": matrix, "mode": mode, "order": order}
        for text in table("""
            map_coordinates(a, p; affine_transform(a, m, 0.1; shift(a, -1.3; zoom(a, 1.7
            affine_transform(a, np.c_[m, m[0] + 0.1], output_shape=(4,) * a.ndim; shift(a, 2
            zoom(a, (0.6, 2.3, 1)[: a.ndim], "float32"
        """):
            agree(f"{text}, order=order, mode=mode, cval=5)", 1000, 1, **names)
        if mode not in ("constant", "wrap"):
            agree("zoom(a, 1.3, order=order, mode=mode, grid_mode=True)", 1000, 1, **names)


@pytest.mark.parametrize(("old", "new"), [(8, 26), (22, 20), (1920, 960)])
def test_zoom_keeps_its_last_element_where_rounding_would_put_it_outside(old, new):
    ramp = cp.arange(1, old + 1, dtype=cp.float32)
    same(cp.ndimage.zoom(ramp, new / old, order=1), np.linspace(1, old, new, dtype="float32"), 4)


def test_a_long_signal_is_read_at_exact_positions(cases):
    a, points = cases.array((40_000,), "float32", False), uploaded([[39_000.001, 17.5]])
    agree("map_coordinates(a, p, order=1)", 1, a=a, p=points)


def test_a_result_may_go_into_its_input(cases):
    a = cases.writable((6, 7), "float32", special=False)
    expected = scipy.ndimage.sobel(a.theirs)
    assert cp.ndimage.sobel(a.ours, output=a.ours) is a.ours
    same(a.ours, expected, SUM_EPSILONS, 100)


@pytest.mark.parametrize(
    ("error", "text"),
    [
        (NotImplementedError, "zoom(a, 2)"),
        (TypeError, "gaussian_filter(a * 1j, 1)"),
        *[
            (ValueError, text)
            for text in table("""
                correlate(a, [1, 2]); uniform_filter(a, 3, origin=2); gaussian_filter(a, (1, 2, 3))
                sobel(a, mode="other"); median_filter(a); median_filter(a, footprint=a * 0)
                gaussian_filter(a, 1e9); uniform_filter(a, 10**12); median_filter(a[None, None], 2)
                label(a, [[1, 0, 0], [0, 1, 0], [0, 0, 0]]); map_coordinates(a, a, order=1)
                zoom(a, 1e6, order=1); zoom(a, -1, order=0); affine_transform(a, a, order=1)
            """)
        ],
    ],
)
def test_mistakes(error, text):
    refused((error, MemoryError), f"xp.ndimage.{text}", a=uploaded(np.ones((4, 5))))
