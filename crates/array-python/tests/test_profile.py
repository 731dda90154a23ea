"""The profiler charges each kernel, copy and wait to the right line."""

import itertools
import json
import os
import re
import subprocess
import sys
import threading

import gpusetup_array as cp
import numpy as np
import pytest
from machine import environment_for_any_folder

pytestmark = pytest.mark.processes

# Each array that is dropped then waits for the GPU.
FREES_AT_ONCE = os.environ.get("GPUSETUP_EXACT_MEMORY") == "1"
SCRIPT = "import gpusetup_array as cp\nprint(float((cp.ones(9) * 2).sum()))\n"


def figures(profile):
    """By each line's source: its kernels, their bytes, its copies and their bytes."""
    return {row.line.partition("  ")[2]: row[3:7] for row in profile.lines if any(row[3:7])}


def test_lazy_work_goes_to_the_line_that_wrote_it(capsys):
    pixels, earlier = np.ones((100, 50), "uint8"), cp.ones(1000) * 3
    with cp.profile() as profile:
        image = cp.asarray(pixels)
        bright = image.astype("float32") * 2 + 1
        total = bright[::2].max(axis=1)
        total.get()
    assert figures(profile) == {
        "image = cp.asarray(pixels)": (0, 0, 1, 5000),
        'bright = image.astype("float32") * 2 + 1': (1, 5000 + 20_000, 0, 0),
        "total = bright[::2].max(axis=1)": (1, 10_000 + 200, 0, 0),
        "total.get()": (0, 0, 1, 200),
    }
    waits = {row.line.partition("  ")[2]: row.waits for row in profile.lines if row.waits}
    assert waits["total.get()"] == 1 and (FREES_AT_ONCE or len(waits) == 1)
    assert all(row.gpu_seconds > 0 for row in profile.lines if row.kernels)
    assert capsys.readouterr() == ("", f"{profile}\n")
    assert "test_profile.py:" in str(profile) and earlier.size == 1000


def test_routines_and_kernels_of_the_users_own_are_seen():
    values = cp.asarray(np.arange(64, dtype="float32"))
    kernel = cp.RawKernel(
        'extern "C" __global__ void clear(float* x) { x[threadIdx.x] = 0; }', "clear"
    )
    with cp.profile(quiet=True) as profile:
        cp.cumsum(values)
        kernel((1,), (64,), (values,))
    assert figures(profile) == {
        "cp.cumsum(values)": (1, 512, 0, 0),
        "kernel((1,), (64,), (values,))": (1, 256, 0, 0),
    }


def test_dropping_memory_that_others_can_reach_is_a_wait():
    shared = cp.ones(4)
    assert shared.__cuda_array_interface__["shape"] == (4,)
    with cp.profile(quiet=True) as profile:
        del shared
    assert [(row.line, row.waits > 0) for row in profile.lines] == [("", True)]


def test_the_trace_is_json_whose_spans_follow_one_another(tmp_path):
    path = tmp_path / "a trace.json"
    with cp.profile(path, quiet=True):
        for _ in range(3):
            (cp.ones(100) + len('é"\\')).get()
    spans = [event for event in json.loads(path.read_bytes())["traceEvents"] if event["ph"] == "X"]
    on_the_gpu = [span for span in spans if span["args"]["what"] != "wait"]
    assert all(span["name"].endswith("""len('é"\\\\')).get()""") for span in on_the_gpu)
    assert [span["args"]["what"] for span in on_the_gpu[-2:]] == ["interpret", "copy to the CPU"]
    assert len(spans) - len(on_the_gpu) >= 3 and len({span["tid"] for span in spans}) == 2
    for earlier, later in itertools.pairwise(on_the_gpu):
        assert 0 <= earlier["ts"] + earlier["dur"] <= later["ts"] + 1e-3


def test_profiles_nest_and_see_every_thread():
    with cp.profile(quiet=True) as outer:
        cp.asarray([1.0])
        with cp.profile(quiet=True) as inner:
            thread = threading.Thread(target=lambda: cp.asarray([1.0, 2.0]))
            thread.start()
            thread.join()
        cp.asarray([1.0, 2.0, 3.0])
    cp.asarray([1.0] * 4)
    assert [row.copied_bytes for row in inner.lines if row.copies] == [16]
    assert sorted(row.copied_bytes for row in outer.lines if row.copies) == [8, 16, 24]


def test_an_error_passes_through_and_a_bad_path_fails_first(tmp_path):
    with pytest.raises(ZeroDivisionError), cp.profile(quiet=True) as profile:
        cp.asarray([1.0]).item() / 0
    assert profile.lines[0].copies == 2
    with pytest.raises(FileNotFoundError):
        cp.profile(tmp_path / "missing/trace.json").__enter__()


def test_only_an_earlier_trace_is_replaced(tmp_path):
    path = tmp_path / "config.json"
    path.write_text('{"gain": 2}')
    with pytest.raises(FileExistsError, match="no earlier trace"), cp.profile(path):
        pass
    assert path.read_text() == '{"gain": 2}'

    @cp.profile(tmp_path / "trace.json", quiet=True)
    def upload(count):
        cp.asarray(np.zeros(count, "uint8"))

    upload(11), upload(22)
    assert '"bytes":22' in (tmp_path / "trace.json").read_text()


def profiled(script, value, folder):
    command = [sys.executable, "-c", script]
    environment = environment_for_any_folder(GPUSETUP_ARRAY_PROFILE=value)
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("value", "has_table", "files"),
    [("1", True, []), (" True", True, []), ("0", False, []), ("run.json", True, ["run.json"])],
)
def test_the_variable_profiles_a_whole_program(tmp_path, value, has_table, files):
    ran = profiled(SCRIPT, value, tmp_path)
    assert (ran.returncode, ran.stdout) == (0, "18.0\n")
    assert ("<string>:2" in ran.stderr) == has_table
    assert os.listdir(tmp_path) == files


def test_a_value_that_is_neither_a_switch_nor_a_trace_is_refused(tmp_path):
    ran = profiled(SCRIPT, "app.py", tmp_path)
    assert ran.returncode == 1 and "must be 1, or a name that ends in .json" in ran.stderr


def test_a_child_has_its_own_trace_and_an_idle_parent_has_none(tmp_path):
    command = [sys.executable, "-c", SCRIPT]
    parent = f"import gpusetup_array, subprocess; subprocess.run({command})"
    assert "no GPU work" in profiled(parent, "run.json", tmp_path).stderr
    (name,) = os.listdir(tmp_path)
    assert re.fullmatch(r"run\.\d+\.json", name)


def test_a_program_that_is_terminated_still_gives_its_profile(tmp_path):
    ran = profiled(
        SCRIPT + "import os, time; os.kill(os.getpid(), 15); time.sleep(600)", "1", tmp_path
    )
    assert ran.returncode == -15 and "<string>:2" in ran.stderr
