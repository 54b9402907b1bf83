"""Compare a picture of a face with an enrolled face, relit and turned to suit it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.filters import blurred, resized
from trilume.core.recognition.face import Face, on_grid, visibility
from trilume.core.recognition.fitting import fitted, model_of, surroundings
from trilume.core.recognition.grid import COLUMNS, ROWS, STEP_MM, X_MM, Y_MM, mean_face, points_of
from trilume.core.recognition.marks import grain, marks_of, shared_marks, weighted
from trilume.core.recognition.pose import Pose, lens_of
from trilume.core.recognition.relighting import detail, light_directions, lit, logarithm

_CELLS = COLUMNS // 4, ROWS // 4
_KEY_CELLS = 16, 16
# (finer blur, coarser blur) in mm, and the spacing of the points that are fitted, from rough to exact.
_LEVELS = (2.2, 6.0, 4), (1.1, 3.5, 3)
_SAME_TURN_DEG = 25
_MARKS_WEIGHT = 2


@dataclass(frozen=True, eq=False)
class View:
    """A face's surroundings in a picture, at one pixel per mm, ready to be compared from one starting pose."""

    log_image: Array
    details: tuple[Array, ...]
    pose: Pose


class _Overlay(NamedTuple):
    correlation: float
    pose: Pose
    marks: Array


def view_of(light: Array, pose: Pose) -> View:
    """Prepare a linear grey picture."""
    around, pose = surroundings(light, pose, 1)
    log_image = logarithm(around)
    return View(log_image, tuple(detail(log_image, fine, coarse)[..., None] for fine, coarse, _ in _LEVELS), pose)


def albedo_view(face: Face) -> View:
    """A face's albedo as a picture, seen and lit from the front."""
    pose = Pose.at(lens_of(None, (ROWS, COLUMNS)), -X_MM[0, 0] / STEP_MM, Y_MM[0, 0] / STEP_MM, 1 / STEP_MM)
    return view_of(face.albedo, pose)


def pictured_face(light: Array, pose: Pose) -> Face:
    """A picture laid on the mean shape, as a photo is enrolled; its light stays in the albedo."""
    mean = mean_face()
    around, near = surroundings(light, pose, 1)
    seen = visibility(around.shape, near, mean.height_mm) * mean.region
    return Face(pose, mean.normals, on_grid(around, near, mean.height_mm), -mean.height_mm, seen, measured=False)


def picture_key(face: Face) -> Array:
    """A short unit vector of a face's light and dark patches, to shortlist many people for a photo."""
    bands = (detail(logarithm(albedo), 1, 4) for albedo in (face.albedo, mean_face().albedo))
    own, common = (resized((band * face.confidence)[8:104, 12:-12], _KEY_CELLS).ravel() for band in bands)
    return unit(own - unit(common) * (own @ unit(common)))


class Picture:
    """One probe as a picture, to compare with many faces."""

    def __init__(self, views: Sequence[View]) -> None:
        self._views, mean = views, mean_face()
        nobody = Face(views[0].pose, mean.normals, mean.albedo, -mean.height_mm, mean.region)
        # A plain, smooth face correlates with everyone; what it shares with the mean face is no evidence.
        self._plainness = max(_overlays(view, nobody, [view.pose])[0].correlation for view in views)

    def resemblance(self, face: Face, thorough: bool) -> float:
        """The correlation of the picture's grain with the relit face's, raised by the marks that they share.

        A thorough comparison tries every view and turn, and once more under the light that the best of them shows.
        """
        tried = [
            (overlay, view)
            for view in (self._views if thorough else self._views[:1])
            for overlay in _overlays(view, face, _starts(view.pose, face.pose)[: 2 if thorough else 1])
        ]
        best, view = max(tried, key=lambda pair: pair[0].correlation)
        if thorough:
            best = max([best, *_overlays(view, face, [best.pose])], key=lambda overlay: overlay.correlation)
        return best.correlation - self._plainness + _MARKS_WEIGHT * max(shared_marks(best.marks, marks_of(face)), 0)


def _starts(found: Pose, enrolled: Pose) -> list[Pose]:
    """A face's turn is hard to tell from the mean face alone, and people tend to face a camera in the same way."""
    if max(abs(found.yaw_deg - enrolled.yaw_deg), abs(found.pitch_deg - enrolled.pitch_deg)) > _SAME_TURN_DEG:
        return [found]
    turn = np.radians([found.pitch_deg - enrolled.pitch_deg, enrolled.yaw_deg - found.yaw_deg, 0])
    return [replace(found, rotation=found.rotation @ cv2.Rodrigues(turn)[0]), found]


def _overlays(view: View, face: Face, starts: list[Pose]) -> list[_Overlay]:
    """From each start, the pose at which the face, relit like the picture, lies best over it."""
    height, weight, albedo = -face.depth_mm, np.minimum(3 * face.confidence, 1), logarithm(face.albedo)
    light = _light_in(view.log_image, starts[0])
    relit = logarithm(face.albedo * lit(face.normals, height, STEP_MM, light)) if face.measured else albedo
    # `model_of` smooths the maps further, so their finer blur is halved.
    both = cv2.merge([relit, albedo])
    models = [
        model_of(height, face.normals, detail(both, fine / STEP_MM / 2, coarse / STEP_MM), weight, stride)
        for fine, coarse, stride in _LEVELS
    ]
    expected, overlays = grain(0.7 * relit + 0.3 * albedo), []
    for pose in starts:
        for image, model in zip(view.details, models, strict=True):
            pose = fitted(image, model, pose, steps=8, stiffness=1).pose
        shared = cv2.erode(visibility(view.log_image.shape, pose, height) * weight, np.ones((3, 3)))
        seen = grain(on_grid(view.log_image, pose, height))
        marks = weighted(seen, shared)
        power = np.vdot(marks, seen) * np.vdot(weighted(expected, shared), expected) + 1e-6
        # Where little of the face is shared, chance alone correlates more.
        extent = min(shared.sum() / (0.6 * mean_face().region.sum()), 1)
        overlays.append(_Overlay(float(np.vdot(marks, expected) * np.sqrt(extent / power)), pose, marks))
    return overlays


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
