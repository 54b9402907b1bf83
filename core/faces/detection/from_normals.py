"""Find faces in a capture by their relief, which no picture of a face has."""

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from trilume.core.arrays import Array, Box, quantile, unit
from trilume.core.captures.shading import Shading
from trilume.core.faces.alignment.gauss_newton import Model, fitted, model_of, surroundings
from trilume.core.faces.alignment.pose import Pose, lens_of
from trilume.core.faces.detection.sliding_window import scan, scan_scale, template_of, turned_head
from trilume.core.faces.model.grid import STEP_MM, mean_face, normals_of, points_of
from trilume.core.faces.model.mean_head import mean_head
from trilume.core.filters import blurred, resized
from trilume.core.kernels import kernel
from trilume.core.reconstruction.normals.solver import Normals, plain_normals

_STRIDE = 3
_PIXELS_PER_MM = 1 / (0.8 * _STRIDE * STEP_MM)
_ALBEDO_WEIGHT = 0.25
_BLACK = 0.25


@dataclass(frozen=True)
class Relief:
    """How the surface at a pose compares with the mean face, at the scale of nose, eyes and lips."""

    pose: Pose
    likeness: float
    """The correlation of the two, up to 1."""
    strength: float
    """How much of the mean face's relief is there, across or down, whichever is less: near 1 for a face."""
    height: float
    """The same for relief of any shape: near 0 for a print, but not for a face under lamps that are mixed up."""


def reliefs_in(shading: Shading) -> list[Relief]:
    """The places most like a face, best first, each with a rough pose."""
    rows, columns = shading.shape
    whole, camera = Box(0, 0, columns, rows), lens_of(shading.camera, shading.shape)
    small = shading.view(whole, scan_scale(shading.shape))
    image = relief_image(plain_normals(small))
    spots = scan(cv2.transform(image, np.eye(2, 3)), _features, _templates(), 5, scan_scale(shading.shape))
    reliefs = []
    for spot in spots:
        if spot.score > 0.7 * spots[0].score:
            start = spot.pose(camera.view(whole, small.shape[::-1]))
            around, pose = surroundings(image, start, _PIXELS_PER_MM)
            pose = fitted(blurred(around, 0.6), relief_model(), pose, steps=10, trust=trust_in(around, pose))
            reliefs.append(replace(_relief_at(around, pose), pose=replace(pose, camera=camera)))
    return sorted(reliefs, key=lambda relief: -relief.likeness)


def relief_around(shading: Shading, pose: Pose) -> Relief:
    """The relief at a pose that was found in some other way."""
    return _relief_at(*surroundings(relief_image(plain_normals(shading)), pose, _PIXELS_PER_MM))


def _relief_at(image: Array, pose: Pose) -> Relief:
    """Compare a `relief_image` with the mean face."""
    points, normals, region = _sparse_mean()
    pixels = pose.project(points)
    seen = cv2.remap(image, pixels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[..., :2]
    expected = cv2.transform(normals, pose.rotation[:2])
    weight = region * np.clip(2.5 * (cv2.transform(normals, unit(pose.lens_mm)[None]) - 0.25), 0, 1)
    inside = ((pixels >= 0) & (pixels <= np.array(image.shape[1::-1]) - 1)).all(-1)
    seen, expected = ((slopes - blurred(slopes, 2)) * (weight * inside)[..., None] for slopes in (seen, expected))
    seen, expected = seen.reshape(-1, 2), expected.reshape(-1, 2)
    shared, own, model = seen.T @ expected, np.vdot(seen, seen) + 1e-6, (expected * expected).sum(0) + 1e-6
    coverage = (weight * inside).sum() / (weight.sum() + 1e-6)
    likeness = shared.trace() / np.sqrt(own * model.sum()) * min(coverage / 0.6, 1)
    gains = shared / model
    return Relief(pose, float(likeness), float(gains.diagonal().min()), float(np.linalg.norm(gains, axis=0).min()))


@cache
def _sparse_mean() -> tuple[Array, ...]:
    mean = mean_face()
    maps = points_of(mean.height_mm), blurred(mean.normals, _STRIDE / 2), mean.region
    return tuple(dense[1::_STRIDE, 1::_STRIDE].copy() for dense in maps)


def relief_image(normals: Normals) -> Array:
    """What poses are fitted to: the normals' x and y, faded where too dark to tell, and the log of the albedo."""
    floor = 0.1 * cv2.mean(normals.albedo)[0] + 1e-6
    return _relief_channels(normals.normals, normals.albedo, cv2.log(normals.albedo + np.float32(2 * floor)), floor)


@kernel
def _relief_channels(normals: Array, albedo: Array, log_albedo: Array, floor: float) -> Array:
    image = np.empty_like(normals)
    for r in range(len(albedo)):
        for c in range(albedo.shape[1]):
            fade = albedo[r, c] / (albedo[r, c] + np.float32(floor))
            image[r, c, 0], image[r, c, 1] = fade * normals[r, c, 0], fade * normals[r, c, 1]
            image[r, c, 2] = np.float32(_ALBEDO_WEIGHT) * log_albedo[r, c]
    return image


def trust_in(image: Array, pose: Pose) -> Array:
    """0 in and beside the black areas of a `relief_image`, such as a scarf or a fringe, whose edges pull a fit."""
    log_albedo = cv2.extractChannel(image, 2)
    lit = log_albedo > quantile(log_albedo[::4, ::4], 0.8) + _ALBEDO_WEIGHT * np.log(_BLACK)
    small, large = (np.ones((2 * round(mm * pose.pixels_per_mm) + 1,) * 2, np.uint8) for mm in (3, 6))
    # The pupils are black too, but small, and wanted.
    return cv2.erode(cv2.dilate(lit.view(np.uint8), small), large).astype(np.float32)


@cache
def relief_model() -> Model:
    """What a `relief_image` is fitted to."""
    mean = mean_face()
    return model_of(mean.height_mm, mean.normals, np.dstack([mean.normals, np.log(mean.albedo)]), mean.region, _STRIDE)


def _features(image: Array, size: tuple[int, int]) -> Array:
    slopes = resized(image, size)
    # Soft clipping keeps an outline against the room from outweighing the face.
    return np.tanh(5 * (slopes - blurred(slopes, 1.6)))


@cache
def _templates() -> dict[int, Array]:
    normals = np.nan_to_num(normals_of(mean_head().height_mm, 1))
    templates = {}
    for yaw in (-25, 0, 25):
        turn = cv2.Rodrigues(np.radians([0.0, yaw, 0.0]))[0].astype(np.float32)
        templates[yaw] = template_of(turned_head(normals @ turn[:2].T, yaw), _features)
    return templates
