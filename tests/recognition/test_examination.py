from dataclasses import replace

import cv2
import numpy as np
import pytest

from trilume.core import Photo, examine, render_capture
from trilume.core.arrays import degrees_between
from trilume.core.devices.simulated.captures import render_scene
from trilume.core.devices.simulated.faults import ORDINARY
from trilume.core.devices.simulated.scenes import Ball, Empty, Print, Screen, Visitor
from trilume.core.devices.simulated.sheet import Placement
from trilume.core.faces import shape_difference_mm
from trilume.core.faces.detection.preview import detect_face

WEBCAM = (640, 480)


def at_desk(scene):
    return render_scene(scene, size=WEBCAM, faults=ORDINARY)


@pytest.mark.parametrize(
    ("yaw", "pitch", "roll"),
    [(0, 0, 0), (35, 0, 0), (-35, 0, 8), (15, 20, 0), (-10, -15, -12), (5, 0, 35), (-12, 5, -35)],
)
def test_the_pose_is_recovered(seen, yaw, pitch, roll):
    pose, ahead = examine(render_capture(5, yaw, pitch, roll)).face.pose, seen(5).face.pose
    assert pose.yaw_deg == pytest.approx(yaw, abs=7)
    assert pose.pitch_deg - ahead.pitch_deg == pytest.approx(pitch, abs=6)
    assert pose.roll_deg == pytest.approx(roll, abs=5)


def test_a_turned_face_comes_out_like_the_same_face_seen_from_the_front(seen):
    apart_deg = []
    for seed in range(1, 5):
        front, turned, other = seen(seed).face, seen(seed, 30).face, seen(seed + 1).face
        both = (front.confidence > 0.5) & (turned.confidence > 0.5)
        apart_deg.append(np.median(degrees_between(front.normals, turned.normals)[both]))
        same, different = (np.nanmean(abs(shape_difference_mm(front, face))) for face in (turned, other))
        assert same < 0.6 * different
    assert np.mean(apart_deg) < 4.5


def test_what_the_nose_hides_has_no_confidence(seen):
    beside_nose = seen(1, 30).face.confidence[50:68]
    assert beside_nose[:, 58:70].min(1).mean() < 0.1
    assert beside_nose[:, 20:32].mean() > 0.5


@pytest.mark.parametrize("position", [(0, 0, -400), (-130, 40, -600), (250, -120, -1000)])
def test_a_face_is_found_anywhere_in_a_webcam_frame(position):
    examined = examine(at_desk(Visitor(5, Placement(position_mm=position))))
    assert examined.verdict is None
    assert degrees_between(examined.face.pose.position_mm, np.add(position, (0, 20, 30))) < 1.5
    assert examined.face.pose.distance_mm == pytest.approx(-position[2] - 30, rel=0.1)


@pytest.mark.parametrize("scene", [Empty(), Ball("matte", diameter_mm=170), Ball("chrome")])
def test_an_empty_room_or_a_ball_is_no_face(scene):
    examined = examine(at_desk(scene))
    assert (examined.verdict, examined.face) == ("retake", None)
    assert "No face" in examined.reason


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (300, 3), (17, 17), (60, 60)])
def test_tiny_frames_are_no_face(shape):
    capture = render_capture(1)
    noise = np.random.default_rng(0).integers(0, 255, (3, *shape), np.uint8)
    assert examine(replace(capture, frames=noise, ambient=None, camera=None)).verdict == "retake"
    assert examine(Photo(noise[0])).verdict == "retake"


@pytest.mark.parametrize("level", [0, 128, 255])
def test_blank_frames_are_no_face(level):
    capture = render_capture(1)
    assert examine(replace(capture, frames=np.full_like(capture.frames, level))).face is None
    assert examine(Photo(np.full((200, 200), level, np.uint8))).face is None


@pytest.mark.parametrize(
    "scene", [Print(1), Print(2, bend_radius_mm=110), Print(3, Placement(yaw_deg=20, pitch_deg=-10)), Screen(1)]
)
def test_pictures_of_faces_are_spoofs(scene):
    examined = examine(at_desk(scene))
    assert (examined.verdict, examined.face, examined.live) == ("spoof", None, False)


@pytest.mark.parametrize("seed", range(1, 13))
def test_a_rippled_glossy_print_in_an_unsteady_hand_is_no_live_face(seed):
    capture = render_scene(Print(seed, ripple_mm=2, gloss=0.05))
    frames = [np.roll(frame, shift, (0, 1)) for frame, shift in zip(capture.frames, (-1, 0, 1), strict=True)]
    assert not examine(replace(capture, frames=np.array(frames))).live


