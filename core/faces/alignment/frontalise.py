"""Turn a measured surface to the frontal grid, using its own depth."""

import math
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.model.grid import COLUMNS, ROWS, STEP_MM, X_MM, Y_MM, mean_face, points_of
from trilume.core.filters import resized
from trilume.core.reconstruction.depth.poisson import height_on_grid
from trilume.core.reconstruction.normals.solver import Normals

_HALF = COLUMNS // 2, ROWS // 2
_STEEPEST_NZ = 0.3
# How far the view advances for each step across the face, where it is of no use and where it is of full use.
_EDGE_ON, _SQUARE_ON = 0.25, 0.7


@dataclass(frozen=True, eq=False)
class Face:
    """float32 maps on the frontal grid."""

    pose: Pose
    normals: Array
    """In the face's own axes."""
    albedo: Array
    depth_mm: Array
    """Behind the point between the eyes; the nose is negative."""
    confidence: Array
    """0 where hidden, outside the frame or badly lit, up to 1."""
    measured: bool = True
    """False for a photo, whose shape is only the mean face's."""


def frontalise(surface: Normals, pose: Pose) -> Face:
    """Read the maps off through the mean face, and again through the shape that they give."""
    maps, mean = cv2.merge([surface.normals, surface.confidence]), mean_face().height_mm
    relief = _relief_mm(*_seen(maps, pose, mean))
    # A face is nearly symmetric and the errors of a turned view are not.
    height = mean + (relief + relief[:, ::-1]) / 2
    normals, confidence = _seen(maps, pose, height)
    return Face(pose, normals, on_grid(surface.albedo, pose, height), -(mean + relief), confidence)


def pictured_face(light: Array, pose: Pose) -> Face:
    """A linear grey picture laid on the mean shape, as a photo is enrolled; its light stays in the albedo."""
    mean = mean_face()
    around, near = pose.surroundings(light, 1)
    seen = visibility(around.shape, near, mean.height_mm) * mean.region
    return Face(pose, mean.normals, on_grid(around, near, mean.height_mm), -mean.height_mm, seen, measured=False)


def on_grid(image: Array, pose: Pose, height_mm: Array) -> Array:
    """What an image shows at each point of a face; past the image's edge, what the edge shows."""
    return cv2.remap(image, pose.project(points_of(height_mm)), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def visibility(shape: tuple[int, ...], pose: Pose, height_mm: Array) -> Array:
    """1 where an image of `shape` shows the face squarely enough; 0 where it is hidden, edge on or cut off."""
    inside = cv2.remap(np.ones(shape[:2], np.float32), pose.project(points_of(height_mm)), None, cv2.INTER_LINEAR)
    lens_x, _, lens_z = pose.lens_mm.tolist()
    side = 1 if lens_x < 0 else -1
    # From the near side on: where the nose covers the cheek, the view stands still until the cheek comes out.
    view = (X_MM - lens_x) / (lens_z - height_mm) * (side * lens_z * lens_z / math.hypot(lens_x, lens_z) / STEP_MM)
    front = np.maximum.accumulate(view[:, ::side], 1)
    advance = cv2.Sobel(front, -1, 1, 0, ksize=1, scale=0.5, borderType=cv2.BORDER_REPLICATE)[:, ::side]
    return inside * np.clip((advance - _EDGE_ON) / (_SQUARE_ON - _EDGE_ON), 0, 1)


def completed(weighted: Array, weight: Array, signs: Array) -> Array:
    """Weighted maps, topped up from their mirror image where that is better seen; `signs` flips x components."""
    borrowed = np.maximum(weight[:, ::-1] - weight, 0) / (weight[:, ::-1] + 1e-6)
    return weighted + cv2.flip(weighted, 1) * signs * borrowed[..., None]


def mirrored(face: Face) -> Face:
    """The face with left and right exchanged, in the same pose."""
    normals, *maps = (cv2.flip(own, 1) for own in (face.normals, face.albedo, face.depth_mm, face.confidence))
    normals[..., 0] *= -1
    return replace(face, normals=normals, albedo=maps[0], depth_mm=maps[1], confidence=maps[2])


def levelled(height: Array) -> Array:
    """A map on the grid, less the plane that fits the middle of the face."""
    plane, solver = _plane()
    return height - (plane.reshape(-1, 3) @ (solver @ height.ravel())).reshape(height.shape)


def shape_difference_mm(a: Face, b: Face) -> Array:
    """How far `a` stands out from `b` at each point of the grid, less any overall tilt; NaN where either is unseen."""
    seen = (a.confidence > 0.05) & (b.confidence > 0.05)
    return np.where(seen, levelled(b.depth_mm - a.depth_mm), np.nan)


def _seen(maps: Array, pose: Pose, height_mm: Array) -> tuple[Array, Array]:
    sampled = on_grid(maps, pose, height_mm)
    normals = cv2.transform(cv2.cvtColor(sampled, cv2.COLOR_RGBA2RGB), pose.rotation.T)
    return normals, sampled[..., 3] * visibility(maps.shape, pose, height_mm) * mean_face().region


def _relief_mm(normals: Array, confidence: Array) -> Array:
    """Height above the mean face, less any tilt."""
    weight = resized(confidence, _HALF)
    slopes = completed((_slopes(normals) - _mean_slopes()) * weight[..., None], weight, np.array([-1, 1], np.float32))
    weight = np.maximum(weight, weight[:, ::-1])
    slopes /= weight[..., None] + 1e-6
    height = height_on_grid(cv2.merge([slopes, np.ones_like(weight)]), weight) * (2 * STEP_MM)
    return levelled(resized(height, (COLUMNS, ROWS)))


def _slopes(normals: Array) -> Array:
    half = resized(normals, _HALF)
    return half[..., :2] / np.maximum(half[..., 2:], _STEEPEST_NZ)


@cache
def _mean_slopes() -> Array:
    return _slopes(mean_face().normals)


@cache
def _plane() -> tuple[Array, Array]:
    """The maps of a plane, and the matrix that fits them to the middle of a face."""
    plane = np.dstack([np.ones_like(X_MM), X_MM, Y_MM])
    middle = np.exp(-((X_MM / 50) ** 2) - ((Y_MM + 20) / 60) ** 2).reshape(-1, 1)
    return plane, np.linalg.pinv(plane.reshape(-1, 3) * middle) * middle.T
