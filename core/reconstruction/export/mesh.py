"""A triangle mesh from a depth map."""

import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.camera import Camera

# A triangle that is this many times deeper than a pixel is wide spans a jump, not a surface.
_STEEPEST = 12


def mesh_of(depth: Array, camera: Camera | None, step: int = 1) -> tuple[Array, Array]:
    """Vertices (x right, y up, z towards the camera) and triangles, anticlockwise as the camera sees them.

    There is one vertex for each pixel of `depth[::step, ::step]` that is not NaN, in row order.
    """
    (height, width), depth = depth.shape, depth[::step, ::step]
    inside = np.isfinite(depth)
    rows, columns = (step * index.astype(np.float32) for index in np.nonzero(inside))
    if camera is None:
        vertices = np.stack([columns - (width - 1) / 2, (height - 1) / 2 - rows, -depth[inside]], -1)
    else:
        vertices = camera.rays(columns, rows) * depth[inside][:, None]

    number = np.cumsum(inside, dtype=np.int32).reshape(depth.shape) - 1
    top_left, top_right, bottom_left, bottom_right = np.s_[:-1, :-1], np.s_[:-1, 1:], np.s_[1:, :-1], np.s_[1:, 1:]
    faces = []
    for corners in (top_left, bottom_left, top_right), (top_right, bottom_left, bottom_right):
        a, b, c = (depth[corner] for corner in corners)
        near, far = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
        joined = far - near <= _STEEPEST * step * (1 if camera is None else near / camera.focal_px)
        faces.append(np.stack([number[corner][joined] for corner in corners], -1))
    return vertices.astype(np.float32, copy=False), np.concatenate(faces)
