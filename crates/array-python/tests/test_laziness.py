"""Operators wait and fuse, at no cost in repeated work, memory or stack."""

import pytest
from machine import in_fresh_python, is_simulated

pytestmark = pytest.mark.processes

# Each is a setup, the statements whose launches are counted, and how many those are.
LAUNCHES = {
    "an operator alone runs nothing": ("", "r = a * b + 1; r.shape; r.dtype; del r", 0),
    "a chain fuses": ("", "(a * b - cp.sin(a) + 3).get()", 1),
    "a chain fuses with casts and choices": ("", "cp.where(a > 2, a, b).astype('u1').get()", 1),
    "a chain fuses with its reduction": ("", "(a * b + 1).sum().get()", 1),
    "a chain fuses with its assignment": ("", "a[...] = b * 2 + 1", 1),
    "a name that is bound anew fuses": ("", "r = a + 1; r = r * 2; r = r - b; r.get()", 1),
    "views run nothing": ("", "r = a.reshape(10, 10).T[::2]; cp.evaluate(r)", 0),
    "a result is computed once": ("", "r = a * b; r.get(); r.get(); cp.evaluate(r)", 1),
    "a result that was used is kept": ("r = cp.sin(a); (r + 1).get()", "r.get()", 0),
    "evaluate queues each array": ("", "r, s = a + 1, b[:9] + 1; cp.evaluate(r, s); del r, s", 2),
    "evaluate leaves other results": ("", "r, s = a + 1, b + 1; cp.evaluate(r); del r, s", 1),
    "deviceSynchronize evaluates": ("", "r = a + 1; cp.cuda.runtime.deviceSynchronize(); del r", 1),
    "a device evaluates": ("", "r = a + 1; cp.cuda.Device().synchronize(); del r", 1),
    "a stream evaluates": ("", "r = a + 1; cp.cuda.Stream.null.synchronize(); del r", 1),
    "an event evaluates": ("", "r = a + 1; cp.cuda.Event().record(); del r", 1),
    "what a wait evaluated is kept": ("r = a + 1; cp.cuda.Device().synchronize()", "r.get()", 0),
    "exported memory is read at once": ("held = a.__dlpack__()", "r = a + 1; del r", 1),
    "exporting evaluates readers": ("", "r = a + 1; a.__cuda_array_interface__; del r", 1),
}


@pytest.fixture(scope="module")
def launches(tmp_path_factory):
    if not is_simulated():
        pytest.skip("only the simulator counts launches")
    script = f"""
        import os

        def launches_so_far():
            with open(os.environ["SIMULATOR_LAUNCHES"]) as log:
                return len(log.readlines())

        counts = {{}}
        for name, (setup, counted, _) in {LAUNCHES!r}.items():
            scope = {{"cp": cp, "a": cp.arange(100.0), "b": cp.arange(100.0)}}
            cp.evaluate(scope["a"], scope["b"])
            exec(setup, scope)
            # Unlike synchronize, this wait evaluates nothing that the setup has left.
            scope["a"].get()
            before = launches_so_far()
            exec(counted, scope)
            cp.cuda.runtime.deviceSynchronize()
            counts[name] = launches_so_far() - before
        print(json.dumps(counts))
    """
    log = tmp_path_factory.mktemp("launches") / "log"
    log.touch()
    return in_fresh_python(script, SIMULATOR_LAUNCHES=log)


@pytest.mark.xdist_group("launches")
@pytest.mark.parametrize("name", LAUNCHES)
def test_launches(launches, name):
    assert launches[name] == LAUNCHES[name][2]


def test_a_long_loop_grows_neither_memory_nor_stack():
    script = """
        import os, threading

        def memory():
            with open("/proc/self/statm") as pages:
                resident = int(pages.read().split()[1]) * os.sysconf("SC_PAGESIZE")
            return resident, cp.get_default_memory_pool().used_bytes()

        def loop(steps):
            total, one = cp.zeros(4, "int32"), cp.ones(4, "int32")
            before = memory()
            for _ in range(steps):
                total = total + one
            return [now - then for now, then in zip(memory(), before)], total.tolist()

        loop(3000)
        # A walk or a drop that took stack for each step would overrun this.
        threading.stack_size(1 << 20)
        thread = threading.Thread(target=lambda: print(json.dumps(loop(100_000))))
        thread.start()
        thread.join()
    """
    (on_cpu, on_gpu), total = in_fresh_python(script)
    assert total == [100_000] * 4
    assert on_cpu < 8 << 20
    assert on_gpu < 1 << 20


def test_pending_results_keep_only_a_small_share_of_memory_alive():
    """Each step drops an array of a hundredth of the GPU, of which it reads four elements."""
    script = """
        pool, whole = cp.get_default_memory_pool(), cp.cuda.runtime.memGetInfo()[1]
        total, results, peak = cp.zeros(4, "int32"), [], 0
        for step in range(8):
            frame = cp.empty(whole // 100, "uint8")
            frame[:4] = step
            total = total + frame[:4]
            results.append(frame[:4] * 2)
            del frame
            peak = max(peak, pool.used_bytes())
        print(json.dumps([peak / whole, total.tolist(), [int(r[0]) for r in results]]))
    """
    share, total, results = in_fresh_python(script)
    # The last array may have been dropped since the package last looked.
    assert share < 1 / 32 + 1 / 100
    assert (total, results) == ([28] * 4, list(range(0, 16, 2)))


def test_a_computed_result_lets_go_of_its_inputs():
    script = """
        pool, large = cp.get_default_memory_pool(), cp.asarray(np.ones(1 << 20, "uint8"))
        result = large[:4] + 1
        before = pool.used_bytes()
        del large
        cp.cuda.runtime.deviceSynchronize()
        print(json.dumps([before, pool.used_bytes(), result.tolist()]))
    """
    before, after, result = in_fresh_python(script)
    assert after < 1 << 20 <= before
    assert result == [2] * 4


def test_a_result_with_no_room_fails_only_its_own_use_and_each_wait():
    script = """
        def fails(work):
            try:
                work()
            except MemoryError:
                return True
            return False

        held = cp.zeros(2**22)
        column = cp.ones((int((cp.cuda.runtime.memGetInfo()[1] / 8) ** 0.5), 1))
        huge, count = column * column.T, cp.zeros(1)
        kept = [count + step for step in range(600)]
        sync = cp.cuda.runtime.deviceSynchronize
        outcomes = [fails(sync), fails(sync), fails(lambda: huge[0].get()), fails(kept[-1].get)]
        del huge
        print(json.dumps([*outcomes, fails(sync)]))
    """
    assert in_fresh_python(script) == [True, True, True, False, False]
