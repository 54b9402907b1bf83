"""Real cameras, through OpenCV."""

import os
import sys
from collections import Counter
from typing import Any

import cv2

from trilume.core.arrays import Array
from trilume.core.devices.clock import Clock, WallClock
from trilume.core.errors import DeviceError

_BACKEND = {"win32": cv2.CAP_MSMF, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)
_BASE_LOG2_S = -6
_V4L2_MANUAL, _V4L2_APERTURE_PRIORITY = 1, 3
_V4L2_UNITS_PER_S = 10_000
_READ_TRIES = 2


def list_webcams() -> list[str]:
    """The names of the cameras that are plugged in; the second of one model ends in `(2)`."""
    return list(_indices())


def _indices() -> dict[str, int]:
    from cv2_enumerate_cameras import enumerate_cameras

    seen: Counter[str] = Counter()
    indices = {}
    for camera in sorted(enumerate_cameras(_BACKEND), key=lambda camera: camera.index):
        name = camera.name or "Camera"
        seen[name] += 1
        indices[name if seen[name] == 1 else f"{name} ({seen[name]})"] = camera.index
    return indices


class OpenCvWebcam:
    """A camera found by name, since indices change. `size` (width, height) is only a request."""

    def __init__(self, name: str, size: tuple[int, int]) -> None:
        self.name = name
        self.clock: Clock = WallClock()
        indices = _indices()
        if name not in indices:
            others = f"there is only: {', '.join(indices)}" if indices else "no camera was found"
            raise DeviceError(f"the camera '{name}' is not plugged in; {others}")
        # With hardware transforms, Media Foundation takes many seconds to open some cameras.
        os.environ.setdefault("OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS", "0")
        self._video: Any = cv2.VideoCapture(indices[name], _BACKEND)
        if not self._video.isOpened():
            raise DeviceError(f"the camera '{name}' will not open; close other programs that use it, or allow access")
        self._video.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
        self._video.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
        self._gain: float | None = None
        self._fixed = False

    def read(self) -> Array:
        for _ in range(_READ_TRIES):  # One damaged MJPEG frame is no reason to give up.
            try:
                delivered, frame = self._video.read()
            except cv2.error:
                continue
            if delivered and frame is not None and frame.size:
                return cv2.cvtColor(frame, cv2.COLOR_BGR2RGB) if frame.ndim == 3 else frame
        raise DeviceError(f"the camera '{self.name}' has stopped sending pictures; check its cable")

    def request_exposure(self, stops: float | None) -> None:
        self._fixed = stops is not None
        if _BACKEND == cv2.CAP_V4L2:
            self._request_of_v4l2(stops)
        elif _BACKEND == cv2.CAP_MSMF:
            # Either property writes its value as the exposure, in whole powers of two seconds. The first also turns
            # automatic exposure off and the second, for any value but 0, turns it on.
            if stops is None:
                self._video.set(cv2.CAP_PROP_AUTO_EXPOSURE, _BASE_LOG2_S)
            else:
                self._video.set(cv2.CAP_PROP_EXPOSURE, _BASE_LOG2_S + round(stops))
        # AVFoundation offers no exposure control through OpenCV.

    def close(self) -> None:
        if self._fixed:  # The setting would outlive this program and darken the next video call.
            self.request_exposure(None)
        self._video.release()

    def _request_of_v4l2(self, stops: float | None) -> None:
        self._video.set(cv2.CAP_PROP_AUTO_WB, stops is None)
        self._video.set(cv2.CAP_PROP_AUTO_EXPOSURE, _V4L2_APERTURE_PRIORITY if stops is None else _V4L2_MANUAL)
        if stops is not None:
            self._video.set(cv2.CAP_PROP_EXPOSURE, max(round(_V4L2_UNITS_PER_S * 2 ** (_BASE_LOG2_S + stops)), 1))
            # Automatic exposure moves the gain too, and one number of stops should always mean the same.
            self._gain = self._video.get(cv2.CAP_PROP_GAIN) if self._gain is None else self._gain
            self._video.set(cv2.CAP_PROP_GAIN, self._gain)
