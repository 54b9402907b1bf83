"""Depth for large images: the broad shape and the jumps come from half the size, and only the detail is added."""

from typing import NamedTuple

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.kernels import inner, loops
from trilume.core.reconstruction.pyramid import halved

_SWEEPS = 6
_QUARTER, _ONE, _TINY = np.array([0.25, 1, 1e-12], np.float32)
# Jacobi's method damps the finest ripple best at 4/5 of its step. A pair lets go at a misfit of about half a pixel.
_DAMPING, _SOFTNESS = np.array([0.8, 4], np.float32)


class Leans(NamedTuple):
    """Normals as the integrator takes them: float32 maps, 0 off the surface. Depth rises by lean over facing."""

    right: Array
    down: Array
    facing: Array
    """The normal's component along its ray."""
    confidence: Array

    def halved(self) -> "Leans":
        """At half the size; a pixel is on the surface if any part of it is."""
        cover = np.maximum(halved((self.facing > 0).astype(np.float32)), _TINY)
        return Leans(*(halved(plane) / cover for plane in self))


def refined(coarse: Array, leans: Leans) -> Array:
    """Depths in pixels (rows, columns), from those in the pixels of `leans.halved()`."""
    rows, columns = leans.facing.shape
    levels = cv2.resize(2 * coarse, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)[:rows, :columns].copy()
    _spread(levels, leans.right, leans.down, leans.facing)
    spare = np.empty_like(levels)
    for _ in range(_SWEEPS):
        _sweep(levels, leans.right, leans.down, leans.facing, spare)
        levels, spare = spare, levels
    return levels


@loops
def _spread(levels: Array, right: Array, down: Array, facing: Array) -> None:
    """Along each pixel's own slope from the middle of its block, which unlike interpolation keeps a jump sharp."""
    for r in range(levels.shape[0]):
        for q in range(levels.shape[1]):
            lean = right[r, q] * np.float32((q & 1) - 0.5) + down[r, q] * np.float32((r & 1) - 0.5)
            levels[r, q] += lean / max(facing[r, q], _QUARTER)


@inner
def _pull(gap: float, lean: float, own: float, other: float) -> tuple[float, float]:
    """A neighbour's weighted misfit, and its weight."""
    misfit = gap - lean / (own + other + _TINY)
    weight = own * other / (_ONE + _SOFTNESS * misfit * misfit * own * other)
    return weight * misfit, weight


@loops
def _sweep(levels: Array, right: Array, down: Array, facing: Array, out: Array) -> None:
    rows, columns = levels.shape
    for r in range(rows):
        above, below = max(r - 1, 0), min(r + 1, rows - 1)
        has_above, has_below = np.float32(r > 0), np.float32(r < rows - 1)
        z, z_above, z_below, x, result = levels[r], levels[above], levels[below], right[r], out[r]
        y, y_above, y_below, f, f_above, f_below = (
            down[r],
            down[above],
            down[below],
            facing[r],
            facing[above],
            facing[below],
        )
        for k in range(columns - 2):
            q = k + 1
            a, wa = _pull(z[k] - z[q], -x[k] - x[q], f[q], f[k])
            b, wb = _pull(z[k + 2] - z[q], x[k + 2] + x[q], f[q], f[k + 2])
            c, wc = _pull(z_above[q] - z[q], -y_above[q] - y[q], f[q], has_above * f_above[q])
            d, wd = _pull(z_below[q] - z[q], y_below[q] + y[q], f[q], has_below * f_below[q])
            result[q] = z[q] + _DAMPING * (a + b + c + d) / (wa + wb + wc + wd + _TINY)
        result[0], result[columns - 1] = z[0], z[columns - 1]
