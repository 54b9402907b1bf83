"""A whole capture through the fit for many lights, after estimating the lamps' strengths where none are given."""

from dataclasses import dataclass

import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.captures.camera import ray_slopes
from trilume.core.captures.shading import Shading
from trilume.core.progress import Progress
from trilume.core.reconstruction.lighting import lamps_for_view
from trilume.core.reconstruction.normals.flatness import curvedness_of
from trilume.core.reconstruction.normals.lambertian import Normals
from trilume.core.reconstruction.normals.many_lights import Pixels, fit_pixels

MANY_LIGHTS = 6
"""From this many on, the frames of one pixel say enough by themselves."""
_VALUES_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class _Parameters:
    """Tuned on the same data as `many_lights`, with the strengths withheld, and on RealRTI's paintings."""

    samples: int = 1000
    plain_rounds: int = 6
    rounds: int = 4
    worth: float = 30.0
    """Misfits of the model are alike all over a surface, so all its pixels count as this many independent ones."""
    misfit: float = 0.05
    """Of a value, as a share of the albedo."""
    first_spread: float = 0.5
    least_spread: float = 0.01
    """Of the logarithms of the strengths. Between the two it is estimated with them."""
    half_sure_misfit: float = 0.25
    half_sure_error: float = 0.1
    """The share of the albedo, and the radians of standard error, at which confidence is halved."""


PARAMETERS = _Parameters()


def per_pixel_normals(
    shading: Shading, mask: Array, distance_mm: float | Array | None, curved: float, progress: Progress
) -> Normals:
    """Normals inside `mask`, each from its own pixel's values. `curved` is the subject's `curvedness`."""
    p, (rows, columns) = PARAMETERS, np.nonzero(mask)
    lamps, distance = lamps_for_view(shading.lights, shading.camera, shading.shape, distance_mm)
    ray_x, ray_y = ray_slopes(shading.camera, shading.shape)
    images, clipped = (stack.reshape(len(stack), -1) for stack in (shading.images, shading.clipped))

    def pixels(chosen: slice) -> Pixels:
        down, across = rows[chosen], columns[chosen]
        values = images.take(places := down * shading.shape[1] + across, 1)
        values[clipped.take(places, 1)] = np.inf
        return Pixels(values, ray_x[across], ray_y[down], distance[down, across])

    if shading.lights.strengths is None and len(rows):
        lamps[:, 4] *= strengths_of(pixels(np.s_[:: len(rows) // p.samples + 1]), lamps, curved)
    normals, (albedo, confidence) = np.zeros((*mask.shape, 3), np.float32), np.zeros((2, *mask.shape), np.float32)
    normals[..., 2], step = 1, _VALUES_AT_ONCE // len(lamps)
    for first in range(0, len(rows), step):
        chosen = np.s_[first : first + step]
        fitted, at = fit_pixels(pixels(chosen), lamps), (rows[chosen], columns[chosen])
        albedo[at] = np.linalg.norm(fitted.scaled, axis=0)
        normals[at] = fitted.scaled.T / albedo[at][:, None]
        error = np.hypot(fitted.misfit, 0.01) * fitted.amplification
        confidence[at] = 1 / (1 + (fitted.misfit / p.half_sure_misfit) ** 2 + (error / p.half_sure_error) ** 2)
        progress(min(first + step, len(rows)), len(rows))
    return Normals(normals, albedo, confidence)


def strengths_of(pixels: Pixels, lamps: Array, curved: float) -> Array:
    """Each lamp's factor, with mean 1: semi-calibrated photometric stereo (Cho et al. 2016), by variable projection.

    On a flat subject, strengths that vary smoothly with direction cannot be told from a tilt or from its reflectance.
    There only each lamp's departure from that trend is taken out.
    """
    p = PARAMETERS
    points = pixels.distance * np.stack([pixels.ray_x, pixels.ray_y, -np.ones_like(pixels.ray_x)])
    towards = lamps[:, :3] - lamps[:, 3:4] * points.T[:, None]
    brightness, towards = lamps[:, 4] / np.einsum("pli,pli->pl", towards, towards), unit(towards)
    known = np.isfinite(pixels.values.T)
    values = np.where(known, pixels.values.T, 0) / brightness
    levels, spread, weights = np.zeros(len(lamps)), p.first_spread, known * np.float32(1)
    # Least squares exaggerates the relief of metal.
    curved = min(curved, curvedness_of(unit(fit_pixels(pixels, lamps).scaled.T)))
    x, y, z = towards.mean(0).T
    trends = np.stack([np.ones_like(z), x, y, z, z * z], -1)
    for turn in range(p.plain_rounds + p.rounds):
        gains = np.exp(levels).astype(np.float32)
        seen = values / gains
        if turn < p.plain_rounds:
            # Until the strengths are roughly right, a weak lamp would be taken for a shadow.
            _, albedo, misses = _lambertian(seen, towards, weights)
            loose = max(0.5 ** (turn + 1), p.misfit) * albedo
            weights = known * np.clip((seen - misses) / (0.3 * albedo), 0.01, 1) / (1 + (misses / loose) ** 2)
            _, albedo, misses = _lambertian(seen, towards, weights)
        else:
            fitted = fit_pixels(pixels, np.hstack([lamps[:, :4], lamps[:, 4:] * gains[:, None]]))
            misses, albedo = fitted.misses.T, np.linalg.norm(fitted.scaled, axis=0)[:, None] + 1e-9
            # The gain of a lamp is read from matte light, which the model has right, and not from highlights.
            weights = (
                fitted.weights.T
                / (1 + (misses / (2 * p.misfit * albedo)) ** 2)
                / (1 + np.minimum(seen / (1.5 * albedo), 10) ** 8)
            )
        slopes = weights * (seen - misses) / albedo
        shared = np.linalg.inv(np.linalg.cholesky(_gram(towards, weights))) @ (slopes[..., None] * towards).mT
        shared = shared.reshape(-1, len(lamps))
        worth = p.worth / len(values) / p.misfit**2
        stiffness = worth * (np.diag((slopes * (seen - misses) / albedo).sum(0)) - shared.T @ shared)
        pull = worth * (slopes * misses / albedo).sum(0) - levels / spread**2
        levels += np.linalg.solve(stiffness + np.eye(len(lamps)) / spread**2, pull).clip(-0.7, 0.7)
        levels -= levels.mean()
        spread = max(float(levels.std()), p.least_spread) if turn >= 2 else spread
        if not curved and turn == p.plain_rounds - 1:
            break
    levels -= (1 - curved) * trends @ np.linalg.lstsq(trends, levels)[0]
    return (np.exp(levels) / np.exp(levels).mean()).astype(np.float32)


def _lambertian(values: Array, towards: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Weighted least squares for (pixels, lights): albedo times normal, albedo and the misses."""
    scaled = np.linalg.solve(_gram(towards, weights), towards.mT @ (weights * values)[..., None])
    return scaled[..., 0], np.linalg.norm(scaled, axis=1) + 1e-9, values - (towards @ scaled)[..., 0]


def _gram(towards: Array, weights: Array) -> Array:
    return (towards * weights[..., None]).mT @ towards + np.float32(1e-3) * np.eye(3, dtype=np.float32)
