"""A capture from the rig that is exposed for the face in view, and judged once.

`examine` both finds the face to expose for and judges it, and its result goes on to recognition. Only a capture that it
turns down is looked at again, for a cause that lies with the rig.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from trilume.core.arrays import Array, Box
from trilume.core.captures import quality
from trilume.core.captures.capture import Capture
from trilume.core.captures.cropping import cropped
from trilume.core.captures.shading import shading_of
from trilume.core.devices.rig import Rig, most_lit
from trilume.core.errors import CalibrationError, RetakeError
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.detection.preview import detect_face
from trilume.core.faces.examination import Examination, examine
from trilume.core.progress import Progress, silent
from trilume.core.reconstruction.registration import registered
from trilume.core.workflows.lamps.watch import lamp_reading, lamp_watch
from trilume.core.workflows.stillness import middle_of

_REGISTERED_WIDTH, _TRIED_WIDTH = 128, 200
"""A face is shrunk to these widths, in pixels, to see how far it moved and whether two lamps changed places."""
_MOST_PAIRS = 6


class Subject(NamedTuple):
    """The face in a capture or, with none, whatever the lamps light most."""

    examination: Examination
    pose: Pose | None
    """Also of a face that the examination turned down or did not find."""
    box: Box


def examine_live(rig: Rig, progress: Progress = silent) -> Examination:
    """Capture whoever is at the rig. Recognition takes the result as it is; its `source` is the capture.

    Frames that are of no use for anything raise `RetakeError`, and a faulty rig `DeviceError` or `CalibrationError`.
    Sound frames of an object, a print or a head turned away come back with the verdict `retake` or `spoof`.
    """
    subject = take_subject(rig, progress)
    # Such a capture may be enrolled or saved, and would then do harm for years.
    if swapped := watch_lamps(rig, subject):
        raise _changed_places(rig, swapped)
    return subject.examination


def take_subject(rig: Rig, progress: Progress = silent) -> Subject:
    """`examine_live` without the lamp watch, for a desk, which has `watch_lamps` wait until after the verdict."""
    subject = examination, pose, box = rig.capture_of(_subject_in, progress)
    capture = _capture_of(subject)
    # No retake would help a screen, which does not answer the lamps.
    if examination.verdict and (pose is None or quality.answers_lamps(capture, box)):
        fault = quality.fault_in(capture, box)
        if pose and not fault:
            fault = quality.motion_fault(_moved_px(capture, box), box.width)
        if fault:
            raise RetakeError(fault)
        if pose and examination.verdict == "retake" and (pair := _swapped(capture, box)):
            raise _changed_places(rig, pair)
    return subject


def watch_lamps(rig: Rig, subject: Subject) -> Sequence[int]:
    """Show a face to the rig's lamp watch. Returns the lamps, counted from 1, that seem to have changed places."""
    if subject.pose is None or subject.examination.verdict == "spoof":
        return ()
    reading = lamp_reading(_capture_of(subject), subject.pose)
    lamp_watch(rig).observe(rig.profile, reading)
    return reading.swapped


def expect_face(rig: Rig, pose: Pose) -> None:
    """Call it for each preview that shows someone who is about to be captured; see `Recorder.expect`."""
    rig.expect(quality.inner(pose.box, rig.profile.size[::-1]))


class FaceRig(Rig):
    """A rig whose `capture` is that of `examine_live`."""

    def capture(self, progress: Progress = silent) -> Capture:
        """A capture exposed for the face in view or, with none, for whatever the lamps light most.

        Raises `RetakeError`, `DeviceError` or `CalibrationError`. A print or a screen is for recognition to refuse.
        """
        capture = examine_live(self, progress).source
        assert isinstance(capture, Capture)
        return capture


open_rig = FaceRig.opened


def _subject_in(capture: Capture) -> tuple[Box, Subject]:
    examination = examine(capture)
    pose: Pose | None
    if examination.face and not examination.verdict:
        pose = examination.face.pose
    else:
        # Under lamps that are not where the profile says, the normals show no face or a wrongly turned one. And
        # movement can smear the mean of the frames past recognition.
        assert capture.ambient is not None
        looks = capture.frames, *(frame[None] for frame in (*capture.frames[:3], capture.ambient))
        pose = next(filter(None, (_detected(capture, frames) for frames in looks)), None)
    box = pose.box.within(capture.shape) if pose else most_lit(capture)
    return box, Subject(examination, pose, box)


def _capture_of(subject: Subject) -> Capture:
    assert isinstance(subject.examination.source, Capture)
    return subject.examination.source


def _changed_places(rig: Rig, lamps: Sequence[int]) -> CalibrationError:
    return CalibrationError(
        f"the profile '{rig.profile.name}' no longer fits: lamps {' and '.join(map(str, lamps))} have changed places; "
        "put their wires back, or calibrate the lights again"
    )


def _swapped(capture: Capture, face: Box) -> tuple[int, int] | None:
    """Two lamps, counted from 1, whose frames, once exchanged, make a sound face. This rests on no pose."""
    capture = cropped(capture, Box(0, 0, *capture.shape[::-1]), min(_TRIED_WIDTH / face.width, 1))
    pairs = list(combinations(range(len(capture.frames)), 2))
    for first, second in pairs if len(pairs) <= _MOST_PAIRS else ():
        frames = capture.frames.copy()
        frames[[first, second]] = frames[[second, first]]
        if examine(replace(capture, frames=frames)).verdict is None:
            return first + 1, second + 1
    return None


def _moved_px(capture: Capture, box: Box) -> float:
    """How far any frame is from the middle one. Registration is exact, but loses track of a large movement."""
    scale = min(_REGISTERED_WIDTH / box.width, 1)
    moved = registered(shading_of(capture).view(box, scale))[1] / scale
    frames = capture.frames[[0, len(capture.frames) // 2, -1]]
    places = [middle_of(pose) for frame in frames if (pose := _detected(capture, frame[None]))]
    # Halved, since a still face is also detected a little differently under each lamp.
    return max([moved, *(math.dist(*pair) / 2 for pair in combinations(places, 2))])


def _detected(capture: Capture, frames: Array) -> Pose | None:
    return detect_face(np.mean([capture.response.linearise(frame) for frame in frames], 0), capture.camera)
