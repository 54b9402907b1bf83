"""Find what a live capture is of, and judge the capture there."""

import math
from itertools import combinations

import cv2
import numpy as np

from trilume.core.arrays import Array, Box
from trilume.core.captures import quality
from trilume.core.captures.capture import Capture
from trilume.core.captures.shading import Shading, shading_of
from trilume.core.devices.profile import Profile
from trilume.core.errors import RetakeError
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.detection.from_intensity import detect_face
from trilume.core.reconstruction.registration import registered
from trilume.core.workflows.lamp_check import check_lamps
from trilume.core.workflows.visitors import middle_of

_REGISTERED_WIDTH = 128


class Subject:
    """The face in view or, with none, whatever the lamps light most."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._pose: Pose | None = None
        self._box = Box(0, 0, *profile.size)

    def locate(self, lit: Array, dark: Array) -> Box:
        """Look in these frames; the box to expose for."""
        light = self._light(lit)
        # Movement can smear the mean past recognition, and a face that is missed goes unjudged.
        singly = (self._sighted(self._light(frame[None])) for frame in (*lit[:3], dark))
        self._pose = self._sighted(light) or next(filter(None, singly), None)
        self._box = self._pose.box.within(dark.shape) if self._pose else _most_lit(light - self._light(dark[None]))
        return quality.inner(self._box, dark.shape)

    def judge(self, capture: Capture) -> None:
        """Raise `RetakeError` or `CalibrationError` unless the capture last located is fit to use."""
        pose, box = self._pose, self._box
        if pose and not quality.answers_lamps(capture, box):
            return  # A screen: no retake would help, and recognition has to see it to call it a spoof.
        if fault := quality.fault_in(capture, box):
            raise RetakeError(fault)
        if pose:
            shading = shading_of(capture)
            if fault := quality.motion_fault(self._moved_px(capture, shading), box.width):
                raise RetakeError(fault)
            check_lamps(self._profile, shading, pose)

    def _moved_px(self, capture: Capture, shading: Shading) -> float:
        """How far any frame is from the middle one. Registration is exact, but loses track of a large movement."""
        scale = min(_REGISTERED_WIDTH / self._box.width, 1)
        moved = registered(shading.view(self._box, scale))[1] / scale
        frames = capture.frames[[0, len(capture.frames) // 2, -1]]
        places = [middle_of(pose) for frame in frames if (pose := self._sighted(self._light(frame[None])))]
        # Halved, since a still face is also sighted a little differently under each lamp.
        return max([moved, *(math.dist(*pair) / 2 for pair in combinations(places, 2))])

    def _light(self, frames: Array) -> Array:
        return np.mean([self._profile.response.linearise(frame) for frame in frames], 0)

    def _sighted(self, light: Array) -> Pose | None:
        return detect_face(light, self._profile.camera)


def _most_lit(added: Array) -> Box:
    coarse = cv2.blur(added, (9, 9))
    box = Box(*cv2.boundingRect((coarse >= 0.4 * coarse.max()).view(np.uint8)))
    return box if box.width else Box(0, 0, *added.shape[::-1])
