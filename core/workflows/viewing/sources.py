"""What a scan was made from, made fit for the screen."""

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures import Capture, Source
from trilume.core.faces import Pose, mean_face, points_of
from trilume.core.filters import blurred, resized

_LONGEST_SIDE = 1000
_MOST_MIXED = 8
_ROUNDING_MM = 10
_ROUNDING_PX = 12


def frames_of(source: Source) -> dict[str, Array]:
    """The pictures as they were recorded, in 8 bits and of modest size, by their captions."""
    if isinstance(source, Capture):
        frames = {f"Lamp {lamp}": frame for lamp, frame in enumerate(source.frames, 1)}
        frames |= {} if source.ambient is None else {"Lamps off": source.ambient}
    else:
        frames = {"Photo": source.pixels}
    rows, columns = next(iter(frames.values())).shape[:2]
    scale = min(_LONGEST_SIDE / max(rows, columns), 1)
    size = max(round(columns * scale), 1), max(round(rows * scale), 1)
    return _displayed({name: resized(frame, size) for name, frame in frames.items()}, source)


def backdrop_of(capture: Capture) -> Array:
    """8-bit RGB at full size, with as little shadow as the frames allow: a picture to draw a mask on."""
    brightest = capture.frames[:: -(-len(capture.frames) // _MOST_MIXED)].max(0)
    picture = _displayed({"": brightest}, capture)[""]
    return picture if picture.ndim == 3 else cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)


def face_mask(pose: Pose, shape: tuple[int, int]) -> Array:
    """The face alone, without hair, ears or neck."""
    mean = mean_face()
    # The grid ends in corners above the brows. They are rounded at a size at which that is quick.
    scale = min(_ROUNDING_PX / (_ROUNDING_MM * pose.pixels_per_mm), 1)
    pixels = (pose.project(points_of(mean.height_mm))[mean.region > 0] + 0.5) * scale - 0.5
    mask = np.zeros(np.ceil(np.multiply(shape, scale)).astype(int), np.uint8)
    cv2.fillConvexPoly(mask, cv2.convexHull(pixels.round().astype(np.int32)), 1)
    return resized(blurred(mask.astype(np.float32), _ROUNDING_MM * pose.pixels_per_mm * scale), shape[::-1]) > 0.6


def _displayed(frames: dict[str, Array], source: Source) -> dict[str, Array]:
    """Linear frames are often dark, so they are brightened, all alike."""
    samples = np.stack([frame[:: len(frame) // 64 + 1, :: frame.shape[1] // 64 + 1] for frame in frames.values()])
    largest = np.iinfo(samples.dtype).max
    linear = source.response.name == "linear"
    white = max(np.percentile(samples, 99.7), 1) if linear else source.response.white or largest
    table = (255 * np.minimum(np.arange(largest + 1) / white, 1) ** (1 / 2.2 if linear else 1)).astype(np.uint8)
    return {name: cv2.LUT(frame, table) if largest == 255 else table[frame] for name, frame in frames.items()}
