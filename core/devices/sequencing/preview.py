"""The live picture between captures, during which a camera can already be given the exposure of the next."""

import math

import numpy as np

from trilume.core.arrays import Array
from trilume.core.devices.interfaces import Webcam
from trilume.core.devices.sequencing.parameters import SEQUENCING
from trilume.core.errors import DeviceError

_STUCK_S = 5.0


class Preview:
    """The latest frame that was read for show, and what it says of the camera."""

    def __init__(self) -> None:
        self.frame: Array | None = None
        self.time_s = -math.inf
        self._waited = False
        self._changed_s = -math.inf
        self._stops: float | None = None
        self._held_frames, self._held_until_s = 0, 0.0

    def read(self, webcam: Webcam) -> Array:
        """The next frame. A camera that has shown nothing new for seconds raises `DeviceError`."""
        asked_s, frame = webcam.clock.now(), webcam.read()
        self.time_s = now = webcam.clock.now()
        self._waited = now - asked_s > SEQUENCING.frame_s / 2
        self._held_frames += self._waited
        if self._stops is not None and now > self._held_until_s:
            self._stops = None
            webcam.request_exposure(None)
        if self.frame is None or not np.array_equal(frame[::4, ::4], self.frame[::4, ::4]):
            self._changed_s = now
        self.frame = frame
        if now - self._changed_s > _STUCK_S:
            self.frame = None
            raise DeviceError(
                f"the camera '{webcam.name}' shows nothing new; check its cable, and that the room has some light"
            )
        return frame

    def hold(self, webcam: Webcam, stops: float) -> None:
        """Keep this exposure for a moment more."""
        if stops != self._stops:
            webcam.request_exposure(stops)
            self._stops, self._held_frames = stops, 0
        self._held_until_s = webcam.clock.now() + SEQUENCING.expecting_s

    def head_start(self, stops: float, now_s: float) -> int | None:
        """For how many frames the camera has had this exposure; None if it has not, or frames may be queued."""
        just_now = self._waited and now_s - self.time_s < SEQUENCING.frame_s / 2
        return self._held_frames if just_now and stops == self._stops else None

    def forget_exposure(self) -> None:
        """The camera has its own settings again."""
        self._stops = None
