"""Quick, smooth heights on a whole rectangle."""

from functools import lru_cache

import numpy as np

from trilume.core.arrays import Array, unit

_STEEPEST_NZ = 0.2
_ROUNDS = 6


def height_on_grid(normals: Array, weights: Array) -> Array:
    """Orthographic heights towards the camera, in pixels, with mean zero; smooth where `weights` (0 to 1) vanish.

    Weighted least squares by conjugate gradients, preconditioned with the unweighted solution by cosine transform.
    """
    weight = weights.astype(np.float32)
    trust = weight / np.maximum(normals[..., 2], _STEEPEST_NZ, dtype=np.float32)
    right, down = (np.multiply(normals[..., axis], sign * trust, dtype=np.float32) for axis, sign in enumerate((-1, 1)))
    weight += 0.02
    across, along = weight[:, 1:] + weight[:, :-1], weight[1:] + weight[:-1]

    (by_row, row_waves), (by_column, column_waves) = map(_cosines, weight.shape)
    spectrum = row_waves[:, None] + column_waves
    spectrum[0, 0] = np.inf

    height, direction, previous = np.zeros_like(weight), np.zeros_like(weight), 1.0
    residual = _divergence(right[:, 1:] + right[:, :-1], down[1:] + down[:-1])
    for _ in range(_ROUNDS):
        guess = by_row.T @ (by_row @ residual @ by_column.T / spectrum) @ by_column
        product = float(np.vdot(residual, guess))
        if product < 1e-12:
            break
        direction = guess + product / previous * direction
        change = _divergence(across * (direction[:, 1:] - direction[:, :-1]), along * (direction[1:] - direction[:-1]))
        step = product / float(np.vdot(direction, change))
        height += step * direction
        residual -= step * change
        previous = product
    return height


@lru_cache(16)
def _cosines(length: int) -> tuple[Array, Array]:
    """The cosine transform as a matrix, which at a face's size is the quicker way, and the Laplacian's eigenvalues."""
    turns = np.pi * np.arange(length) / length
    return unit(np.cos(np.outer(turns, np.arange(length) + 0.5))).astype("f4"), (2 - 2 * np.cos(turns)).astype("f4")


def _divergence(right: Array, down: Array) -> Array:
    total = np.zeros((right.shape[0], down.shape[1]), np.float32)
    total[:, 1:] = right
    total[:, :-1] -= right
    total[1:] += down
    total[:-1] -= down
    return total
