"""CuPy's names for the device, its events and its memory."""

import ctypes

import gpusetup_array as cp
import numpy as np
import pytest
from compare import same
from machine import in_fresh_python

# Their numbers in the driver's CUdevice_attribute.
MULTIPROCESSORS, MAJOR, MINOR = 16, 75, 76


def from_the_driver(attribute):
    driver, value = ctypes.CDLL("libcuda.so.1"), ctypes.c_int()
    assert driver.cuInit(0) == 0
    assert driver.cuDeviceGetAttribute(ctypes.byref(value), attribute, 0) == 0
    return value.value


def test_the_device_says_what_the_driver_does():
    device = cp.cuda.Device()
    assert device.attributes["MultiProcessorCount"] == from_the_driver(MULTIPROCESSORS)
    assert device.compute_capability == f"{from_the_driver(MAJOR)}{from_the_driver(MINOR)}"


def test_the_device_is_a_context_and_an_array_knows_it():
    with cp.cuda.Device(0) as device:
        a = cp.arange(3)
    assert a.device.id == device.id == 0
    same(a, np.arange(3))


def test_free_and_total_memory():
    free, total = cp.cuda.runtime.memGetInfo()
    devices_free, devices_total = cp.cuda.Device().mem_info
    assert 0 < free <= total
    assert 0 < devices_free <= devices_total == total


def test_events_lie_in_the_order_of_their_recording():
    first, second, third = (cp.cuda.Event() for _ in range(3))
    first.record()
    result = cp.sin(cp.arange(100_000.0))
    second.record()
    total = result.sum()
    third.record()
    third.synchronize()
    assert 0 < cp.cuda.get_elapsed_time(first, second) < cp.cuda.get_elapsed_time(first, third)
    same(total, np.sin(np.arange(100_000.0)).sum(), 16, 100_000)


@pytest.mark.processes
def test_the_pool_counts_keeps_and_gives_back():
    script = """
        pool, seen = cp.get_default_memory_pool(), []

        def look():
            cp.cuda.runtime.deviceSynchronize()
            seen.append([pool.used_bytes() >> 20, pool.total_bytes() >> 20])

        a = cp.asarray(np.ones(4 << 20, "uint8"))
        look()
        view = a[:1]
        del a
        look()
        del view
        look()
        pool.free_all_blocks()
        look()
        print(json.dumps(seen))
    """
    made, viewed, dropped, freed = in_fresh_python(script, GPUSETUP_EXACT_MEMORY=0)
    assert made == viewed
    assert 4 <= made[0] <= made[1]
    assert (dropped, freed) == ([0, made[1]], [0, 0])


def test_get_array_module_and_asnumpy_take_either_kind():
    assert cp.get_array_module(cp.ones(1)) is cp.get_array_module(np.ones(1), cp.ones(1)) is cp
    assert cp.get_array_module(np.ones(1), 3) is np
    for values in [cp.array([1, 2]), np.array([1, 2]), [1, 2]]:
        result = cp.asnumpy(values)
        assert (type(result), result.tolist()) == (np.ndarray, [1, 2])
