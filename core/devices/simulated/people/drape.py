"""Shapes for what is worn: sheets that lie on the head, and wires."""

from functools import cache

import cv2
import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.devices.simulated.people.model import SKIN, head_model
from trilume.core.triangles import rasterise

_STEP_DEG, _REACH_DEG = 3, 84
_TAUTNESS = 30


def draped(skin_mm: Array, centre_mm: Array, azimuths_deg: Array, elevations_deg: Array, gaps_mm: Array) -> Array:
    """(rows, columns, 3) points of a taut sheet over the face, in these directions from a point inside the head."""
    x, y, z = (skin_mm - centre_mm).T
    level = np.hypot(x, z)
    angles = np.degrees([np.arctan2(x, z), -np.arctan2(y, level)])
    projected = np.stack([*(angles + _REACH_DEG) / _STEP_DEG, -np.hypot(level, y)], 1).astype(np.float32)
    nearest = np.full((2 * _REACH_DEG // _STEP_DEG + 1,) * 2, -60, np.float32)
    rasterise(projected, _front_triangles(), 0, nearest, np.empty(nearest.shape, np.int32))
    sheet = skin = cv2.dilate(-nearest, np.ones((2, 2)))
    for _ in range(_TAUTNESS):
        sheet = np.maximum(cv2.blur(sheet, (3, 3)), skin)
    sheet = cv2.blur(cv2.dilate(sheet, np.ones((2, 2)), anchor=(0, 0)), (3, 3))

    azimuths, elevations = (angle.astype(np.float32) for angle in np.broadcast_arrays(azimuths_deg, elevations_deg))
    places = (azimuths + _REACH_DEG) / _STEP_DEG, (_REACH_DEG - elevations) / _STEP_DEG
    radius = cv2.remap(sheet, *places, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE) + gaps_mm
    around, up = np.radians(azimuths), np.radians(elevations)
    directions = np.dstack([np.sin(around) * np.cos(up), np.sin(up), np.cos(around) * np.cos(up)])
    return centre_mm + radius[..., None] * directions


def wire(path_mm: Array, radius_mm: float | Array) -> Array:
    """(points, 7, 3): a grid round a path, with one radius or one for each point."""
    along = unit(np.gradient(path_mm, axis=0))
    side = unit(np.cross(along, (0.31, 0.23, 0.92)))
    angles = np.linspace(0, 2 * np.pi, 7)[:, None]
    ring = np.cos(angles) * side[:, None] + np.sin(angles) * np.cross(side, along)[:, None]
    return path_mm[:, None] + np.reshape(radius_mm, (-1, 1, 1)) * ring


@cache
def _front_triangles() -> Array:
    skin = head_model().parts[SKIN]
    _, y, z = skin.mean_mm.T
    return skin.triangles[((z > -72) & (y > -135))[skin.triangles].all(1)]
