"""Depth from normals."""

import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.camera import Camera
from trilume.core.reconstruction.poisson import height_on_grid


def integrate(normals: Array, mask: Array, camera: Camera | None = None, confidence: Array | None = None) -> Array:
    """Distance from the camera, NaN outside `mask`: up to a scale with a camera, else in pixels up to an offset."""
    weights = mask * (1.0 if confidence is None else confidence)
    normals = np.where(mask[..., None], normals, 0)
    if camera is not None:
        rays = camera.rays(np.arange(mask.shape[1]), np.arange(mask.shape[0])[:, None])
        normals = np.dstack([normals[..., :2], -(normals * rays).sum(-1)])
    height = height_on_grid(normals, weights)
    depth = height.max() - height if camera is None else camera.focal_px * np.exp(-height / camera.focal_px)
    return np.where(mask, depth, np.nan).astype(np.float32)
