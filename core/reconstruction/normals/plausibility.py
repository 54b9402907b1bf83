"""Confidence that a pixel's fit cannot give: whether the normals around it belong to any surface."""

from dataclasses import dataclass

import cv2
import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.filters import blurred, resized
from trilume.core.reconstruction.integrability import curl


@dataclass(frozen=True)
class _Parameters:
    """Tuned on rendered heads and DiLiGenT's cat, with their lights in the right order and in wrong ones."""

    pixels: int = 16_000
    """The subject is judged at about this size, so that the rest does not depend on the camera."""
    smoothing_px: float = 1.0
    reach_px: float = 7.0
    harmless: float = 0.002
    """Radians per pixel. It keeps the noise of a plane from counting against it."""
    swirl: float = 0.65
    """Curl over divergence at which confidence is halved. Surfaces give under 0.4, and noise or wrong lights 1."""


PARAMETERS = _Parameters()


def judging_scale(mask: Array) -> float:
    """What to shrink the frames by for `plausibility`."""
    return min((PARAMETERS.pixels / max(int(np.count_nonzero(mask)), 1)) ** 0.5, 1)


def plausibility(normals: Array, weights: Array, shape: tuple[int, ...]) -> Array:
    """A map of `shape`, from 1 to 0 where the normals (rows, columns, 3) swirl as much as they spread.

    They must come from the frames alone, with no prior that takes curl out; `weights` says where they count.
    """
    p = PARAMETERS
    if min(weights.shape) < 2 * p.reach_px:
        return np.ones(shape, np.float32)
    normals = unit(blurred(normals * weights[..., None], p.smoothing_px))
    weights = cv2.erode(weights, np.ones((3, 3), np.uint8))[:-1, :-1] ** 2
    turned = normals[..., [1, 0, 2]] * np.array([1, -1, 1], np.float32)
    swirl, spread = (blurred(np.abs(curl(field)) * weights, p.reach_px) for field in (normals, turned))
    ratio = swirl / (spread + p.harmless * (blurred(weights, p.reach_px) + 0.05))
    return resized(1 / (1 + np.minimum(ratio / p.swirl, 10) ** 6), (shape[1], shape[0]))
