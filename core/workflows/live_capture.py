"""A capture from the rig that is exposed for the face in view, and judged once.

`examine` both finds the face to expose for and judges it, and its result goes on to recognition. Only a capture that it
turns down is looked at again, for a cause that lies with the rig.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import numpy as np

from trilume.core.arrays import Array, Box
from trilume.core.captures import quality
from trilume.core.captures.capture import Capture
from trilume.core.captures.shading import shading_of
from trilume.core.devices.rig import Rig, most_lit
from trilume.core.errors import CalibrationError, GalleryError, InputError, RetakeError
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.detection.preview import detect_face
from trilume.core.faces.examination import Examination, examine
from trilume.core.progress import Progress, silent
from trilume.core.reconstruction.registration import registered
from trilume.core.workflows.lamps.watch import LampReading, lamp_reading, lamp_watch
from trilume.core.workflows.visitors import middle_of

_REGISTERED_WIDTH = 128
_MOST_PAIRS = 6

Meanwhile = Callable[[Examination], object]


def examine_live(rig: Rig, progress: Progress = silent, meanwhile: Meanwhile | None = None) -> Examination:
    """Capture whoever is at the rig. Recognition takes the result as it is; its `source` is the capture.

    Frames that are of no use for anything raise `RetakeError`, and a faulty rig `DeviceError` or `CalibrationError`.
    Sound frames of an object, a print or a head turned away come back with the verdict `retake` or `spoof`.

    `meanwhile` gets a sound examination while the last dark frame is on its way, to derive what recognition will need.
    It must act on nothing: those frames may yet be thrown away.
    """
    watch = lamp_watch(rig)
    rig.profile = watch.current(rig.profile)
    subject = _Subject(meanwhile, rig.profile.rough)
    capture = rig.capture_of(subject.locate, progress)
    examination, pose, box = subject.examination, subject.pose, subject.box
    if examination.verdict:
        if pose and not quality.answers_lamps(capture, box):
            return examination  # A screen: no retake would help.
        fault = quality.fault_in(capture, box)
        if pose and not fault:
            fault = quality.motion_fault(_moved_px(capture, box), box.width)
        if fault:
            raise RetakeError(fault)
    if pose:
        reading = subject.reading or lamp_reading(capture, pose, rig.profile.rough)
        watch.observe(rig.profile, reading, sound=not examination.verdict)
        if examination.verdict == "retake" and (pair := _swapped(capture)):
            raise CalibrationError(
                f"the profile '{rig.profile.name}' no longer fits: lamps {pair[0] + 1} and {pair[1] + 1} have changed "
                "places; put their wires back, or calibrate the lights again"
            )
    return examination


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


class _Subject:
    """The face in the capture last located or, with none, whatever the lamps light most."""

    examination: Examination
    pose: Pose | None
    box: Box
    reading: LampReading | None
    """Of a sound capture. It is worked out here because the last dark frame is still on its way."""

    def __init__(self, meanwhile: Meanwhile | None, rough: bool) -> None:
        self._meanwhile, self._rough = meanwhile, rough

    def locate(self, capture: Capture) -> Box:
        self.examination = examination = examine(capture)
        self.reading = None
        if examination.face and not examination.verdict:
            self.pose = examination.face.pose
            self.reading = lamp_reading(capture, self.pose, self._rough)
            if self._meanwhile:
                with suppress(InputError, GalleryError):  # The decision itself will meet these, and report them.
                    self._meanwhile(examination)
        else:
            # Under lamps that are not where the profile says, the normals show no face or a wrongly turned one. And
            # movement can smear the mean of the frames past recognition.
            assert capture.ambient is not None
            looks = capture.frames, *(frame[None] for frame in (*capture.frames[:3], capture.ambient))
            self.pose = next(filter(None, (_detected(capture, frames) for frames in looks)), None)
        self.box = self.pose.box.within(capture.shape) if self.pose else most_lit(capture)
        return self.box


def _swapped(capture: Capture) -> tuple[int, int] | None:
    """Two lamps whose frames, once exchanged, make a sound face. Unlike the lamp watch, this rests on no pose."""
    pairs = list(combinations(range(len(capture.frames)), 2))
    for first, second in pairs if len(pairs) <= _MOST_PAIRS else ():
        frames = capture.frames.copy()
        frames[[first, second]] = frames[[second, first]]
        if examine(replace(capture, frames=frames)).verdict is None:
            return first, second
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
