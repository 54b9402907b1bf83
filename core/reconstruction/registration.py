"""Undo the small movement of a subject between the frames of a capture.

Differently lit frames cannot be matched to each other directly: a bump lit from the left, then from the right, looks
just like a shift. But only frames that are in line give the normals of a real surface, whose slopes have no curl. So
the frames are shifted until the curl is least.
"""

from dataclasses import replace

import cv2
import numpy as np

from trilume.core.arrays import Array, quantile
from trilume.core.captures.lights import Lights
from trilume.core.captures.shading import Shading
from trilume.core.filters import blurred, resized
from trilume.core.kernels import kernel

_STILL_PX = 0.25
_COARSEST_SIDE = 48
# Shifts along each light's own direction leave almost no curl; this share of the mean stiffness holds them near zero.
_DAMPING = 0.02


def registered(shading: Shading, mask: Array | None = None) -> tuple[Shading, float]:
    """The frames aligned within `mask`, and the farthest that one lay from their mean place, in pixels."""
    if min(shading.shape) < _COARSEST_SIDE:
        return shading, 0.0
    levels = [list(shading.images)]
    while min(levels[-1][0].shape) >= 2 * _COARSEST_SIDE:
        levels.append([cv2.pyrDown(image) for image in levels[-1]])
    solver, shifts = np.linalg.pinv(shading.lights.directions).astype(np.float32), np.zeros((len(shading.images), 2))
    for level in reversed(levels):
        shifts = _refined([blurred(image, 1) for image in level], solver, mask, 2 * shifts)
    farthest = float(np.linalg.norm(shifts, axis=1).max())
    if farthest < _STILL_PX:
        return shading, farthest
    images = _shifted(list(shading.images), shifts, cv2.INTER_CUBIC)
    # With many lights the curl says little about any one frame, but frames in line also fit one surface better.
    if len(images) > 3 and _misfit(images, shading.lights, mask) > 0.9 * _misfit(shading.images, shading.lights, mask):
        return shading, 0.0
    clipped = _shifted(list(shading.clipped.view(np.uint8)), shifts, cv2.INTER_NEAREST) > 0
    return replace(shading, images=images, clipped=clipped), farthest


def _misfit(images: Array, lights: Lights, mask: Array | None) -> float:
    """The fine detail that no matte surface would show."""
    unexplained = np.eye(len(lights)) - lights.directions @ np.linalg.pinv(lights.directions)
    residuals = (np.tensordot(row.astype(np.float32), images, 1) for row in unexplained)
    where = None if mask is None else mask.astype(np.uint8)
    return sum(cv2.mean(np.abs(residual - blurred(residual, 2)), where)[0] for residual in residuals)


def _shifted(images: list[Array], shifts: Array, interpolation: int) -> Array:
    flags, size = interpolation | cv2.WARP_INVERSE_MAP, images[0].shape[::-1]
    warps = (np.array([[1, 0, right], [0, 1, down]]) for right, down in shifts)
    return np.stack(
        [
            cv2.warpAffine(image, warp, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
            for image, warp in zip(images, warps, strict=True)
        ]
    )


def _refined(images: list[Array], solver: Array, mask: Array | None, shifts: Array) -> Array:
    """Reweighted Gauss-Newton on the curl, keeping the shifts' mean at zero."""
    centring = np.eye(shifts.size) - np.tile(np.eye(2), (len(images), len(images))) / len(images)
    for _ in range(5):
        curl, derivatives, weight = _curl(_shifted(images, shifts, cv2.INTER_LINEAR), solver)
        # Imprecise lights leave a broad curl, and shadows and highlights a strong one; neither is movement.
        curl -= blurred(curl, 1.5)
        noise = blurred(curl * curl, 1)
        weight /= noise + np.float32(0.3 * quantile(noise[::3, ::3], 0.5) + 1e-12)
        if mask is not None:
            weight *= resized(mask.astype(np.float32), weight.shape[::-1])
        derivatives = derivatives.reshape(shifts.size, -1)
        weighted = derivatives * weight.ravel()
        stiffness = centring @ (weighted @ derivatives.T) @ centring
        hold = _DAMPING * np.trace(stiffness) / (shifts.size - 2) + 1e-9
        pull = centring @ (weighted @ curl.ravel()) + hold * shifts.ravel()
        step = np.linalg.solve(stiffness + hold * np.eye(shifts.size), pull).reshape(-1, 2)
        shifts = shifts - 1.3 * step
        if abs(step).max() < 0.05:
            break
    return shifts


@kernel
def _curl(images: Array, solver: Array) -> tuple[Array, Array, Array]:
    """At every other pixel: the curl, its derivative by each frame's shift, and how well all the lights reach it."""
    count, rows, columns = images.shape
    shape = (rows - 1) // 2, (columns - 1) // 2
    curl, lit = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    derivatives = np.zeros((2 * count, shape[0], shape[1]), np.float32)
    for j in range(shape[0]):
        for k in range(shape[1]):
            r, c = 2 * j + 1, 2 * k + 1
            x = y = z = brightest = np.float32(0)
            darkest = images[0, r, c]
            for i in range(count):
                value = images[i, r, c]
                x, y, z = x + solver[0, i] * value, y + solver[1, i] * value, z + solver[2, i] * value
                darkest, brightest = min(darkest, value), max(brightest, value)
            lit[j, k] = min(max(5 * darkest / (brightest + 1e-4) - 0.5, 0), 1)
            scale = 1 / (x * x + y * y + z * z + np.float32(1e-5))
            for i in range(count):
                a, b = (z * solver[1, i] - y * solver[2, i]) * scale, (z * solver[0, i] - x * solver[2, i]) * scale
                left, right, up, down = (
                    images[i, r, c - 1],
                    images[i, r, c + 1],
                    images[i, r - 1, c],
                    images[i, r + 1, c],
                )
                cross = images[i, r + 1, c + 1] + images[i, r - 1, c - 1]
                cross = (cross - images[i, r + 1, c - 1] - images[i, r - 1, c + 1]) / 4
                curl[j, k] += (a * (right - left) + b * (down - up)) / 2
                derivatives[2 * i, j, k] = a * (left + right - 2 * images[i, r, c]) + b * cross
                derivatives[2 * i + 1, j, k] = a * cross + b * (up + down - 2 * images[i, r, c])
    return curl, derivatives, lit
