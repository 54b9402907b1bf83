"""From a capture to a surface, for any object."""

from dataclasses import dataclass

import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.camera import Camera
from trilume.core.captures.capture import Capture
from trilume.core.captures.shading import shading_of
from trilume.core.progress import Progress, silent
from trilume.core.reconstruction.integration import integrate
from trilume.core.reconstruction.normals import solve_normals


@dataclass(frozen=True, eq=False)
class Surface:
    """float32 maps over the undistorted frame. Normals and depth are NaN where there is no surface, the rest 0."""

    normals: Array
    albedo: Array | None
    """None for a surface made from a normal map."""
    depth: Array
    """Distance from the camera: up to a scale with a camera, else in pixels up to an offset."""
    confidence: Array
    camera: Camera | None


def reconstruct(capture: Capture, mask: Array | None = None, progress: Progress = silent) -> Surface:
    """The surface inside `mask`, or else of whatever answers the lamps."""
    shading = shading_of(capture)
    if mask is None:
        brightest = shading.images.max(0)
        mask = brightest > 0.05 * np.percentile(brightest, 99)
    solved = solve_normals(shading, mask)
    progress(1, 2)
    depth = integrate(solved.normals, mask, shading.camera, solved.confidence)
    progress(2, 2)
    normals = np.where(mask[..., None], solved.normals, np.float32("nan"))
    return Surface(normals, solved.albedo * mask, depth, solved.confidence, shading.camera)
