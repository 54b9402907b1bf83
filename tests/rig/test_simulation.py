"""The simulator against known answers: everything else is tested against it."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from trilume.core import InputError
from trilume.core.arrays import degrees_between
from trilume.core.captures.shading import shading_of
from trilume.core.devices import COVERINGS, EXPRESSIONS
from trilume.core.devices.simulated.captures import render_capture, render_scene, true_surface
from trilume.core.devices.simulated.faults import Faults
from trilume.core.devices.simulated.mesh import Material
from trilume.core.devices.simulated.people.person import eyes_position, figure_of, identity_of
from trilume.core.devices.simulated.renderer import render_labelled
from trilume.core.devices.simulated.rig import SimulatedRig
from trilume.core.devices.simulated.scenes import Ball, Visitor, card, checkerboard, moment_of
from trilume.core.devices.simulated.sheet import Placement
from trilume.core.devices.simulated.stage import true_camera, wired_lamps
from trilume.core.reconstruction.normals.solver import plain_normals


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
    identity_of.cache_clear()
    figure_of.cache_clear()
    assert np.array_equal(render_capture(7).frames, first)
    people = [identity_of(seed) for seed in range(12)]
    noses = [person.points_mm[abs(person.points_mm[:, 1] + 30) < 15, 2].max() for person in people]
    tones = [np.median(person.paint[120:160, 120:200, 1]) for person in people]
    assert 1.5 < np.std(noses) < 6
    assert max(tones) > 3 * min(tones)


def drawn(visitor):
    """The first lamp's light, and the material of each pixel, at about 0.9 pixels to the mm."""
    size, faults = (256, 256), Faults()
    layers, materials = render_labelled(visitor.meshes(), true_camera(size, faults), size, wired_lamps(3, faults))
    return layers[2, ..., 1], materials


def pixel(visitor, *from_eyes_mm):
    x, y, z = eyes_position(visitor.placement) + visitor.placement.rotation @ from_eyes_mm
    return round(127.5 + 512 * y / z), round(127.5 - 512 * x / z)


@pytest.mark.parametrize(
    ("covering", "material", "hidden", "bare"),
    [
        ("glasses", Material.CLEAR_LENS, (32, -2, 15), (0, -68, 20)),
        ("sunglasses", Material.DARK_LENS, (32, -2, 15), (0, -68, 20)),
        ("mask", Material.MASK, (0, -68, 25), (32, 10, 0)),
        ("fringe", Material.FRINGE, (0, 55, 15), (0, -30, 35)),
        ("beard", Material.BEARD, (12, -53, 20), (0, -30, 35)),
    ],
)
def test_each_covering_hides_its_part_of_a_turned_face(covering, material, hidden, bare):
    for seed in range(4):
        visitor = Visitor(seed, Placement(10 * seed - 15, 5, 8), wearing=(covering,), variant=seed)
        materials = drawn(visitor)[1]
        row, column = pixel(visitor, *hidden)
        assert material in materials[row - 5 : row + 6, column - 5 : column + 6]
        assert materials[pixel(visitor, *bare)] == Material.FACE


def test_glasses_cast_shadows_on_bare_skin():
    (plain, _), (light, materials) = drawn(Visitor(4)), drawn(Visitor(4, wearing=("glasses",), variant=15))
    clear_of_them = cv2.erode((materials == Material.FACE).view(np.uint8), np.ones((3, 3))) > 0
    assert (light < 0.7 * plain)[clear_of_them].sum() > 30


@pytest.mark.parametrize("expression", EXPRESSIONS[1:])
def test_an_expression_moves_the_face_and_not_the_skull(expression):
    calm, moved = (Visitor(4, expression=each).meshes()[0].points_mm for each in ("calm", expression))
    shifts = np.linalg.norm(moved - calm, axis=1)
    assert (0.2 if expression == "everyday" else 3) < shifts.max() < 40
    assert shifts[calm[:, 2] < -660].max() < 1


