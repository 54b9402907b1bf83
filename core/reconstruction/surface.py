"""From a capture or a normal map to a surface, for any object."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from trilume.core.arrays import Array, Box
from trilume.core.captures.camera import Camera
from trilume.core.captures.capture import Capture
from trilume.core.captures.shading import shading_of, undistorted
from trilume.core.errors import InputError
from trilume.core.progress import Progress, silent
from trilume.core.reconstruction.depth.integration import integrate
from trilume.core.reconstruction.normals.distance import distance_map
from trilume.core.reconstruction.normals.solver import THOROUGH, Normals, solve_normals
from trilume.core.reconstruction.normals.stripes import destriped
from trilume.core.reconstruction.registration import registered
from trilume.core.reconstruction.silhouette import silhouette

_MARGIN = 4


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
    """The surface inside `mask`, which lies over the frames as recorded, or else of whatever answers the lamps."""
    progress(0, 100)
    box, inside, camera, solved = _solved(capture, mask, _stage(progress, 5, 50))
    depth = integrate(solved.normals, inside, camera, solved.confidence, _stage(progress, 50, 100))

    def framed(part: Array, outside: float) -> Array:
        whole = np.full(capture.shape + part.shape[2:], outside, np.float32)
        np.copyto(whole[box.slices], part, where=inside[..., None] if part.ndim == 3 else inside)
        return whole

    return Surface(
        framed(solved.normals, np.nan),
        framed(solved.albedo, 0),
        framed(depth, np.nan),
        framed(solved.confidence, 0),
        capture.camera and replace(capture.camera, distortion=np.zeros(5)),
    )


def surface_of_normals(
    normals: Array, mask: Array | None = None, camera: Camera | None = None, progress: Progress = silent
) -> Surface:
    """The surface of a normal map that is free of lens distortion: inside `mask`, or wherever it is not NaN."""
    known = np.isfinite(normals.sum(-1))
    mask = known if mask is None else _checked(mask, known.shape)
    if not (known & mask).any():
        raise InputError("there are no normals inside the mask")
    depth = integrate(normals, mask, camera, progress=progress)
    normals = np.where(mask[..., None], normals, np.nan).astype(np.float32, copy=False)
    return Surface(normals, None, depth, (known & mask).astype(np.float32), camera)


def _solved(capture: Capture, mask: Array | None, progress: Progress) -> tuple[Box, Array, Camera | None, Normals]:
    """The box around the subject, and within it the mask, the camera and the normals."""
    shading = destriped(shading_of(capture))
    if mask is None:
        mask = silhouette(shading)
    else:
        mask = undistorted(_checked(mask, capture.shape)[None].astype(np.uint8), capture.camera)[0] > 0
    if not (mask & (shading.images.max(0) > 0)).any():
        raise InputError("nothing in view answers the lamps")
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    box = Box(left - _MARGIN, top - _MARGIN, width + 2 * _MARGIN, height + 2 * _MARGIN).within(mask.shape)
    mask = mask[box.slices]
    shading = shading.view(box)
    shading = registered(shading, mask)[0]
    distance_mm = distance_map(shading, mask)
    return box, mask, shading.camera, solve_normals(shading, mask, distance_mm, THOROUGH, progress)


def _checked(mask: Array, shape: tuple[int, ...]) -> Array:
    if mask.shape != shape:
        raise InputError(f"the mask has the shape {mask.shape}, but the images {shape}")
    return mask.astype(bool, copy=False)


def _stage(progress: Progress, start: int, end: int) -> Progress:
    return lambda done, total: progress(start + (end - start) * done // total, 100)
