"""Fewer pixels and fewer lights, for whatever is judged of the subject as a whole."""

import cv2
import numpy as np

from trilume.core.arrays import Array, Box, unit
from trilume.core.captures.shading import Shading
from trilume.core.filters import resized


def shrunk_to(shading: Shading, mask: Array, pixels: int) -> tuple[Shading, Array]:
    """The frames and the bool mask at the size at which the mask holds about so many pixels; never enlarged."""
    return shrunk_by(shading, mask, (pixels / max(int(np.count_nonzero(mask)), 1)) ** 0.5)


def shrunk_by(shading: Shading, mask: Array, scale: float) -> tuple[Shading, Array]:
    """The frames and the bool mask at `scale`, if that is below 1."""
    if scale >= 1:
        return shading, mask
    small = shading.view(Box(0, 0, *mask.shape[::-1]), scale)
    return small, resized(mask.view(np.uint8), small.shape[::-1]) > 0


def with_fewer_lights(shading: Shading, count: int) -> Shading:
    """At most so many frames, whose lights lie far apart. The lowest lights are passed over, for their long shadows."""
    if len(shading.lights) <= count:
        return shading
    directions = unit(shading.lights.directions).round(2)
    high = np.lexsort(directions.T)[::-1][: max(len(directions) * 5 // 6, count)]
    chosen = [int(high[0])]
    while len(chosen) < count:
        chosen.append(int(high[(directions[high] @ directions[chosen].T).max(1).argmin()]))
    return Shading(shading.images[chosen], shading.clipped[chosen], shading.lights.chosen(chosen), shading.camera)


def lit_by_most(images: Array, mask: Array) -> Array:
    """Where four fifths of the `images` (lights, rows, columns) show light, clear of shadows' edges and outlines."""
    ranked, few = np.sort(images, 0), len(images) // 5
    lit = mask & (ranked[few] > 0.15 * ranked[-1 - few]) & (ranked[-1] > 0.05 * ranked[-1].max())
    return cv2.erode(lit.view(np.uint8), np.ones((5, 5), np.uint8), borderValue=0) > 0