def test_light_is_never_negative_whatever_is_worn_and_however_it_is_turned():
    rng = np.random.default_rng(0)
    for seed in range(40):
        wearing = tuple(name for name in COVERINGS if rng.uniform() < 0.4)
        visitor = Visitor(seed, Placement(*rng.uniform(-50, 50, 3)), rng.choice(EXPRESSIONS), wearing, seed)
        assert 0 <= drawn(visitor)[0].min() < drawn(visitor)[0].max() < 10


def test_a_grin_shows_teeth():
    calm, grin = (drawn(Visitor(3, expression=each))[0][160:185, 108:148] for each in ("calm", "grin"))
    teeth = 1.5 * np.percentile(calm, 95)
    assert (grin > teeth).sum() > 30 + (calm > teeth).sum()


def test_a_swaying_visitor_starts_at_their_placement_then_shifts_and_turns():
    still = Visitor(4, Placement(10))
    swaying = replace(still, sway_mm=6, sway_deg=4)
    assert moment_of(swaying, 0) == moment_of(still, 5) == still
    later = moment_of(swaying, 1).placement
    assert 0.5 < abs(later.yaw_deg - 10) + abs(later.pitch_deg) + abs(later.roll_deg) < 18
    assert 0.5 < np.linalg.norm(np.subtract(later.position_mm, still.placement.position_mm)) < 16
    gaps = np.abs(render_scene(swaying).frames.astype(int) - render_scene(still).frames).mean((1, 2, 3))
    assert gaps[2] > 2 * gaps[0]
    rig = SimulatedRig(size=(160, 120))
    rig.scene, before = swaying, rig.layers()
    rig.clock.sleep(1)
    assert np.abs(rig.layers() - before).max() > 0.1


def test_an_unknown_look_is_refused_with_the_choices():
    with pytest.raises(InputError, match=r"'hat'.*sunglasses"):
        Visitor(1, wearing=("hat",))


def test_no_two_people_poses_or_takes_share_their_noise():
    captures = render_capture(1), render_capture(2), render_capture(1, 5), render_capture(1, take=1)
    grain = [np.diff(capture.frames[0, :20, :40, 1].astype(float)).ravel() for capture in captures]
    assert np.abs(np.corrcoef(grain) - np.eye(4)).max() < 0.2


@pytest.mark.parametrize(("placement", "axis"), [(Placement(yaw_deg=30), 0), (Placement(pitch_deg=20), 1)])
def test_a_positive_turn_faces_right_or_up(placement, axis):
    ahead, turned = (Visitor(1, place).meshes()[0].points_mm for place in (Placement(), placement))
    assert (turned - ahead)[np.argmax(ahead[:, 2] - 1000 * (ahead[:, 1] < -30)), axis] > 15


def test_a_matte_ball_obeys_lambert_through_the_tone_curve():
    ball, faults = Ball("matte"), Faults(tone_curve=True)
    shading = shading_of(render_scene(ball, faults=faults))
    normals, depth = true_surface(ball)
    solved = np.linalg.solve(shading.lights.directions, shading.images.reshape(3, -1)).T.reshape(normals.shape)
    facing = normals[..., 2] > 0.7
    assert degrees_between(solved[facing], normals[facing]).mean() < 1.5
    assert np.nanmin(depth) == pytest.approx(510, abs=0.1)


@pytest.mark.parametrize("lamps_mm", [(), ((0, -45, 0), (-140, -160, 0), (140, -160, 0))], ids=["ring", "laptop"])
def test_a_card_is_flat_under_the_lights_that_the_rig_states_however_far_each_lamp_is(lamps_mm):
    capture = render_scene(card(), faults=Faults(lamps_mm=lamps_mm, near_lamps=True, unequal_lamps=True))
    middle = plain_normals(shading_of(capture), 560).normals[100:-100, 100:-100].mean((0, 1))
    assert degrees_between(middle, np.array([0, 0, 1.0])) < 2


def test_the_chin_casts_a_shadow_on_the_neck():
    capture = render_capture(44)
    normals, _ = true_surface(Visitor(44))
    face = np.s_[190:250, 108:148]
    facing = (normals @ capture.lights.directions[0])[face] > 0.3
    image = shading_of(capture).images[0][face]
    assert 0.01 < (image[facing] < 0.12 * image.max()).mean() < 0.5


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
