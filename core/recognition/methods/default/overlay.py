"""Lay a face over a picture: relight it as the picture is lit, then find the pose at which their grain agrees."""

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.faces.alignment.frontalise import Face, on_grid, visibility
from trilume.core.faces.alignment.gauss_newton import fitted, model_of
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.model.grid import COLUMNS, ROWS, STEP_MM, mean_face, points_of
from trilume.core.faces.model.relighting import detail, light_directions, lit, logarithm
from trilume.core.filters import blurred, resized
from trilume.core.recognition.methods.default.marks import grain, weighted

_HALF, _CELLS = (COLUMNS // 2, ROWS // 2), (COLUMNS // 4, ROWS // 4)


@dataclass(frozen=True)
class OverlayParameters:
    """Tuned on the yale photos."""

    rough: tuple[float, float, int] = 2.2, 6.0, 4
    fine: tuple[float, float, int] = 0.7, 1.8, 2
    """For each fit: the finer and the coarser blur in mm of its band, and the spacing of its points."""
    zooms: tuple[float, ...] = 0.95, 1, 1.05
    reach: int = 5
    """Of the search for a shift, in cells of two grid steps."""


OVERLAY = OverlayParameters()


@dataclass(frozen=True, eq=False)
class FacePatch:
    """A face's surroundings in a picture, at one pixel per mm, and a pose to start from."""

    log_image: Array
    rough: Array
    fine: Array
    pose: Pose


class Overlay(NamedTuple):
    """How well a face lies over a picture, and the picture's marks on that face's grid."""

    correlation: float
    marks: Array


def patch_of(light: Array, pose: Pose) -> FacePatch:
    """Prepare a linear grey picture."""
    around, pose = pose.surroundings(light, 1)
    log_image = logarithm(around)
    return FacePatch(
        log_image,
        detail(log_image, *OVERLAY.rough[:2])[..., None],
        detail(log_image, *OVERLAY.fine[:2])[..., None],
        pose,
    )


def overlay(patch: FacePatch, face: Face, pose: Pose, turn: bool = False) -> Overlay:
    """From a pose that is nearly right or, with `turn`, one whose rotation may be well out."""
    height, weight, albedo = -face.depth_mm, np.minimum(3 * face.confidence, 1), logarithm(face.albedo)
    light = _light_in(patch.log_image, pose)
    relit = logarithm(face.albedo * lit(face.normals, height, STEP_MM, light)) if face.measured else albedo

    def refined(pose: Pose, image: Array, fine: float, coarse: float, stride: int) -> Pose:
        # `model_of` smooths the maps further, so their finer blur is halved.
        maps = detail(cv2.merge([relit, albedo]), fine / STEP_MM / 2, coarse / STEP_MM)
        return fitted(image, model_of(height, face.normals, maps, weight, stride), pose, steps=8, stiffness=1)

    pose = refined(pose, patch.rough, *OVERLAY.rough) if turn else pose
    pattern = weighted(grain(resized(0.3 * relit + 0.7 * albedo, _HALF)), resized(weight, _HALF))
    pose = refined(_slid(patch.log_image, pose, height, pattern), patch.fine, *OVERLAY.fine)

    shared = cv2.erode(visibility(patch.log_image.shape, pose, height) * weight, np.ones((3, 3)))
    seen, expected = grain(on_grid(patch.log_image, pose, height)), grain(0.7 * relit + 0.3 * albedo)
    marks = weighted(seen, shared)
    power = np.vdot(marks, seen) * np.vdot(weighted(expected, shared), expected) + 1e-6
    # Where little of the face is shared, chance alone correlates more.
    extent = min(shared.sum() / (0.6 * mean_face().region.sum()), 1)
    return Overlay(float(np.vdot(marks, expected) * np.sqrt(extent / power)), marks)


def _slid(log_image: Array, pose: Pose, height_mm: Array, pattern: Array) -> Pose:
    """The best of all nearby shifts and sizes. Unlike a fit, a search is not led astray by the edge of a shadow."""
    tried = []
    for zoom in OVERLAY.zooms:
        zoomed = replace(pose, position_mm=zoom * pose.position_mm)
        seen = grain(resized(on_grid(log_image, zoomed, height_mm), _HALF))
        scores = cv2.matchTemplate(
            seen, pattern[OVERLAY.reach : -OVERLAY.reach, OVERLAY.reach : -OVERLAY.reach], cv2.TM_CCORR
        )
        _, score, _, (column, row) = cv2.minMaxLoc(scores)
        tried.append(
            (
                score,
                zoomed.position_mm + pose.rotation[:, :2] @ (column - OVERLAY.reach, OVERLAY.reach - row) * 2 * STEP_MM,
            )
        )
    return replace(pose, position_mm=max(tried, key=lambda pair: pair[0])[1])


def _light_in(log_image: Array, pose: Pose) -> Array:
    """The direction, in the face's axes, under which the mean face's broad shading is most like the picture's."""
    points, region, looks = _mean_looks()
    seen = cv2.remap(blurred(log_image, 2), pose.project(points), None, cv2.INTER_LINEAR, borderValue=np.nan)
    weight = region * np.isfinite(seen)
    seen = _shading(np.nan_to_num(seen), weight).ravel()
    weights = weight.ravel() ** 2
    return light_directions()[np.argmax(looks @ (seen * weights) / np.sqrt(looks**2 @ weights + 1e-9))]


def _shading(cells: Array, weight: Array) -> Array:
    cells = cells - np.vdot(cells, weight) / (weight.sum() + 1e-6)
    return cells - 0.7 * blurred(cells * weight, 2.5) / (blurred(weight, 2.5) + 1e-3)


@cache
def _mean_looks() -> tuple[Array, Array, Array]:
    mean = mean_face()
    region = resized(mean.region, _CELLS)
    pictures = (mean.albedo * lit(mean.normals, mean.height_mm, STEP_MM, light) for light in light_directions())
    looks = np.array([_shading(resized(logarithm(picture), _CELLS), region).ravel() for picture in pictures])
    return resized(points_of(mean.height_mm), _CELLS), region, looks