def test_a_live_face_under_mixed_up_lamps_is_a_retake_not_a_spoof():
    capture = render_capture(1)
    examined = examine(replace(capture, frames=capture.frames[[0, 2, 1]]))
    assert examined.verdict == "retake"
    assert "calibrate" in examined.reason


@pytest.mark.parametrize("scene", [Visitor(1), Print(1)], ids=["a face", "a print"])
@pytest.mark.parametrize("stated", [None, (1, 0.3, 3)])
def test_liveness_does_not_depend_on_the_lamps_strengths(scene, stated):
    capture = render_scene(scene)
    added = capture.frames.astype(float) - capture.ambient
    frames = (capture.ambient + added * np.reshape([1, 0.55, 0.4], (3, 1, 1, 1))).astype(np.uint8)
    examined = examine(replace(capture, frames=frames, lights=replace(capture.lights, strengths=stated)))
    assert (examined.live, examined.verdict == "spoof") == (isinstance(scene, Visitor), isinstance(scene, Print))


def test_a_dead_lamp_is_named():
    capture = render_capture(1)
    assert (
        "Lamp 2"
        in examine(replace(capture, frames=np.stack([capture.frames[0], capture.ambient, capture.frames[2]]))).reason
    )


def side_by_side(distance_mm):
    left = at_desk(Visitor(1, Placement(position_mm=(-130, 0, -600))))
    right = at_desk(Visitor(2, Placement(position_mm=(0.22 * distance_mm, 0, -distance_mm))))
    frames, ambient = left.frames.copy(), left.ambient.copy()
    frames[:, :, 320:], ambient[:, 320:] = right.frames[:, :, 320:], right.ambient[:, 320:]
    return examine(replace(left, frames=frames, ambient=ambient))


def test_of_two_faces_the_one_at_the_rig_is_taken():
    examined = side_by_side(950)
    assert examined.verdict is None
    assert examined.face.pose.position_mm[0] < 0


def test_two_faces_equally_near_are_a_retake():
    assert "Two faces" in side_by_side(620).reason


@pytest.mark.parametrize("pixels", [13, 20, 28])
def test_a_head_that_moved_far_is_a_retake(pixels):
    capture = render_capture(1)
    frames = capture.frames.copy()
    frames[2] = cv2.warpAffine(frames[2], np.array([[1.0, 0, pixels], [0, 1, pixels / 2]]), (256, 256))
    assert examine(replace(capture, frames=frames)).verdict == "retake"


def test_a_face_in_the_preview_is_followed_as_it_turns():
    pose = None
    for yaw in (0, 10, 20, 30):
        capture = at_desk(Visitor(12, Placement(yaw_deg=yaw)))
        pose = detect_face(capture.response.linearise(capture.ambient), capture.camera, near=pose)
        assert pose.yaw_deg == pytest.approx(yaw, abs=7)
    room = at_desk(Empty())
    assert detect_face(room.response.linearise(room.ambient), room.camera, near=pose) is None


def test_a_black_scarf_does_not_pull_the_pose(seen):
    clear = seen(5)
    frames, ambient = clear.source.frames.copy(), clear.source.ambient.copy()
    chin = int(clear.face.pose.project(np.array([[[0.0, -80, 0]]]))[0, 0, 1])
    frames[:, chin:], ambient[chin:] = 0, 0
    pose = examine(replace(clear.source, frames=frames, ambient=ambient)).face.pose
    assert pose.pitch_deg == pytest.approx(clear.face.pose.pitch_deg, abs=5)
    assert pose.distance_mm == pytest.approx(clear.face.pose.distance_mm, rel=0.02)


def test_a_small_face_in_a_large_frame_is_found():
    capture, margins = render_capture(5, size=(150, 150)), ((0, 0), (200, 70), (400, 200), (0, 0))
    frames, ambient = np.pad(capture.frames, margins, "edge"), np.pad(capture.ambient, margins[1:], "edge")
    box = examine(replace(capture, frames=frames, ambient=ambient, camera=None)).face.pose.box
    assert (box.left + box.width / 2, box.top + box.height / 2) == pytest.approx((475, 278), abs=10)


@pytest.mark.parametrize("seed", range(24, 32))
def test_a_live_face_in_a_mask_is_asked_to_take_it_off(seed):
    examined = examine(at_desk(Visitor(seed, wearing=("mask",))))
    assert examined.verdict == "retake"
    assert "mask" in examined.reason or "nothing over your face" in examined.reason
