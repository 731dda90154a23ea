"""Kernels of the user's own."""

import gpusetup_array as cp
import numpy as np
import pytest
from compare import same
from machine import in_fresh_python
from raw_sources import SCALE, SCALE_OPTIONS

pytestmark = pytest.mark.xdist_group("raw kernels")

INTEGERS = ["int8", "uint16", "int32", "uint32", "int64", "uint64"]


@pytest.fixture(scope="module")
def scale():
    return cp.RawKernel(SCALE, "scale", options=SCALE_OPTIONS)


def recorded(raw_module, *numbers):
    reals, integers = cp.zeros(2), cp.zeros(7, "int64")
    raw_module.get_function("record")((1,), (1,), (reals, integers, *numbers))
    return reals.tolist() + integers.tolist()


@pytest.mark.parametrize("factor", [2.0, 2, np.float32(2), np.float64(2), np.int8(2)], ids=repr)
@pytest.mark.parametrize("count", [100, np.int32(100), np.uint64(100)], ids=repr)
def test_numbers_are_converted_to_the_declared_types(scale, count, factor):
    source, target = cp.arange(100, dtype="float32"), cp.empty(100, "float32")
    scale((4,), (32,), (source, target, count, factor))
    same(target, np.arange(100, dtype="float32") * 2 + 1)


@pytest.mark.parametrize("end", ["min", "max"])
def test_each_type_of_number_to_the_end_of_its_range(raw_module, end):
    ends = [getattr(np.iinfo(dtype), end) for dtype in INTEGERS]
    as_i64 = [*ends[:-1], -1 if end == "max" else 0]
    assert recorded(raw_module, 0.1, 0.1, True, *ends) == [float(np.float32(0.1)), 0.1, 1, *as_i64]


@pytest.mark.parametrize("dtype", INTEGERS)
def test_an_integer_that_does_not_fit_is_refused(raw_module, dtype):
    for wrong in [np.iinfo(dtype).min - 1, np.iinfo(dtype).max + 1]:
        with pytest.raises(OverflowError):
            recorded(raw_module, 0, 0, False, *(wrong if t == dtype else 0 for t in INTEGERS))


@pytest.mark.parametrize(
    ("error", "arguments"),
    [
        (TypeError, "a, a, 4"),
        (TypeError, "a, a, 4, 2.0, 1"),
        (TypeError, "a.astype('float64'), a, 4, 2.0"),
        (TypeError, "a, a.astype('int32'), 4, 2.0"),
        (TypeError, "a, a, 4.0, 2.0"),
        (TypeError, "a, a, np.float32(4), 2.0"),
        (TypeError, "a, a, 4, a"),
        (TypeError, "a, a, 4, 2j"),
        (TypeError, "a, a, 4, '2'"),
        (TypeError, "1.0, a, 4, 2.0"),
        (TypeError, "a, a.get(), 4, 2.0"),
        (ValueError, "a[::2], a, 4, 2.0"),
        (ValueError, "a, a.reshape(2, 4).T, 4, 2.0"),
    ],
)
def test_wrong_arguments_launch_nothing(scale, error, arguments):
    a = cp.ones(8, "float32")
    given = eval(arguments)
    with pytest.raises(error):
        scale((1,), (4,), given)
    same(a, np.ones(8, "float32"))


def test_a_launch_takes_its_place_among_lazy_results(scale):
    a = cp.arange(8, dtype="float32")
    target = a * 0
    before = target + 5
    scale((1,), (4,), (a[:4] + 10, target[2:6], 4, 2))
    same(target, np.float32([0, 0, 21, 23, 25, 27, 0, 0]))
    same(before, np.full(8, 5, "float32"))


def test_grids_and_blocks_of_three_dimensions(raw_module):
    numbers = cp.empty((24, 30), "int32")
    raw_module.get_function("number_threads")((2, 3, 4), (5, 3, 2), (numbers,))
    same(numbers, (1000 * np.arange(24)[:, None] + np.arange(30)).astype("int32"))


def test_shared_memory_of_a_size_given_at_the_launch(raw_module):
    values = cp.arange(200, dtype="int32")
    raw_module.get_function("reverse")((1,), (200,), (values,), shared_mem=values.nbytes)
    same(values, np.arange(200, dtype="int32")[::-1])


@pytest.mark.parametrize(("name", "dtype"), [("twice<float>", "float32"), ("twice<int>", "int32")])
def test_templates_by_their_name_expressions(raw_module, name, dtype):
    values, twice = cp.arange(5, dtype=dtype), raw_module.get_function(name)
    twice((1,), (5,), (values,))
    same(values, np.arange(0, 10, 2, dtype=dtype))
    with pytest.raises(TypeError):
        twice((1,), (5,), (values.astype("int64"),))


def test_a_kernel_that_is_not_there_is_named(raw_module):
    with pytest.raises(Exception, match="no_such_kernel"):
        raw_module.get_function("no_such_kernel")((1,), (1,), ())


def test_bad_source_gives_the_compilers_words():
    with pytest.raises(cp.cuda.CompileError, match="OFFSET"):
        cp.RawKernel(SCALE, "scale")((1,), (1,), (cp.ones(1, "float32"),) * 2 + (1, 1))


@pytest.mark.processes
def test_another_process_finds_the_compiled_code(scale, kernel_cache):
    def cached():
        return {path: path.stat().st_mtime_ns for path in kernel_cache.rglob("*.fatbin")}

    scale((1,), (1,), (cp.ones(1, "float32"), cp.empty(1, "float32"), 1, 3))
    before = cached()
    script = f"""
        a = cp.ones(1, "float32")
        cp.RawKernel({SCALE!r}, "scale", options={SCALE_OPTIONS!r})((1,), (1,), (a, a, 1, 3))
        print(a.item())
    """
    assert in_fresh_python(script) == 4
    assert before
    assert cached() == before
