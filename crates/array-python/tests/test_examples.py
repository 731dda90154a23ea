"""The examples, as a user runs them. On a simulated board their inputs are smaller."""

import re
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from machine import environment_for_any_folder, in_fresh_python, is_simulated

pytestmark = pytest.mark.processes

EXAMPLES = Path(__file__).parent.parent / "examples"


def ran(name, shrink, folder):
    """What it prints, and its picture."""
    command = [sys.executable, "-B", EXAMPLES / name, str(shrink)]
    environment = environment_for_any_folder()
    text = subprocess.check_output(command, cwd=folder, env=environment, text=True)
    return text, cv2.imread(str(folder / text.split()[-1]))


def test_the_lane_finder_finds_the_painted_curves(tmp_path):
    shrink = 10 if is_simulated() else 1
    text, image = ran("lane_finder.py", shrink, tmp_path)
    found = [float(number) for number in re.findall(r"\d\.\d\d", text)]
    assert abs(np.subtract(found, [0.25, 0.37, 0.75, 0.87])).max() < 0.011, text
    assert image.shape == (2000 // shrink, 2500 // shrink, 3)
    assert image[-5, 1250 // shrink].argmax() == 1


def test_the_lane_finder_copies_back_only_single_numbers(tmp_path):
    """A simulated driver notes every copy. On any other, only those that Python asks for show."""
    script = f"""
        import sys
        sys.dont_write_bytecode = True
        sys.path.append({str(EXAMPLES)!r})
        import lane_finder
        frame, sizes, download = lane_finder.painted_road(160, 128), [], cp._native.download
        cp._native.download = lambda *it: (sizes.append(it[2]), download(*it))
        cp.evaluate(*lane_finder.find_lane(frame))
        cp.ones(1, "int8").get()
        print(json.dumps(sizes))
    """
    log = tmp_path / "downloads"
    assert in_fresh_python(script, SIMULATOR_DOWNLOADS=log) == [1]
    if is_simulated():
        assert max(map(int, log.read_text().split())) <= 8


def test_the_detector_gives_one_box_for_each_thing(tmp_path):
    shrink = 4 if is_simulated() else 1
    text, image = ran("detector.py", shrink, tmp_path)
    boxes = {name: eval(box) for name, box in re.findall(r"A (\w+) thing at (\[.*\])", text)}
    assert text.count("thing") == 3
    for name, left, top in [("red", 1, 1), ("green", 4, 5), ("blue", 7, 2)]:
        expected = np.array([left, top, left + 2, top + 2]) * [128, 72, 128, 72] / shrink
        assert abs(boxes[name] - expected).max() <= 2 + 6 / shrink, text
    assert image.shape == (720 // shrink, 1280 // shrink, 3)


def test_the_lidar_finds_its_ground_and_four_posts(tmp_path):
    text, image = ran("ground_plane.py", 25 if is_simulated() else 1, tmp_path)
    assert "1.7 m below the lidar, and rises by 5%" in text and "4 obstacles" in text
    assert len(np.unique(image.reshape(-1, 3), axis=0)) == 5
