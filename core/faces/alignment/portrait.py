"""The best ordinary picture of a face that a capture or photo gives, cut as the appearance network expects."""

from functools import cache

import numpy as np

from trilume.core.arrays import Array, quantile
from trilume.core.captures.capture import Capture, Photo, Source
from trilume.core.captures.cropping import distorted
from trilume.core.captures.response import Response
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.model.landmarks import landmarks_mm
from trilume.core.faces.networks.sface import aligned_crop

_MIDDLE = np.s_[36:104, 28:84]
# The light of the skin's upper quartile in a well exposed portrait.
_SKIN_LEVEL = 0.45
_LEVELS = 4096


def landmarks_at(pose: Pose, source: Source) -> Array:
    """(5, 2): where the mean face's landmarks lie in the recorded pixels."""
    return distorted(pose.project(landmarks_mm()[None])[0], source.camera)


def portrait_of(source: Source, landmarks_px: Array) -> Array:
    """A 112 x 112 8-bit sRGB crop. `landmarks_px` is (5, 2), or for a head that moved (frames, 5, 2).

    A capture's frames are added at equal brightness, which lights the face from all sides.
    """
    if isinstance(source, Photo) and _is_plain(source):
        return aligned_crop(source.pixels, landmarks_px)
    frames = source.frames if isinstance(source, Capture) else source.pixels[None]
    places = np.broadcast_to(landmarks_px, (len(frames), 5, 2))
    crops = [source.response.light(aligned_crop(*pair)) for pair in zip(frames, places, strict=True)]
    total = sum((crop / (crop[_MIDDLE].mean() + 1e-4) for crop in crops), np.zeros_like(crops[0]))
    return srgb_of(total * (_SKIN_LEVEL / (quantile(total[_MIDDLE], 0.75) + 1e-4)))


def picture_of(photo: Photo) -> Array:
    """A whole photo in 8-bit sRGB."""
    return photo.pixels if _is_plain(photo) else srgb_of(photo.response.light(photo.pixels))


def _is_plain(photo: Photo) -> bool:
    return photo.pixels.dtype == np.uint8 and photo.response == Response()


def srgb_of(light: Array) -> Array:
    """Linear light, 0 to 1, as 8-bit values."""
    return _srgb_table()[(np.clip(light, 0, 1) * (_LEVELS - 1)).astype(np.uint16)]


@cache
def _srgb_table() -> Array:
    values = np.arange(256, dtype=np.uint8)
    return np.interp(np.linspace(0, 1, _LEVELS), Response().linearise(values[None])[0], values).round().astype(np.uint8)
