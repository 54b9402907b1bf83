from dataclasses import replace

import numpy as np
import pytest

from trilume.core.arrays import Box
from trilume.core.captures.files.folder import read_capture
from trilume.core.captures.quality import answers_lamps, fault_in
from trilume.core.devices.simulated.captures import render_capture, render_scene
from trilume.core.devices.simulated.faults import Faults
from trilume.core.devices.simulated.scenes import Print, Screen

FACE = Box(72, 68, 112, 130)


def scaled(capture, gain):
    frames, ambient = (np.clip(gain * pixels, 0, 255).astype(np.uint8) for pixels in (capture.frames, capture.ambient))
    return replace(capture, frames=frames, ambient=ambient)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: scaled(render_capture(1), 0.06), "too dark"),
        (lambda: scaled(render_capture(1), 2.0), "too bright"),
        (lambda: render_capture(1, faults=Faults(daylight=6)), "too much daylight"),
        (lambda: render_capture(1, faults=Faults(dead_lamp=1)), "Lamp 2 gave no light"),
        (lambda: replace(render_capture(1), ambient=render_capture(1).frames.max(0)), "dark frame is brighter"),
        (lambda: replace(render_capture(1), frames=render_capture(1).frames[[0, 1, 1]]), "same picture twice"),
    ],
)
def test_each_fault_gets_its_own_reason(make, reason):
    assert reason in fault_in(make(), FACE)


@pytest.mark.parametrize("seed", [3, 4])
def test_dark_and_light_faces_pass_turned_or_not(seed):
    assert fault_in(render_capture(seed), FACE) is None
    assert fault_in(render_capture(seed, 30), FACE) is None


def test_a_print_answers_the_lamps_and_a_screen_does_not():
    printed = render_scene(Print(1))
    assert answers_lamps(printed, FACE)
    assert fault_in(printed, FACE) is None
    assert not answers_lamps(render_scene(Screen(1)), FACE)


def test_a_box_outside_the_frame_means_the_whole_frame():
    assert fault_in(render_capture(1), Box(300, 300, 50, 50)) is None


def test_real_faces_pass_under_mild_and_harsh_light(data):
    captures = (read_capture(path, response="linear") for path in sorted(data.glob("yale/captures/*/*")))
    assert {fault_in(capture, Box(0, 0, *capture.shape[::-1])) for capture in captures} == {None}
