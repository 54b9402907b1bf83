"""The fixed frontal grid that every face is turned to, and the mean face on it."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.faces.model.mean_head import mean_head

STEP_MM = 1.25
ROWS, COLUMNS = 120, 104
# The origin is the point between the eyes; the grid runs from above the brows to the chin.
X_MM, Y_MM = np.meshgrid(
    STEP_MM * (np.arange(COLUMNS, dtype=np.float32) - (COLUMNS - 1) / 2),
    48 - STEP_MM * np.arange(ROWS, dtype=np.float32),
)


@dataclass(frozen=True, eq=False)
class MeanFace:
    """The mean head, resampled to the grid."""

    height_mm: Array
    normals: Array
    albedo: Array
    region: Array
    """1 on the face, fading to 0 where hair, ears and neck begin."""


def normals_of(height: Array, step: float) -> Array:
    """Unit normals of a front view whose pixels are `step` apart."""
    down, across = np.gradient(height, step)
    return unit(np.dstack([-across, down, np.ones_like(height)]))


def points_of(height_mm: Array) -> Array:
    """(rows, columns, 3) positions in mm of a face on the grid."""
    return cv2.merge([X_MM, Y_MM, height_mm])


def from_head(image: Array) -> Array:
    """A map of the whole mean head, resampled to the grid."""
    column, row = mean_head().origin
    return cv2.remap(image, X_MM + column, row - Y_MM, cv2.INTER_LINEAR)


@cache
def mean_face() -> MeanFace:
    """The shape that poses are measured against."""
    head = mean_head()
    height, albedo = from_head(np.nan_to_num(head.height_mm, nan=-80)), from_head(np.nan_to_num(head.albedo, nan=1))
    half_width = np.interp(-Y_MM, [-48, -25, 20, 60, 101], [52, 64, 66, 57, 30])
    region = np.clip((half_width - abs(X_MM)) / 8, 0, 1).astype(np.float32)
    return MeanFace(height, normals_of(height, STEP_MM), albedo, region)
