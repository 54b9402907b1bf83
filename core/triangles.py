"""Which triangle each pixel sees: the rasteriser of the simulator and of the 3D view."""

import math

import numpy as np

from trilume.core.arrays import Array
from trilume.core.kernels import kernel

_ZERO, _ONE, _TINY, _ON_EDGE = np.float32(0), np.float32(1), np.float32(1e-12), np.float32(-1e-3)


@kernel
def rasterise(projected: Array, triangles: Array, first: int, depth: Array, seen: Array) -> None:
    """Draw the triangles that face the viewer, from vertices (column, row, depth), wherever they are the nearest.

    `seen` gets each one's number, counted from `first`.
    """
    height, width = depth.shape
    for t in range(len(triangles)):
        i, j, k = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        x, y, z = projected[i, 0], projected[i, 1], projected[i, 2]
        ax, ay, az = projected[j, 0] - x, projected[j, 1] - y, projected[j, 2] - z
        bx, by, bz = projected[k, 0] - x, projected[k, 1] - y, projected[k, 2] - z
        area = ax * by - ay * bx
        if area > -_TINY:
            continue
        left, right = math.ceil(x + min(ax, bx, _ZERO)), math.floor(x + max(ax, bx, _ZERO))
        top, bottom = math.ceil(y + min(ay, by, _ZERO)), math.floor(y + max(ay, by, _ZERO))
        ax, ay, bx, by = ax / area, ay / area, bx / area, by / area
        for row in range(max(top, 0), min(bottom + 1, height)):
            dy = np.float32(row) - y
            for column in range(max(left, 0), min(right + 1, width)):
                dx = np.float32(column) - x
                a, b = dx * by - dy * bx, dy * ax - dx * ay
                at = np.uint32(row), np.uint32(column)
                if min(a, b, _ONE - a - b) > _ON_EDGE and z + a * az + b * bz < depth[at]:
                    depth[at], seen[at] = z + a * az + b * bz, first + t
