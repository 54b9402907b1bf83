"""From simulated devices to a judged capture."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from trilume.core.arrays import Box
from trilume.core.captures.quality import answers_lamps
from trilume.core.captures.shading import shading_of
from trilume.core.devices.simulated.scenes import Ball, Empty, Print, Screen, Visitor
from trilume.core.devices.simulated.sheet import Placement
from trilume.core.errors import CalibrationError, CancelledError, DeviceError, RetakeError
from trilume.core.workflows.watching import watched

FACE = Box(100, 70, 40, 45)
DARK_SKIN, LIGHT_SKIN = 3, 4


def error_of(capture, simulation):
    """How far each lamp's light on the face is from the truth, given one exposure for all."""
    seen = shading_of(capture).images[:, *FACE.slices]
    true = simulation.layers()[2:, *FACE.slices] @ [0.299, 0.587, 0.114]
    return np.abs(seen * true.sum() / seen.sum() - true).mean((1, 2)) / true.mean()


@pytest.mark.parametrize(
    "faults",
    [
        {},
        {"delay_frames": 7, "lamp_lag_s": 0.05},
        {"daylight": 0},
        {"daylight": 1.2},
        {"flicker": 0.3},
        {"stutter": 0.2},
        {"ignores_exposure": True},
        {"lamp_count": 5},
    ],
    ids=str,
)
def test_each_frame_shows_its_own_lamp_at_one_exposure(bench, faults):
    simulation, rig = bench(LIGHT_SKIN, **faults)
    assert error_of(rig.capture(), simulation).max() < 0.04
    assert not simulation.lamps.lit


@pytest.mark.parametrize("slower_by", [3, 12])
def test_a_camera_that_has_become_slower_is_waited_for(bench, slower_by):
    simulation, rig = bench()
    rig.capture()
    simulation.faults = replace(simulation.faults, delay_frames=3 + slower_by)
    assert error_of(rig.capture(), simulation).max() < 0.04


def test_a_camera_that_stops_holding_its_exposure_is_noticed(bench):
    simulation, rig = bench(LIGHT_SKIN)
    rig.capture()
    for _ in range(20):
        simulation.webcam.read()
    simulation.faults = replace(simulation.faults, ignores_exposure=True)
    assert error_of(rig.capture(), simulation).max() < 0.04


def test_dark_and_light_skin_are_exposed_alike_one_after_the_other(bench):
    simulation, rig = bench()
    for seed in DARK_SKIN, LIGHT_SKIN, DARK_SKIN:
        simulation.scene = Visitor(seed)
        capture = rig.capture()
        red = capture.response.linearise(capture.frames[:, *FACE.slices, 0].max(0))
        assert 0.28 < np.percentile(red, 95) < 0.9


@pytest.mark.parametrize(
    ("faults", "error", "reason"),
    [
        ({"dead_lamp": 2}, RetakeError, "Lamp 3 gave no light"),
        ({"dead_lamp": 0, "ignores_exposure": True}, RetakeError, "Lamp 1 gave no light"),
        ({"daylight": 6}, RetakeError, "too much daylight"),
        ({"daylight": 2, "flicker": 1}, RetakeError, "flickers"),
        ({"unplugged_at_s": 2.2}, DeviceError, "stuck"),
        ({"unplugged_at_s": 2.2, "unplugged_shows": "black"}, DeviceError, "black"),
        ({"swapped_wires": (1, 2)}, CalibrationError, "lamps 2 and 3 have changed places"),
        ({"moved_lamp_deg": 40}, CalibrationError, "lamp 1 .* moved"),
    ],
    ids=str,
)
def test_each_fault_is_named_and_leaves_the_lamps_dark(bench, faults, error, reason):
    simulation, rig = bench(LIGHT_SKIN, **faults)
    with pytest.raises(error, match=reason):
        rig.capture()
    assert not simulation.lamps.lit


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"webcam": "Old"}, "camera 'Old'"),
        ({"size": (640, 480)}, "640x480 frames, but the camera sends 240x180"),
        ({"lights": None}, "calibrate its lights"),
    ],
)
def test_a_profile_for_other_devices_is_refused_before_any_flash(bench, change, reason):
    simulation, rig = bench()
    rig.profile = replace(rig.profile, **change)
    with pytest.raises(CalibrationError, match=reason):
        rig.capture()
    assert len(simulation.lamps.switches) == 1


