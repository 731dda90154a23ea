"""Threads, and what Python can do while one of them waits for the GPU."""

from concurrent.futures import ThreadPoolExecutor

import gpusetup_array as cp
import numpy as np
import pytest
from compare import same
from machine import in_fresh_python, is_simulated

pytestmark = pytest.mark.processes

THREADS = 4


def in_threads(work):
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, range(THREADS)))


def test_threads_compute_side_by_side_from_one_lazy_result():
    shared = cp.arange(300) * 2

    def work(number):
        total = cp.zeros(300, "int64")
        for step in range(1, 41):
            total = total + shared * number
            if step % 8 == 0:
                same(total, np.arange(300) * 2 * number * step)
                cp.cuda.runtime.deviceSynchronize()
        return total - 1

    same(in_threads(work), [np.arange(300) * 80 * number - 1 for number in range(THREADS)])


def test_threads_write_their_own_rows_of_one_array():
    rows = cp.zeros((THREADS, 50), "int32")

    def work(number):
        earlier = []
        for _ in range(30):
            earlier.append(rows[number] + 0)
            rows[number] += number
        return cp.stack(earlier)[:, 0]

    same(in_threads(work), [np.arange(30, dtype="int32") * number for number in range(THREADS)])


def test_threads_may_start_the_gpu_together():
    script = """
        from concurrent.futures import ThreadPoolExecutor
        with ThreadPoolExecutor(4) as pool:
            print(json.dumps(list(pool.map(lambda n: int(cp.arange(n).sum()), range(2, 6)))))
    """
    assert in_fresh_python(script) == [1, 3, 6, 10]


@pytest.mark.parametrize("wait", ["cp.cuda.runtime.deviceSynchronize()", "a[:1].get()"])
def test_another_thread_runs_during_a_wait_and_ctrl_c_ends_it(wait):
    """The other thread can send the signal only once the wait lets go of the GIL.

    If the wait went on to its end regardless, the event behind the work would be done.
    """
    # The simulator runs one launch for each poll, and a real GPU needs far more to stay busy.
    size, launches = (1 << 14, 300) if is_simulated() else (1 << 26, 400)
    script = f"""
        import os, signal, sys, threading

        signal.signal(signal.SIGINT, signal.default_int_handler)
        a = cp.zeros({size})
        cp.add(cp.sin(a) ** 2 + cp.cos(a) ** 2, a, out=a)
        a[...] = 0
        {wait}
        waiting, behind_the_work = threading.Event(), cp.cuda.Event()

        def interrupt():
            waiting.wait()
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=interrupt).start()
        for _ in range({launches}):
            cp.add(cp.rint(cp.sin(a) ** 2 + cp.cos(a) ** 2), a, out=a)
        behind_the_work.record()
        sys.setswitchinterval(1000)
        try:
            waiting.set()
            {wait}
            outcome = "the wait ended"
        except KeyboardInterrupt:
            outcome = "interrupted too late" if behind_the_work.done else "interrupted"
        print(json.dumps([outcome, float(a.min()), float(a.max())]))
    """
    # With exact memory each free waits, and no work would be left.
    assert in_fresh_python(script, GPUSETUP_EXACT_MEMORY=0) == ["interrupted", launches, launches]


def test_python_exits_cleanly_while_a_daemon_thread_computes():
    script = """
        import threading

        def work():
            while True:
                started.set()
                float((cp.arange(1000) * 2).sum())

        started = threading.Event()
        cp.arange(3).get()
        for _ in range(3):
            threading.Thread(target=work, daemon=True).start()
        print(json.dumps(started.wait()))
    """
    assert in_fresh_python(script)


def test_a_bad_index_reaches_its_own_thread_though_another_waits_first():
    picked = cp.arange(4)[cp.asarray([9])]
    with ThreadPoolExecutor(1) as pool, pytest.raises(IndexError):
        pool.submit(cp.ones(2).get).result()
    with pytest.raises(IndexError, match="index 9"):
        picked.get()
    same(cp.ones(2), np.ones(2))
