"""The light that reaches a point: the one model of distant and near lamps."""

import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.captures.camera import Camera
from trilume.core.captures.lights import Lights
from trilume.core.errors import InputError


def light_vectors(lights: Lights, points_mm: Array | None = None) -> Array:
    """Vectors towards each light, as long as the light is bright: a matte surface shows albedo * (normal . vector).

    Distant lights, or no `points_mm`, give (lights, 3). Near lamps give (..., lights, 3) for points (..., 3); they fall
    off with the square of distance, and have their stated strength at their mean distance from the points' centre.
    """
    strengths = np.ones(len(lights)) if lights.strengths is None else lights.strengths
    if lights.positions_mm is None or points_mm is None:
        return (unit(lights.directions) * strengths[:, None]).astype(np.float32)
    centre = points_mm.reshape(-1, 3).mean(0, dtype=np.float64)
    power = strengths * np.linalg.norm(lights.positions_mm - centre, axis=1).mean() ** 2
    towards = lights.positions_mm.astype(np.float32) - points_mm.astype(np.float32)[..., None, :]
    squared = np.einsum("...i,...i->...", towards, towards)
    return towards * (power.astype(np.float32) / (squared * np.sqrt(squared)))[..., None]


def working_distance_mm(lights: Lights) -> float:
    """How far ahead of the lens the spot lies from which near lamps are seen in their stated directions."""
    if lights.positions_mm is None:
        raise InputError("the distance of the subject cannot be told without the lamps' positions")
    directions = unit(lights.directions)
    across = np.eye(3) - directions[:, :, None] * directions[:, None, :]
    spot = np.linalg.lstsq(across.sum(0), np.einsum("lij,lj->i", across, lights.positions_mm), rcond=None)[0]
    if spot[2] >= 0:
        raise InputError("the lamps' positions and directions do not meet in front of the camera; check their order")
    return float(-spot[2])


def light_field(
    lights: Lights, camera: Camera | None, shape: tuple[int, int], distance_mm: float | Array | None = None
) -> Array:
    """`light_vectors` at each pixel of an image: (rows, columns, lights, 3), or (1, 1, lights, 3) where they are alike."""
    if lights.positions_mm is None or camera is None:
        return light_vectors(lights)[None, None]
    distance = working_distance_mm(lights) if distance_mm is None else distance_mm
    rays = camera.rays(np.arange(shape[1], dtype=np.float32), np.arange(shape[0], dtype=np.float32)[:, None])
    return light_vectors(lights, rays * np.asarray(distance, np.float32)[..., None])