@pytest.mark.parametrize("seed", range(6))
def test_no_place_or_turn_of_the_head_passes_for_a_moved_lamp(bench, seed):
    simulation, rig = bench(size=(320, 240))
    rng = np.random.default_rng(seed)
    turn, place = rng.uniform(-1, 1, 3) * (30, 15, 8), rng.uniform((-80, -40, -800), (80, 40, -430))
    simulation.scene = Visitor(seed, Placement(*turn, tuple(place)))
    assert rig.capture().frames.shape == (3, 240, 320, 3)


@pytest.mark.parametrize("stubborn", [False, True])
@pytest.mark.parametrize("scene", [Print(1), Print(1, bend_radius_mm=110), Screen(1)], ids=str)
def test_pictures_of_faces_come_out_as_captures(bench, scene, stubborn):
    simulation, rig = bench(ignores_exposure=stubborn)
    simulation.scene = scene
    assert answers_lamps(rig.capture(), FACE) != isinstance(scene, Screen)


@pytest.mark.parametrize("during", [0, 1, 2])
def test_a_head_that_is_elsewhere_under_any_one_lamp_gets_a_retake(bench, during):
    simulation, rig = bench(LIGHT_SKIN)

    def move(lamp, total):
        simulation.scene = Visitor(LIGHT_SKIN, Placement(position_mm=(25 * (lamp == during), 0, -560)))

    with pytest.raises(RetakeError, match="You moved"):
        rig.capture(move)


def test_slight_swaying_is_left_to_registration(bench):
    _, rig = bench(LIGHT_SKIN, motion_mm_s=10)
    assert len(rig.capture().frames) == 3


def test_an_object_is_exposed_for_in_place_of_a_face(bench):
    simulation, rig = bench()
    simulation.scene = Ball("matte", (150, 80, -560))
    assert 170 < rig.capture().frames.max() < 252


@pytest.mark.parametrize("stop", [KeyboardInterrupt, CancelledError])
def test_an_interruption_leaves_the_lamps_dark(bench, stop):
    simulation, rig = bench()

    def progress(done, total):
        if simulation.lamps.lit:
            raise stop

    with pytest.raises(stop):
        rig.capture(progress)
    assert not simulation.lamps.lit


@pytest.mark.parametrize("stubborn", [False, True])
def test_an_exposure_is_held_across_recordings_or_said_not_to_be(bench, stubborn):
    _, rig = bench(LIGHT_SKIN, ignores_exposure=stubborn)
    with rig.exposed_for([(0, 1)], FACE) as locked:
        frames = rig.record([(), (0,)]) + rig.record([(1,), (0, 1)])
    dark, first, second, both = (rig.profile.response.linearise(frame)[FACE.slices].mean() for frame in frames)
    assert locked != stubborn
    assert (first + second - dark == pytest.approx(both, rel=0.02)) == locked


def test_watching_flashes_once_for_each_visitor_and_never_for_an_empty_room(bench):
    simulation, rig = bench()
    simulation.queue = [DARK_SKIN, LIGHT_SKIN]
    served = [simulation.scene.seed for taken in islice(watched(rig), 2) if not isinstance(taken, RetakeError)]
    assert served == [DARK_SKIN, LIGHT_SKIN]

    simulation, rig = bench(unplugged_at_s=3)
    simulation.scene = Empty()
    with pytest.raises(DeviceError, match="nothing new"):
        next(watched(rig))
    assert len(simulation.lamps.switches) == 1
