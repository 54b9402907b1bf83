"""The strengths of many lamps, from the frames themselves."""

from dataclasses import dataclass

import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.reconstruction.normals.flatness import curvedness_of
from trilume.core.reconstruction.normals.many_lights.pixel_fit import Pixels, fit_pixels


@dataclass(frozen=True)
class _Parameters:
    """Tuned on the same data as `pixel_fit`, with the strengths withheld, and on RealRTI's paintings."""

    plain_rounds: int = 6
    rounds: int = 4
    worth: float = 30.0
    """Misfits of the model are alike all over a surface, so all its pixels count as this many independent ones."""
    misfit: float = 0.05
    """Of a value, as a share of the albedo."""
    first_spread: float = 0.5
    least_spread: float = 0.01
    """Of the logarithms of the strengths. Between the two it is estimated with them."""


PARAMETERS = _Parameters()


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
            # Least squares exaggerates the relief of metal.
            if not (curved := min(curved, curvedness_of(unit(fitted.scaled.T)))):
                break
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
