"""Frames as they come from OpenCV."""

from contextlib import suppress

import cv2

from trilume.core.arrays import Array

QUEUED_FRAMES = 4
"""How many frames a camera keeps for a reader that is late; V4L2's number, and the largest."""

_READ_TRIES = 2


def next_frame(video: cv2.VideoCapture) -> Array | None:
    """The next frame as uint8 RGB or grey; None if there is none. One damaged MJPEG frame is passed over."""
    for _ in range(_READ_TRIES):
        with suppress(cv2.error):
            delivered, frame = video.read()
            if delivered and frame is not None and frame.size:
                return cv2.cvtColor(frame, cv2.COLOR_BGR2RGB) if frame.ndim == 3 else frame
    return None
