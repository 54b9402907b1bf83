"""Every way through calibration gives a right scan, or cannot be finished."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from trilume.calibration import Guide, Outline, judge_scan, lights_from_tape
from trilume.calibration.live import still_frames
from trilume.calibration.props import ball_scene
from trilume.core import CalibrationError, Lights, Profile, RetakeError, Rig, SimulatedRig, examine, reconstruct
from trilume.core.devices import ORDINARY, SIMULATED, Empty, HandLamps, Print, Visitor, parse_profile, profile_text
from trilume.core.devices.simulated.captures import render_scene, true_surface

SIZE = 640, 480
RING_MM = np.array([[0, 330, 0], [-286, -165, 0], [286, -165, 0.0]])
LAPTOP = replace(ORDINARY, lamps_mm=((0, -45, 0), (-140, -160, 0), (140, -160, 0)), daylight=0.1)
DISTANT = replace(ORDINARY, near_lamps=False)


@cache
def stranger(seed, faults):
    capture = render_scene(Visitor(seed), size=SIZE, faults=faults)
    normals, depth_mm = true_surface(Visitor(seed), size=SIZE, faults=faults)
    face = cv2.erode(examine(capture).face.pose.mask(depth_mm.shape).astype(np.uint8), np.ones((21, 21))) > 0
    return capture, depth_mm, face & (normals[..., 2] > 0.3)


def error_mm(profile, faults):
    """The worse mean error in depth, after one scale factor, of two people who took no part in the calibration."""
    errors = []
    for capture, true_mm, face in (stranger(seed, faults) for seed in (3, 8)):
        stated = replace(capture, lights=profile.lights, camera=profile.camera, response=profile.response)
        depth = reconstruct(stated, face).depth[face]
        errors.append(np.abs(depth * np.median(true_mm[face] / depth) - true_mm[face]).mean())
    return max(errors)


class Walk:
    """A rig whose timing is done, and its lens if asked; each result goes through the profile's file format."""

    def __init__(self, faults=ORDINARY, lens=False):
        self.faults, self.simulation = faults, SimulatedRig(faults, size=SIZE)
        true = self.simulation.true_profile()
        profile = Profile("test", SIMULATED, SIZE, SIMULATED, response=true.response, delay_frames=true.delay_frames)
        self.rig = Rig(
            self.simulation.webcam, self.simulation.lamps, replace(profile, camera=(lens and true.camera) or None)
        )
        self.rig.simulation = self.simulation
        self.guide = Guide(self.rig, pytest.fail)

    def keep(self, result):
        self.rig.profile = parse_profile(profile_text(result.applied(self.rig.profile)), "test")
        return self.rig.profile

    def finish(self, lights):
        self.keep(lights)
        assert not self.keep(self.guide.test_scan()).missing
        return error_mm(self.rig.profile, self.faults)


@pytest.mark.parametrize("kind", ["chrome", "matte"])
@pytest.mark.parametrize(
    ("lens", "measured"),
    [
        (True, {"diameter_mm": 100}),
        (True, {"places": 1}),
        (False, {"distance_mm": 560}),
        (False, {"diameter_mm": 100, "distance_mm": 560}),
        (False, {"positions_mm": RING_MM}),
    ],
    ids=["three places", "one place", "no lens, distance", "no lens, both lengths", "no lens, tape"],
)
def test_a_ball_gives_a_right_scan(kind, lens, measured):
    walk = Walk(lens=lens)
    assert walk.finish(walk.guide.lights(kind, **measured)) < 2


def test_distant_lamps_are_shown_to_be_distant():
    for places in 1, 3:
        walk = Walk(DISTANT, lens=True)
        assert walk.finish(walk.guide.lights("matte", 100, places=places)) < 2
    assert walk.rig.profile.lights.positions_mm is None


@pytest.mark.parametrize("lens", [True, False])
def test_a_tape_measure_gives_a_right_scan(lens):
    walk = Walk(lens=lens)
    assert walk.finish(lights_from_tape(walk.rig.profile, RING_MM, 560)) < 2


@pytest.mark.parametrize("faults", [ORDINARY, DISTANT, LAPTOP], ids=["desk lamps", "distant lamps", "monitor"])
def test_a_face_gives_a_rough_scan(faults):
    walk = Walk(faults)
    assert walk.finish(walk.guide.face()) < 4
    assert walk.rig.profile.rough


def test_lamps_switched_by_hand_and_a_ball_marked_by_hand_need_no_face():
    walk = Walk()
    lamps = HandLamps(3, lambda words: walk.simulation.lamps.show([n for n in range(3) if f"lamp {n + 1}" in words]))
    walk.rig = Rig(walk.simulation.webcam, lamps, walk.rig.profile)
    scenes = iter([ball_scene("chrome"), ball_scene("matte")])
    guide = Guide(walk.rig, lambda _: setattr(walk.simulation, "scene", next(scenes)))
    walk.keep(guide.lights("chrome", 100, mark=Outline(319.5, 239.5, 63), distance_mm=560))
    scan = guide.test_scan()
    assert "The ball is round" in str(scan.report)
    assert error_mm(walk.keep(scan), ORDINARY) < 2


def test_a_rig_does_not_capture_while_something_is_unknown_and_only_a_real_subject_ends_that():
    walk = Walk()
    walk.keep(walk.guide.lights("chrome"))
    with pytest.raises(CalibrationError, match="test scan"):
        walk.rig.capture()
    for walk.simulation.scene in Empty(), Print(1):
        with pytest.raises((RetakeError, CalibrationError)):
            walk.keep(Guide(walk.rig).test_scan())


@pytest.mark.parametrize(
    "typed",
    [RING_MM / 10, RING_MM / 25.4, RING_MM * (-1, 1, 1), RING_MM * (1, -1, 1), RING_MM[[1, 2, 0]]],
    ids=["centimetres", "inches", "mirrored", "upside down", "out of order"],
)
def test_mistyped_positions_cannot_be_finished(typed):
    walk = Walk()
    with pytest.raises(CalibrationError):
        walk.finish(lights_from_tape(walk.rig.profile, typed, 560))
    assert walk.rig.profile.missing


def test_an_old_profile_of_distant_and_equal_lamps_fails_the_checkup_and_is_mended_by_a_test_scan():
    walk = Walk()
    old = replace(walk.rig.profile, lights=Lights(walk.simulation.true_profile().lights.directions))
    frames = still_frames(walk.rig)
    assert "equal or distant" in judge_scan(old, *frames, complete=False).fault
    assert error_mm(judge_scan(old, *frames).applied(old), ORDINARY) < 2
