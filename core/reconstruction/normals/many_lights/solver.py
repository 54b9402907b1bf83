"""Normals under many lights: the fit of single pixels and the network's answer, each weighted by how sure it is.

The fit is the more exact wherever its model holds. The network is the better in hollows, on metal and at outlines.
"""

from dataclasses import dataclass, replace

import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.captures.camera import ray_slopes
from trilume.core.captures.shading import Shading
from trilume.core.progress import Progress
from trilume.core.reconstruction.lighting import lamps_for_view
from trilume.core.reconstruction.normals.lambertian import Normals
from trilume.core.reconstruction.normals.many_lights.pixel_fit import Pixels, fit_pixels
from trilume.core.reconstruction.normals.many_lights.strengths import strengths_of
from trilume.core.reconstruction.normals.sampling import with_fewer_lights
from trilume.core.reconstruction.normals.solver import PARAMETERS as NETWORK
from trilume.core.reconstruction.normals.solver import solve_normals

MANY_LIGHTS = 9
"""From this many on, each pixel is fitted alone. With fewer, it adds nothing to the network's answer."""
_NETWORK_LIGHTS = 12
_VALUES_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class _Parameters:
    """Tuned on DiLiGenT's ball and cat, and on RealRTI."""

    samples: int = 1000
    """The pixels that the strengths are estimated from."""
    half_sure_misfit: float = 0.14
    half_sure_error: float = 0.055
    """The share of the albedo, and the radians of standard error, at which confidence is halved."""


PARAMETERS = _Parameters()


def many_light_normals(
    shading: Shading, mask: Array, distance_mm: float | Array | None, curved: float, progress: Progress
) -> Normals:
    """Normals inside `mask`. `curved` is the subject's `curvedness`."""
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
        lamps[:, 4] *= (gains := strengths_of(pixels(np.s_[:: len(rows) // p.samples + 1]), lamps, curved))
        shading = replace(shading, lights=replace(shading.lights, strengths=gains.astype(float)))
    solved = solve_normals(with_fewer_lights(shading, _NETWORK_LIGHTS), mask, distance_mm)
    step = _VALUES_AT_ONCE // len(lamps)
    for first in range(0, len(rows), step):
        chosen = np.s_[first : first + step]
        fitted, at = fit_pixels(pixels(chosen), lamps), (rows[chosen], columns[chosen])
        error = np.hypot(fitted.misfit, 0.01) * fitted.amplification
        # Each is an error squared, in the unit at which confidence is one half.
        own = (fitted.misfit / p.half_sure_misfit) ** 2 + (error / p.half_sure_error) ** 2
        other = 1 / np.maximum(solved.confidence[at], 1e-6) - 1
        share, albedo = other / (own + other), np.linalg.norm(fitted.scaled, axis=0)
        gap = fitted.scaled / albedo - solved.normals[at].T
        apart = np.square(gap).sum(0) / np.radians(NETWORK.half_sure_deg) ** 2
        solved.normals[at] = unit(solved.normals[at] + (share * gap).T)
        solved.albedo[at] += share * (albedo - solved.albedo[at])
        solved.confidence[at] = 1 / (1 + share * (own + (1 - share) * apart))
        progress(min(first + step, len(rows)), len(rows))
    return solved
