"""The light that reaches a point: the one model of distant and near lamps."""

import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.captures.camera import Camera
from trilume.core.captures.lights import Lights
from trilume.core.errors import InputError
from trilume.core.kernels import inner


def light_vectors(lights: Lights, points_mm: Array | None = None) -> Array:
    """Vectors towards each light, as long as the light is bright: a matte surface shows albedo * (normal . vector).

    Distant lights, or no `points_mm`, give (lights, 3). Near lamps give (..., lights, 3) for points (..., 3); they fall
    off with the square of distance, and have their stated strength at their mean distance from the points' centre.
    """
    if lights.positions_mm is None or points_mm is None:
        lamps = lamp_table(lights, None)
        return lamps[:, :3] * lamps[:, 4:]
    points = np.ascontiguousarray(points_mm, np.float32).reshape(-1, 3)
    lamps = lamp_table(lights, points.mean(0, dtype=np.float64))
    vectors = lamps[:, :3] - points[:, None]
    squares = np.einsum("pli,pli->pl", vectors, vectors)
    vectors *= (lamps[:, 4] / (squares * np.sqrt(squares)))[..., None]
    return vectors.reshape(*points_mm.shape[:-1], -1, 3)


def lamp_table(lights: Lights, centre_mm: Array | None) -> Array:
    """One row per light for `incident`: x, y, z, nearness, power. With no subject's centre, all are distant."""
    table = np.zeros((len(lights), 5), np.float32)
    table[:, 4] = 1 if lights.strengths is None else lights.strengths
    if lights.positions_mm is None or centre_mm is None:
        table[:, :3] = unit(lights.directions)
    else:
        table[:, :3], table[:, 3] = lights.positions_mm, 1
        table[:, 4] *= np.linalg.norm(lights.positions_mm - centre_mm, axis=1).mean() ** 2
    return table


def lamps_for_view(
    lights: Lights, camera: Camera | None, shape: tuple[int, int], distance_mm: float | Array | None
) -> tuple[Array, Array]:
    """The `lamp_table` for a subject that fills an image, and each pixel's distance. Near lamps need the camera."""
    if lights.positions_mm is None or camera is None:
        return lamp_table(lights, None), np.broadcast_to(np.float32(0), shape)
    distance = np.asarray(working_distance_mm(lights) if distance_mm is None else distance_mm, np.float32)
    centre = camera.rays(np.array((shape[1] - 1) / 2), np.array((shape[0] - 1) / 2)) * distance.mean()
    return lamp_table(lights, centre), np.broadcast_to(distance, shape)


def working_distance_mm(lights: Lights) -> float:
    """How far ahead of the lens the spot lies from which near lamps are seen in their stated directions."""
    if lights.positions_mm is None:
        raise InputError("the distance of the subject cannot be told without the lamps' positions")
    spot, _ = crossing(lights.positions_mm, unit(lights.directions))
    if spot[2] >= 0:
        raise InputError("the lamps' positions and directions do not meet in front of the camera; check their order")
    return float(-spot[2])


def crossing(points: Array, directions: Array) -> tuple[Array, float]:
    """The place nearest to all the lines, and how firmly they fix it: 0 where they are parallel."""
    across = np.eye(3) - directions[:, :, None] * directions[:, None, :]
    place, _, _, stiffness = np.linalg.lstsq(across.sum(0), np.einsum("lij,lj->i", across, points), rcond=None)
    return place, float(np.sqrt(stiffness[2]))


@inner
def incident(lamp: tuple[float, ...], x: float, y: float, z: float) -> tuple[float, float, float, float]:
    """The unit vector from a point to a lamp, and the lamp's brightness there.

    A distant light is the same lamp with nearness 0: it stays one unit away wherever the point is.
    """
    x, y, z = lamp[0] - lamp[3] * x, lamp[1] - lamp[3] * y, lamp[2] - lamp[3] * z
    inverse = np.float32(1) / np.sqrt(x * x + y * y + z * z)
    return x * inverse, y * inverse, z * inverse, lamp[4] * inverse * inverse


@inner
def lamp_row(lamps: Array, i: int) -> tuple[float, ...]:
    """One row of a `lamp_table` as plain numbers, which a loop can keep in registers."""
    return lamps[i, 0], lamps[i, 1], lamps[i, 2], lamps[i, 3], lamps[i, 4]
