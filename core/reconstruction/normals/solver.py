"""Normals and albedo from shading."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.shading import Shading
from trilume.core.progress import Progress, silent
from trilume.core.reconstruction.normals.evidence import Evidence, evidence_of
from trilume.core.reconstruction.normals.flatness import curvedness
from trilume.core.reconstruction.normals.lambertian import Normals as Normals
from trilume.core.reconstruction.normals.lambertian import plain_normals as plain_normals
from trilume.core.reconstruction.normals.many_lights.solver import MANY_LIGHTS, per_pixel_normals
from trilume.core.reconstruction.normals.relaxation import Priors, Reflectance, relax
from trilume.core.reconstruction.normals.self_calibration.fit import self_calibrated
from trilume.core.reconstruction.normals.specular import reflectance_of


@dataclass(frozen=True)
class _Parameters:
    """Tuned on rendered heads p001 to p005 and on half of the Yale faces."""

    priors: tuple[Priors, ...] = (
        Priors(smooth=256.0, crease=0.08, even=2000.0, mark=0.04, integrable=5000.0, jump=0.09, outlier=9.0),
        Priors(smooth=22.0, crease=0.11, even=500.0, mark=0.056, integrable=1250.0, jump=0.09, outlier=9.0),
        Priors(smooth=2.0, crease=0.16, even=125.0, mark=0.08, integrable=310.0, jump=0.09, outlier=9.0),
    )
    """For full, half and all smaller sizes, where differences between neighbours are larger."""
    on_a_plane: float = 0.02
    """The factor on the priors for a flat subject: its relief and its paint are what is sought. Tuned on RealRTI."""
    smallest_side: int = 16
    ample_pixels: int = 400_000
    fewest_sweeps: int = 5
    """Beyond `ample_pixels` the smaller sizes have settled the shape, and the sweeps dwindle to these."""


PARAMETERS = _Parameters()
_BAND_PIXELS = 300_000
_BAND_MARGIN = 12


class Effort(NamedTuple):
    """How much work `solve_normals` does."""

    sweeps: tuple[int, ...]
    """At full size, at half size and so on; the last serves for all smaller sizes."""
    thorough: bool
    """Whether the lamps are corrected, gloss may vary by region, and many lights are fitted pixel by pixel."""


QUICK = Effort((3, 16, 36), False)
THOROUGH = Effort((30, 40), True)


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
    curved = curvedness(shading, mask) if effort.thorough else 1.0
    if len(shading.lights) >= MANY_LIGHTS and effort.thorough:
        return per_pixel_normals(shading, mask, distance_mm, curved, progress)
    evidence = evidence_of(shading, mask, distance_mm)
    if effort.thorough:
        evidence, reflectance, _ = self_calibrated(evidence, shading.lights.strengths is not None, curved)
    else:
        reflectance = reflectance_of(evidence)
    pyramid = [evidence]
    while min(pyramid[-1].mask.shape) >= 2 * PARAMETERS.smallest_side:
        pyramid.append(pyramid[-1].halved())
    state = pyramid[-1].lambertian()
    while pyramid:
        evidence, level = pyramid.pop(), len(pyramid)
        priors, weak = PARAMETERS.priors[min(level, len(PARAMETERS.priors) - 1)], PARAMETERS.on_a_plane ** (1 - curved)
        priors = priors._replace(
            smooth=weak * priors.smooth, even=weak * priors.even, integrable=weak * priors.integrable
        )
        sweeps = effort.sweeps[min(level, len(effort.sweeps) - 1)]
        state = _relaxed(state, evidence, reflectance, priors, level, sweeps, progress)
    return Normals(cv2.merge(list(state[:3])), state[3].copy(), state[4].copy())


def _relaxed(
    start: Array,
    evidence: Evidence,
    reflectance: Reflectance,
    priors: Priors,
    level: int,
    sweeps: int,
    progress: Progress,
) -> Array:
    """Normal, albedo and, at full size, confidence: (5, rows, columns). Large images go in bands, to bound memory."""
    p, (rows, columns) = PARAMETERS, evidence.mask.shape
    sweeps = min(sweeps, max(sweeps * p.ample_pixels // evidence.mask.size, p.fewest_sweeps))
    margin = min(sweeps, _BAND_MARGIN)
    result, band = np.empty((5, rows, columns), np.float32), max(_BAND_PIXELS // columns, 4 * _BAND_MARGIN)
    for top in range(0, rows, band):
        first, last = max(top - margin, 0), min(top + band + margin, rows)
        grid = evidence.grid(slice(first, last))
        state = _state_from(start, start.shape[1:] != (rows, columns), first, last, columns)
        assessed = relax(state, grid, reflectance, priors, sweeps, assess=level == 0)[1]
        target = result[:, top : top + band]
        kept = np.s_[..., top - first + 1 : top - first + 1 + target.shape[1], 1:-1]
        target[:4] = state.reshape(4, -1, grid.stride)[kept]
        if level == 0:
            target[3:] = assessed.reshape(2, -1, grid.stride)[kept]
            progress(top + target.shape[1], rows)
    return result


def _state_from(planes: Array, halved: bool, first: int, last: int, columns: int) -> Array:
    """Normals and albedo from `planes`, which may be of half the size, as the state for a `Grid` of some rows."""
    state, top = np.empty((4, last - first + 2, columns + 2), np.float32), max(first // 2 - 1, 0)
    for plane, out in zip(planes, state, strict=False):
        part = cv2.resize(plane[top : last // 2 + 2], None, fx=2, fy=2)[first - 2 * top :] if halved else plane[first:]
        cv2.copyMakeBorder(part[: last - first, :columns], 1, 1, 1, 1, cv2.BORDER_REPLICATE, out)
    x, y, z, albedo = flat = state.reshape(4, -1)
    np.maximum(z, 1e-3, out=z)
    np.maximum(albedo, 1e-4, out=albedo)
    flat[:3] /= np.sqrt(x * x + y * y + z * z)
    return flat
