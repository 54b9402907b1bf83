"""Normals and albedo from shading."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.shading import Shading
from trilume.core.kernels import kernel
from trilume.core.progress import Progress, silent
from trilume.core.reconstruction.lighting import lamps_for_view
from trilume.core.reconstruction.normals.evidence import Evidence, evidence_of
from trilume.core.reconstruction.normals.lambertian import matte_solution
from trilume.core.reconstruction.normals.lamp_adjustment import adjusted_lamps
from trilume.core.reconstruction.normals.relaxation import Finish, Priors, assess, relax
from trilume.core.reconstruction.normals.specular import finish_of

# For full, half and all smaller sizes, where differences between neighbours are larger. Tuned on the rendered heads
# p001 to p005 and on half of the real faces.
_PRIORS = (
    Priors(smooth=256.0, crease=0.08, even=2000.0, mark=0.04, integrable=5000.0, jump=0.09, outlier=9.0),
    Priors(smooth=22.0, crease=0.11, even=500.0, mark=0.056, integrable=1250.0, jump=0.09, outlier=9.0),
    Priors(smooth=2.0, crease=0.16, even=125.0, mark=0.08, integrable=310.0, jump=0.09, outlier=9.0),
)
_SMALLEST_SIDE = 16
_BAND_PIXELS = 1_000_000
_BAND_MARGIN = 12


@dataclass(frozen=True, eq=False)
class Normals:
    """float32 maps, finite everywhere."""

    normals: Array
    """(rows, columns, 3) unit vectors: x right, y up, z towards the camera."""
    albedo: Array
    confidence: Array
    """0 where the normal is unknown, up to 1."""


class Effort(NamedTuple):
    """How much work `solve_normals` does."""

    sweeps: tuple[int, ...]
    """At full size, at half size and so on; the last serves for all smaller sizes."""
    gloss_samples: int
    gloss_rounds: int
    adjust_lamps: bool


QUICK = Effort((12, 30), 450, 2, False)
THOROUGH = Effort((30, 40), 1200, 2, True)


def plain_normals(shading: Shading, distance_mm: float | Array | None = None) -> Normals:
    """Woodham's least-squares solve, which takes every pixel as matte and lit by every lamp."""
    lamps, distance = lamps_for_view(shading.lights, shading.camera, shading.shape, distance_mm)
    return Normals(*matte_solution(shading.images, lamps, shading.camera, distance))


def solve_normals(
    shading: Shading,
    mask: Array | None = None,
    distance_mm: float | Array | None = None,
    effort: Effort = QUICK,
    progress: Progress = silent,
) -> Normals:
    """Normals inside `mask`, allowing for gloss, shadow, clipping and bounced light.

    `distance_mm`, a number or a map, matters with near lamps; by default it is the lamps' working distance.
    """
    mask = np.ones(shading.shape, bool) if mask is None else np.ascontiguousarray(mask, bool)
    evidence = evidence_of(shading, mask, distance_mm)
    finish = finish_of(evidence, effort.gloss_samples, effort.gloss_rounds)
    if effort.adjust_lamps:
        evidence = replace(evidence, lamps=adjusted_lamps(evidence, finish, shading.lights.strengths is not None))
    pyramid = [evidence]
    while min(pyramid[-1].mask.shape) >= 2 * _SMALLEST_SIDE:
        pyramid.append(pyramid[-1].halved())
    state = pyramid[-1].matte()
    while pyramid:
        evidence, level = pyramid.pop(), len(pyramid)
        state = _relaxed(state, evidence, finish, level, effort.sweeps[min(level, len(effort.sweeps) - 1)], progress)
    return Normals(cv2.merge(list(state[:3])), state[3].copy(), state[4].copy())


def _relaxed(start: Array, evidence: Evidence, finish: Finish, level: int, sweeps: int, progress: Progress) -> Array:
    """Normal, albedo and, at full size, confidence: (5, rows, columns). Large images go in bands, to bound memory."""
    priors, (rows, columns) = _PRIORS[min(level, len(_PRIORS) - 1)], evidence.mask.shape
    result, band = np.empty((5, rows, columns), np.float32), max(_BAND_PIXELS // columns, 4 * _BAND_MARGIN)
    for top in range(0, rows, band):
        first, last = max(top - _BAND_MARGIN, 0), min(top + band + _BAND_MARGIN, rows)
        grid = evidence.grid(slice(first, last))
        state = _resampled(start, 1.0 if start.shape[1:] == (rows, columns) else 0.5, first, last, columns)
        relax(state, grid, finish, priors, sweeps)
        target = result[:, top : top + band]
        kept = np.s_[..., top - first + 1 : top - first + 1 + target.shape[1], 1:-1]
        target[:4] = state.reshape(4, -1, grid.stride)[kept]
        if level == 0:
            for plane, values in zip(target[3:], assess(state, grid, finish, priors.outlier)[1:], strict=True):
                plane[:] = values.reshape(-1, grid.stride)[kept]
            progress(top + target.shape[1], rows)
    return result


@kernel
def _resampled(planes: Array, scale: float, first: int, last: int, columns: int) -> Array:
    """Normals and albedo from `planes`, which are `scale` times the size, as the state for a `Grid` of some rows."""
    height, width, stride = planes.shape[1], planes.shape[2], columns + 2
    at = np.clip((np.arange(-1, columns + 1) + 0.5) * scale - 0.5, 0, width - 1)
    left, onward = at.astype(np.uint32), (at % 1).astype(np.float32)
    state, line = np.empty((4, (last - first + 2) * stride), np.float32), np.zeros(width + 1, np.float32)
    for r in range(last - first + 2):
        y = min(max((first + r - 0.5) * scale - 0.5, 0), height - 1)
        for plane in range(4):
            upper, lower, out = (
                planes[plane, int(y)],
                planes[plane, min(int(y) + 1, height - 1)],
                state[plane, r * stride :],
            )
            for q in range(width):
                line[q] = upper[q] + np.float32(y % 1) * (lower[q] - upper[q])
            for q in range(stride):
                out[q] = line[left[q]] + onward[q] * (line[left[q] + np.uint32(1)] - line[left[q]])
    nx, ny, nz, albedo = state[0], state[1], state[2], state[3]
    for i in range(len(albedo)):
        z = max(nz[i], np.float32(1e-3))
        shrink = np.float32(1) / np.sqrt(nx[i] * nx[i] + ny[i] * ny[i] + z * z)
        nx[i], ny[i], nz[i], albedo[i] = nx[i] * shrink, ny[i] * shrink, z * shrink, max(albedo[i], np.float32(1e-4))
    return state
