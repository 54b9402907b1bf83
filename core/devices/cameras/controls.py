"""Exposure, gain, white balance and focus, in the terms of each of OpenCV's backends.

A camera keeps its settings after the program ends, so each backend notes them on opening and puts them back. The
meaning of each value is that in OpenCV's `cap_v4l.cpp` and `cap_dshow.cpp`; `get` gives -1 for a missing control.
"""

import cv2

_BASE_LOG2_S = -6
_V4L2_MANUAL = 1
_V4L2_UNITS_PER_S = 10_000
_DIRECTSHOW_AUTOMATIC = 1

Settings = list[tuple[int, float]]
"""Properties and their values, in the order in which to set them."""


class Controls:
    """Those of a backend that offers none, such as AVFoundation."""

    def __init__(self, video: cv2.VideoCapture) -> None:
        self._video = video
        self._stops: float | None = None
        self._hold, self._restore = self._read()

    def request(self, stops: float | None) -> None:
        """Hold everything, with an exposure of 2**stops / 64 seconds; or with None put back what was found."""
        if stops == self._stops:
            return
        if stops is not None:
            # The exposure comes straight after its mode: the frames are waiting for it, and each call takes time.
            exposure = self._exposure(stops)
            settings = exposure if self._stops is not None else [*self._hold[:1], *exposure, *self._hold[1:]]
        else:
            settings = self._restore
        self._stops = stops
        for name, value in settings:
            self._video.set(name, float(value))

    def _read(self) -> tuple[Settings, Settings]:
        """What holds the picture steady, manual exposure first, and what undoes that."""
        return [], []

    def _exposure(self, stops: float) -> Settings:
        return []

    def _found(self, *names: int) -> Settings:
        return [(name, value) for name in names if (value := self._video.get(name)) >= 0]


class V4l2Controls(Controls):
    """Linux. Automatic exposure is mode 3 on most cameras and 0 on some."""

    def _read(self) -> tuple[Settings, Settings]:
        # Automatic exposure moves the gain too, and one number of stops should always mean the same.
        gain = self._found(cv2.CAP_PROP_GAIN)
        values = self._found(cv2.CAP_PROP_EXPOSURE, cv2.CAP_PROP_WB_TEMPERATURE, cv2.CAP_PROP_FOCUS)
        automatic = self._found(cv2.CAP_PROP_AUTO_WB, cv2.CAP_PROP_AUTOFOCUS)
        hold: Settings = [(cv2.CAP_PROP_AUTO_EXPOSURE, _V4L2_MANUAL), *gain, *((name, 0) for name, _ in automatic)]
        # Values before modes, since a camera refuses a value that it is choosing itself.
        return hold, [*values, *gain, *self._found(cv2.CAP_PROP_AUTO_EXPOSURE), *automatic]

    def _exposure(self, stops: float) -> Settings:
        return [(cv2.CAP_PROP_EXPOSURE, max(round(_V4L2_UNITS_PER_S * 2 ** (_BASE_LOG2_S + stops)), 1))]


class DirectShowControls(Controls):
    """Windows. OpenCV cannot read whether the exposure is automatic, so that is what it is left as."""

    def _read(self) -> tuple[Settings, Settings]:
        gain = self._found(cv2.CAP_PROP_GAIN)
        # Setting either of these also resets its value, so one that is manual already is left alone.
        modes = self._found(cv2.CAP_PROP_AUTO_WB, cv2.CAP_PROP_AUTOFOCUS)
        automatic = [(name, value) for name, value in modes if value == _DIRECTSHOW_AUTOMATIC]
        hold: Settings = [(cv2.CAP_PROP_AUTO_EXPOSURE, 0), *gain, *((name, 0) for name, _ in automatic)]
        return hold, [*gain, (cv2.CAP_PROP_AUTO_EXPOSURE, _DIRECTSHOW_AUTOMATIC), *automatic]

    def _exposure(self, stops: float) -> Settings:
        return [(cv2.CAP_PROP_EXPOSURE, _BASE_LOG2_S + round(stops))]
