"""Integrability: the normals of a surface have no curl, so their curl measures what is wrong with them."""

from typing import Any

from numba.extending import register_jitable
from numpy import float32

from trilume.core.arrays import Array
from trilume.core.captures.camera import Camera, ray_slopes

_EIGHTH = float32(1 / 8)


def curl(normals: Array, camera: Camera | None = None) -> Array:
    """`normal . curl(normal)` on the square between each four pixels, in radians per pixel.

    Takes unit normals (rows, columns, 3) and gives (rows - 1, columns - 1). This is the integrability condition
    dp/dy = dq/dx (Horn and Brooks 1986) times z squared, which stays finite at steep slopes. The curl of the normals
    turned a quarter about z, (y, -x, z), is their divergence.
    """
    x, y, z = normals[..., 0], normals[..., 1], normals[..., 2]
    if camera is not None:
        ray_x, ray_y = ray_slopes(camera, z.shape)
        z = z - x * ray_x - y * ray_y[:, None]
    return square_curl(*((plane[:-1, :-1], plane[:-1, 1:], plane[1:, :-1], plane[1:, 1:]) for plane in (x, y, z)))


@register_jitable
def square_curl(x: Any, y: Any, z: Any) -> Any:
    """`curl` of one square, for kernels too: each component at its top left, top right, bottom left and bottom right.

    In perspective, z is the normal's component along the ray.
    """
    turn = x[0] + x[1] - x[2] - x[3] + y[0] + y[2] - y[1] - y[3]
    return _EIGHTH * (
        (z[0] + z[1] + z[2] + z[3]) * turn
        - (x[0] + x[1] + x[2] + x[3]) * (z[0] + z[1] - z[2] - z[3])
        + (y[0] + y[1] + y[2] + y[3]) * (z[1] + z[3] - z[0] - z[2])
    )
