"""Undo the small movement of a subject between the frames of a capture.

Each frame is lit differently, but marks on the surface show in all of them. The fine detail of the frames' logarithms
is brought into line, trusting the places where it already nearly agrees: shadows and highlights never do.
"""

from dataclasses import replace

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.shading import Shading
from trilume.core.filters import blurred
from trilume.core.kernels import kernel

_STILL_PX = 0.25
_COARSEST_SIDE = 36
_TILE = 6


def registered(shading: Shading, mask: Array | None = None) -> tuple[Shading, float]:
    """The frames aligned to the middle one within `mask`, and the farthest that any had moved, in pixels."""
    pyramids = [_details(image) for image in shading.images]
    reference = len(pyramids) // 2
    weights = [np.ones(shading.shape, np.float32) if mask is None else mask.astype(np.float32)]
    for _ in pyramids[0][1:]:
        weights.append(cv2.pyrDown(weights[-1]))
    images, clipped, farthest = shading.images.copy(), shading.clipped.copy(), 0.0
    centre = np.array([shading.shape[1] / 2, shading.shape[0] / 2, 1])
    for i, pyramid in enumerate(pyramids):
        if i != reference:
            warp = _movement(pyramids[reference], pyramid, weights)
            turn = np.hypot(warp[0, 0] - 1, warp[0, 1]) * min(shading.shape) / 4
            moved = float(np.linalg.norm(warp @ centre - centre[:2]) + turn)
            farthest = max(farthest, moved)
            if moved > _STILL_PX:
                images[i] = _warped(images[i], warp, cv2.INTER_CUBIC)
                clipped[i] = _warped(clipped[i].view(np.uint8), warp, cv2.INTER_NEAREST) > 0
    return replace(shading, images=images, clipped=clipped), farthest


def _details(image: Array) -> list[Array]:
    """The band-passed logarithm at full size, half size and so on."""
    level = cv2.log(np.maximum(image, 0) + np.float32(0.1 * max(image.mean(), 0) + 1e-4))
    details = []
    while True:
        smooth = blurred(level, 0.8)
        details.append(smooth - blurred(smooth, 1.4))
        if min(level.shape) < 2 * _COARSEST_SIDE:
            return details
        level = cv2.pyrDown(level)


def _warped(image: Array, warp: Array, interpolation: int) -> Array:
    flags = interpolation | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, warp, image.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _movement(fixed: list[Array], moving: list[Array], weights: list[Array]) -> Array:
    """The similarity transform from pixels of the fixed frame to those of the moving one."""
    warp = np.eye(2, 3)
    for still, moved, weight in zip(fixed[::-1], moving[::-1], weights[::-1], strict=True):
        warp[:, 2] *= 2
        x, y = still.shape[1] / 2, still.shape[0] / 2
        for _ in range(4):
            system = _normal_equations(still, _warped(moved, warp, cv2.INTER_LINEAR), weight)
            damping = np.diag([1, 1, 0.3 * x * y, 0.1 * x * y]) * (0.01 * system[0, 0] + 1e-6)
            right, down, zoom, turn = -np.linalg.solve(system[:4, :4] + damping, system[:4, 4])
            warp += [[zoom, -turn, right - zoom * x + turn * y], [turn, zoom, down - turn * x - zoom * y]]
            if abs(right) + abs(down) < 0.06:
                break
    return warp


@kernel
def _normal_equations(still: Array, moved: Array, weight: Array) -> Array:
    """Products of the derivatives by shift, zoom and turn, and of the difference, summed over small tiles."""
    rows, columns = still.shape
    system, terms = np.zeros((5, 5)), np.zeros((2, 4))
    for top in range(1, rows - _TILE, _TILE):
        for left in range(1, columns - _TILE, _TILE):
            xx = xy = yy = xd = yd = dd = energy = np.float32(0)
            for r in range(top, top + _TILE):
                for q in range(left, left + _TILE):
                    gx = np.float32(0.25) * (still[r, q + 1] - still[r, q - 1] + moved[r, q + 1] - moved[r, q - 1])
                    gy = np.float32(0.25) * (still[r + 1, q] - still[r - 1, q] + moved[r + 1, q] - moved[r - 1, q])
                    d = moved[r, q] - still[r, q]
                    xx, xy, yy, xd, yd, dd = xx + gx * gx, xy + gx * gy, yy + gy * gy, xd + gx * d, yd + gy * d, dd + d * d
                    energy += still[r, q] ** 2 + moved[r, q] ** 2
            w = weight[top + _TILE // 2, left + _TILE // 2] / (dd + 0.02 * energy + 1e-4)
            w *= max(1 - dd / (energy + 1e-6), 0.0) ** 2
            x, y = left + (_TILE - columns) / 2, top + (_TILE - rows) / 2
            terms[0, 0], terms[0, 2], terms[0, 3], terms[1, 1], terms[1, 2], terms[1, 3] = 1, x, -y, 1, y, x
            for j in range(4):
                a, b = w * terms[0, j], w * terms[1, j]
                system[j, 4] += a * xd + b * yd
                for k in range(4):
                    system[j, k] += (a * xx + b * xy) * terms[0, k] + (a * xy + b * yy) * terms[1, k]
    return system
