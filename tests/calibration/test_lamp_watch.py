from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from trilume.core import CalibrationError, SimulatedRig, active_profile, examine, open_rig, render_capture
from trilume.core.arrays import degrees_between
from trilume.core.devices import ORDINARY, Visitor, profile_path, save_profile
from trilume.core.workflows import lamp_watch
from trilume.core.workflows.lamps.fit import moved
from trilume.core.workflows.lamps.watch import LampWatch, lamp_reading

SIZE = 480, 360
TRUE = SimulatedRig(ORDINARY, size=SIZE).true_profile()
CENTRE_MM = np.array([0, 0, -560])


@cache
def visitor(seed):
    capture = render_capture(seed, 5 * (seed % 5 - 2), 3 * (seed % 3 - 1), size=SIZE, faults=ORDINARY)
    return capture, examine(capture).face.pose


def passed_by(profile, seeds):
    """The profile in use after these people, and all that was said of the lamps."""
    watch, said = LampWatch(), []
    watch.tell = said.append
    for capture, pose in map(visitor, seeds):
        profile = watch.current(profile)
        try:
            watch.observe(
                profile, lamp_reading(replace(capture, lights=profile.lights), pose, profile.rough), sound=True
            )
        except CalibrationError as error:
            said.append(str(error))
    return watch.current(profile), said


def stated(change_deg, **fields):
    return replace(TRUE, lights=moved(TRUE.lights, np.radians(change_deg), CENTRE_MM), **fields)


def off_deg(profile):
    return degrees_between(profile.lights.positions_mm - CENTRE_MM, TRUE.lights.directions).mean()


@pytest.mark.parametrize(("lamp", "turn_deg"), [(0, (10, 0)), (0, (0, -10)), (1, (-7, -7)), (2, (0, 10))])
def test_a_lamp_that_has_moved_ten_degrees_is_named_within_four_faces(lamp, turn_deg):
    change_deg = np.zeros((3, 3))
    change_deg[lamp, :2] = turn_deg
    _, said = passed_by(stated(change_deg), range(4))
    assert said
    assert all(str(lamp + 1) in words for words in said)


def test_measured_lights_are_never_changed_or_doubted():
    save_profile(TRUE)
    before = profile_path(TRUE.name).read_text()
    profile, said = passed_by(TRUE, range(10))
    assert (profile.lights, said, profile_path(TRUE.name).read_text()) == (TRUE.lights, [], before)


def test_rough_lights_improve_and_only_they_are_saved():
    save_profile(rough := stated([(7, 5, 0)] * 3, rough=True))
    rough, before = active_profile(), profile_path(TRUE.name).read_text()
    assert passed_by(rough, [1] * 10)[0].lights is rough.lights, "one visitor who tries again counts once"
    improved, _ = passed_by(rough, [*range(10), *range(10)])
    assert off_deg(active_profile()) == pytest.approx(off_deg(improved), abs=0.05)
    assert off_deg(improved) < 0.6 * off_deg(rough)
    changed = set(profile_path(TRUE.name).read_text().splitlines()) - set(before.splitlines())
    assert {line.split()[0] for line in changed} == {"direction", "strength", "position_mm"}


def test_rough_lights_that_happen_to_be_right_stay_so():
    assert off_deg(passed_by(replace(TRUE, rough=True), [*range(10)] * 3)[0]) < 1


def test_an_open_rig_tells_of_a_lamp_that_was_knocked():
    said = []
    with open_rig(replace(TRUE, lamp_options={"realtime": False})) as rig:
        lamp_watch(rig).tell = said.append
        rig.simulation.faults = replace(ORDINARY, moved_lamp_deg=20)  # 10 degrees, as a face sees it
        for rig.simulation.scene in map(Visitor, range(3)):
            try:
                rig.capture()
            except CalibrationError as error:
                said.append(str(error))
    assert "lamp 1" in said[0].lower()
