"""Which points of a depth map make up the subject, and which are strays."""

from dataclasses import dataclass

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.camera import Camera

STEEPEST = 12
"""Neighbours that lie this many pixels' widths apart in depth have a jump between them, not a surface."""
_FAR = np.float32(1e30)


@dataclass(frozen=True)
class _Parameters:
    """Tuned on the rendered desk frames."""

    smallest_piece: float = 0.02
    """Of the largest piece's trusted area."""
    smallest_apart: float = 0.15
    """The same for a piece that does not touch the others in the picture, so that nothing says how deep it lies."""
    beyond: float = 0.15
    """Of the depth of the large pieces: how far in front of or behind them a small one may lie."""


PARAMETERS = _Parameters()


def body_of(depth: Array, trusted: Array, camera: Camera | None, pixel_size: float) -> Array:
    """A mask of the large pieces between depth jumps, and of what clings to them within their range of depth."""
    inside = np.isfinite(depth)
    if not inside.any():
        return inside
    square = np.ones((2, 2), np.uint8)
    farthest = cv2.dilate(np.where(inside, depth, -_FAR), square)
    nearest = cv2.erode(np.where(inside, depth, _FAR), square)
    smooth = inside & (farthest - nearest <= STEEPEST * (pixel_size if camera is None else depth / camera.focal_px))
    # A thread of pixels can lead anywhere, so it joins nothing.
    pieces = _large(cv2.morphologyEx(smooth.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)), trusted)
    if not pieces.any():
        return inside
    sure = pieces & trusted
    sample = depth[sure if 2 * np.count_nonzero(sure) > np.count_nonzero(pieces) else pieces]
    near, far = np.quantile(sample[:: len(sample) // 100_000 + 1], (0.001, 0.999))
    margin = PARAMETERS.beyond * (far - near) + STEEPEST * (pixel_size if camera is None else near / camera.focal_px)
    within = (depth >= near - margin) & (depth <= far + margin)
    # What is left out for hanging in the air is small, and cut off from its surroundings by a jump.
    clinging = _large((within & smooth).view(np.uint8), trusted)
    clinging = within & (cv2.dilate(clinging.view(np.uint8), square, anchor=(0, 0)) > 0)
    return clinging & _large(inside.view(np.uint8), trusted, PARAMETERS.smallest_apart)


def _large(mask: Array, trusted: Array, share: float = PARAMETERS.smallest_piece) -> Array:
    count, pieces = cv2.connectedComponents(mask, connectivity=4)
    step = 1 + int(np.sqrt(mask.size / 1e6))
    areas = np.bincount(pieces[::step, ::step].ravel(), 0.1 + trusted[::step, ::step].ravel(), count)
    areas[0] = 0
    return (areas > share * areas.max())[pieces]
