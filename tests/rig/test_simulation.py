"""The simulator against known answers: everything else is tested against it."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from trilume.core.arrays import degrees_between
from trilume.core.captures.shading import shading_of
from trilume.core.devices.simulated.captures import render_capture, render_scene, true_surface
from trilume.core.devices.simulated.faults import Faults
from trilume.core.devices.simulated.people import generated_person
from trilume.core.devices.simulated.rig import SimulatedRig
from trilume.core.devices.simulated.scenes import Ball, Visitor, checkerboard
from trilume.core.devices.simulated.sheet import Placement


def levels(rig, count):
    """The light in the middle of the next frames."""
    response = rig.true_profile().response
    return np.array([response.linearise(rig.webcam.read())[35:70, 65:95].mean() for _ in range(count)])


def locked(**faults):
    rig = SimulatedRig(Faults(**faults), 4, (160, 120))
    rig.webcam.request_exposure(0)
    levels(rig, 12)
    return rig


def test_a_seed_is_one_person_and_people_differ_in_shape_and_tone():
    first = render_capture(7).frames
    generated_person.cache_clear()
    assert np.array_equal(render_capture(7).frames, first)
    people = [generated_person(seed) for seed in range(12)]
    noses = [person.points_mm[..., 2][:200].max() for person in people]
    tones = [np.median(person.colour[70:150, 60:140, 1]) for person in people]
    assert 1.5 < np.std(noses) < 6
    assert max(tones) > 3 * min(tones)


def test_no_two_people_poses_or_takes_share_their_noise():
    captures = render_capture(1), render_capture(2), render_capture(1, 5), render_capture(1, take=1)
    grain = [np.diff(capture.frames[0, :20, :40, 1].astype(float)).ravel() for capture in captures]
    assert np.abs(np.corrcoef(grain) - np.eye(4)).max() < 0.2


@pytest.mark.parametrize(("placement", "axis"), [(Placement(yaw_deg=30), 0), (Placement(pitch_deg=20), 1)])
def test_a_positive_turn_faces_right_or_up(placement, axis):
    tips = []
    for place in Placement(), placement:
        points = Visitor(1, place).sheet().points_mm
        tips.append(points.reshape(-1, 3)[generated_person(1).points_mm[:200, :, 2].argmax()])
    assert (tips[1] - tips[0])[axis] > 15


def test_a_matte_ball_obeys_lambert_through_the_tone_curve():
    ball, faults = Ball("matte"), Faults(tone_curve=True)
    shading = shading_of(render_scene(ball, faults=faults))
    normals, depth = true_surface(ball)
    solved = np.linalg.solve(shading.lights.directions, shading.images.reshape(3, -1)).T.reshape(normals.shape)
    facing = normals[..., 2] > 0.7
    assert degrees_between(solved[facing], normals[facing]).mean() < 1.5
    assert np.nanmin(depth) == pytest.approx(510, abs=0.1)


def test_the_chin_casts_a_shadow_on_the_neck():
    capture = render_capture(4)
    normals, _ = true_surface(Visitor(4))
    face = np.s_[180:230, 108:148]
    facing = (normals @ capture.lights.directions[0])[face] > 0.3
    image = shading_of(capture).images[0][face]
    assert 0.01 < (image[facing] < 0.05 * image.max()).mean() < 0.5


def test_a_boards_corners_fall_where_opencv_projects_them():
    placement = Placement(20, -15, 5, (60, 30, -520))
    capture = render_scene(checkerboard(placement), size=(640, 480), faults=Faults(distortion=True))
    _, found = cv2.findChessboardCornersSB(capture.frames[0], (9, 6), flags=cv2.CALIB_CB_ACCURACY)
    grid = np.array([(25.0 * (x - 4), 25.0 * (y - 2.5), 0) for y in range(6) for x in range(9)])
    points = (grid @ placement.rotation.T + placement.position_mm) * (1, -1, -1)
    true, _ = cv2.projectPoints(points, np.zeros(3), np.zeros(3), capture.camera.matrix, capture.camera.distortion)
    assert np.linalg.norm(found.reshape(-1, 1, 2) - true.reshape(1, -1, 2), axis=-1).min(1).mean() < 0.15


@pytest.mark.parametrize("faults", [{}, {"delay_frames": 4}, {"delay_frames": 2, "rolling_shutter": True}])
def test_the_true_delay_is_the_number_of_frames_to_discard(faults):
    rig = locked(**faults)
    rig.lamps.show([0])
    seen = levels(rig, 10)
    assert np.argmax(seen > 0.98 * seen[-1]) == rig.true_profile().delay_frames


def test_a_rolling_shutter_lights_the_bottom_rows_first():
    rig = locked(rolling_shutter=True)
    rig.lamps.show([0])
    rig.webcam.read()
    assert rig.webcam.lighting[0, 0] < 0.3
    assert rig.webcam.lighting[-1, 0] == pytest.approx(1)


def test_frames_wait_in_a_queue_for_a_slow_reader():
    rig = locked()
    rig.clock.sleep(1)
    rig.lamps.show([0])
    seen = levels(rig, 8)
    assert np.argmax(seen > 0.98 * seen[-1]) == 4


def test_a_stubborn_camera_cancels_a_lamp():
    rig = locked(ignores_exposure=True)
    dark = levels(rig, 30)[-1]
    rig.lamps.show([0])
    lit = levels(rig, 40)
    assert lit[0] > 3 * dark
    assert lit[-1] < 1.5 * dark


def test_an_unplugged_camera_still_reports_success():
    rig = locked(unplugged_at_s=0.2)
    rig.lamps.show([0])
    assert np.ptp(levels(rig, 5)) == 0
    rig.faults = replace(rig.faults, unplugged_shows="black")
    assert not rig.webcam.read().any()
