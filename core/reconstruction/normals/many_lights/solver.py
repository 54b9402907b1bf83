"""A whole capture through the fit of single pixels."""

from dataclasses import dataclass

import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.camera import ray_slopes
from trilume.core.captures.shading import Shading
from trilume.core.progress import Progress
from trilume.core.reconstruction.lighting import lamps_for_view
from trilume.core.reconstruction.normals.lambertian import Normals
from trilume.core.reconstruction.normals.many_lights.pixel_fit import Pixels, fit_pixels
from trilume.core.reconstruction.normals.many_lights.strengths import strengths_of

MANY_LIGHTS = 9
"""From this many on, each pixel is fitted alone. With fewer, priors on the surface do better on DiLiGenT's cat."""
_VALUES_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class _Parameters:
    """Tuned on DiLiGenT's ball and cat, and on RealRTI."""

    samples: int = 1000
    """The pixels that the strengths are estimated from."""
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
