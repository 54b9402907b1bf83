"""Quick, smooth heights on a whole rectangle."""

import cv2
import numpy as np

from trilume.core.arrays import Array

_STEEPEST_NZ = 0.2
_ROUNDS = 6


def height_on_grid(normals: Array, weights: Array) -> Array:
    """Orthographic heights towards the camera, in pixels, with mean zero; smooth where `weights` (0 to 1) vanish.

    Weighted least squares by conjugate gradients, preconditioned with the unweighted solution by cosine transform.
    """
    rows, columns = weights.shape
    # OpenCV's cosine transform wants even sides.
    pad = (0, rows % 2), (0, columns % 2)
    weight = np.pad(weights.astype(np.float32), pad)
    facing = np.maximum(normals[..., 2], _STEEPEST_NZ)
    right = np.pad((-normals[..., 0] / facing).astype(np.float32), pad) * weight
    down = np.pad((normals[..., 1] / facing).astype(np.float32), pad) * weight
    weight += 0.02
    across, along = weight[:, 1:] + weight[:, :-1], weight[1:] + weight[:-1]

    waves = [2 - 2 * np.cos(np.pi * np.arange(n, dtype=np.float32) / n) for n in weight.shape]
    spectrum = waves[0][:, None] + waves[1]
    spectrum[0, 0] = np.inf

    height, direction, previous = np.zeros_like(weight), np.zeros_like(weight), 1.0
    residual = _divergence(right[:, 1:] + right[:, :-1], down[1:] + down[:-1])
    for _ in range(_ROUNDS):
        guess = cv2.idct(cv2.dct(residual) / spectrum)
        product = float(np.vdot(residual, guess))
        if product < 1e-12:
            break
        direction = guess + product / previous * direction
        change = _divergence(across * np.diff(direction, axis=1), along * np.diff(direction, axis=0))
        step = product / float(np.vdot(direction, change))
        height += step * direction
        residual -= step * change
        previous = product
    return height[:rows, :columns]


def _divergence(right: Array, down: Array) -> Array:
    total = np.zeros((right.shape[0], down.shape[1]), np.float32)
    total[:, 1:] = right
    total[:, :-1] -= right
    total[1:] += down
    total[:-1] -= down
    return total
