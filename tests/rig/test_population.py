"""The truth that models are fitted to."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from trilume.core.arrays import degrees_between
from trilume.core.devices.simulated.mesh import Material


@pytest.fixture(scope="module")
def visit():
    return runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "population.py"))["visit"]


def test_a_visit_repeats_and_an_override_changes_nothing_else(visit):
    first, masked = visit(3, 1, wearing=()), visit(3, 1, wearing=("mask",))
    assert np.array_equal(first.capture.frames, visit(3, 1, wearing=()).capture.frames)
    assert (first.visitor.placement, first.visitor.expression) == (masked.visitor.placement, masked.visitor.expression)
    assert first.rig is masked.rig
    assert not first.covered.any()
    assert masked.covered.sum() > 4000
    assert visit(3, 2).visitor.placement != first.visitor.placement


def test_the_true_pose_puts_the_eyes_behind_the_sunglasses(visit):
    for seed in range(12):
        sample = visit(seed, 0, wearing=("sunglasses",), turn_deg=(3 * seed - 16, 8 - seed, 2 * seed - 12))
        for side in -32, 32:
            point = (sample.eyes_mm + sample.rotation @ (side, -2, 16)) * (1, -1, -1)
            column, row, _ = (sample.capture.camera.matrix @ point / point[2]).round().astype(int)
            assert sample.materials[row, column] == Material.DARK_LENS
        assert 0.75 < sample.capture.camera.focal_px / -sample.eyes_mm[2] < 1.4


def test_stated_lights_are_as_far_off_as_their_grade_says(visit):
    errors = {"good": [], "rough": [], "bad": []}
    for rig in map(visit.__globals__["random_rig"], range(150)):
        errors[rig.calibration].append(degrees_between(rig.true_lights.directions, rig.stated_lights.directions).mean())
        assert 12 <= rig.off_axis_deg <= 45
    assert np.mean(errors["good"]) < 1.5 < np.mean(errors["rough"]) < 5 < np.mean(errors["bad"])
