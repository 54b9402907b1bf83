"""Compare a picture of a face with an enrolled face, relit and turned to suit it."""

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.filters import blurred, resized
from trilume.core.recognition.face import Face, on_grid, visibility
from trilume.core.recognition.fitting import fitted, model_of, surroundings
from trilume.core.recognition.grid import COLUMNS, ROWS, STEP_MM, X_MM, Y_MM, mean_face
from trilume.core.recognition.pose import Pose, lens_of
from trilume.core.recognition.relighting import detail, light_directions, lit, logarithm

_CELLS = COLUMNS // 4, ROWS // 4
_KEY_CELLS = 16, 16
# (finer blur, coarser blur) in mm, and the spacing of the points that are fitted, from rough to exact.
_LEVELS = (2.2, 6.0, 4), (1.1, 3.5, 3)
_SAME_TURN_DEG = 25


@dataclass(frozen=True, eq=False)
class View:
    """A face's surroundings in a picture, at one pixel per mm, ready to be compared from one starting pose."""

    log_image: Array
    details: tuple[Array, ...]
    pose: Pose
    light: Array
    """The direction that the main light seems to come from, in the face's axes."""


def view_of(light: Array, pose: Pose) -> View:
    """Prepare a linear grey picture."""
    around, pose = surroundings(light, pose, 1)
    log_image = logarithm(around)
    details = tuple(detail(log_image, fine, coarse)[..., None] for fine, coarse, _ in _LEVELS)
    return View(log_image, details, pose, _light_in(log_image, pose))


def albedo_view(face: Face) -> View:
    """A face's albedo as a picture, lit from the front."""
    camera = lens_of(None, (ROWS, COLUMNS))
    pose = Pose.at(camera, -X_MM[0, 0] / STEP_MM, Y_MM[0, 0] / STEP_MM, 1 / STEP_MM)
    return view_of(face.albedo, pose)


def pictured_face(light: Array, pose: Pose) -> Face:
    """A picture laid on the mean shape, as a photo is enrolled; its light stays in the albedo."""
    mean = mean_face()
    around, near = surroundings(light, pose, 1)
    seen = visibility(around.shape, near, mean.height_mm) * mean.region
    return Face(pose, mean.normals, on_grid(around, near, mean.height_mm), -mean.height_mm, seen, measured=False)


def resemblance(views: tuple[View, ...], face: Face, thorough: bool) -> float:
    """The correlation of the fine gradients of the picture and of the face, from the best of a few starts."""
    best, height, weight = -1.0, -face.depth_mm, np.minimum(3 * face.confidence, 1)
    albedo = logarithm(face.albedo)
    for view in views if thorough else views[:1]:
        relit = logarithm(face.albedo * lit(face.normals, height, STEP_MM, view.light)) if face.measured else albedo
        models = [
            model_of(height, face.normals, _maps((relit, albedo), fine, coarse), weight, stride)
            for fine, coarse, stride in _LEVELS
        ]
        expected = _gradients(detail(relit, 0.5, 1) + detail(albedo, 0.5, 1))
        for pose in _starts(view.pose, face.pose)[: 2 if thorough else 1]:
            for image, model in zip(view.details, models, strict=True):
                pose = fitted(image, model, pose, steps=8, stiffness=1).pose
            inside = visibility(view.log_image.shape, pose, height)
            seen = _gradients(detail(on_grid(view.log_image, pose, height), 0.5, 1))
            best = max(best, _correlation(seen, expected, cv2.erode(inside * weight, np.ones((3, 3)))))
    return best


def picture_key(face: Face) -> Array:
    """A short unit vector of a face's light and dark patches, to shortlist many people for a photo."""
    bands = (detail(logarithm(albedo), 1, 4) for albedo in (face.albedo, mean_face().albedo))
    own, common = (resized((band * face.confidence)[8:104, 12:-12], _KEY_CELLS).ravel() for band in bands)
    return unit(own - unit(common) * (own @ unit(common)))


def _maps(pictures: tuple[Array, ...], fine_mm: float, coarse_mm: float) -> Array:
    # `model_of` smooths them further.
    return cv2.merge([detail(picture, fine_mm / STEP_MM / 2, coarse_mm / STEP_MM) for picture in pictures])


def _starts(found: Pose, enrolled: Pose) -> list[Pose]:
    """A face's turn is hard to tell from the mean face alone, and people tend to face a camera in the same way."""
    if max(abs(found.yaw_deg - enrolled.yaw_deg), abs(found.pitch_deg - enrolled.pitch_deg)) > _SAME_TURN_DEG:
        return [found]
    turn = np.radians([found.pitch_deg - enrolled.pitch_deg, enrolled.yaw_deg - found.yaw_deg, 0])
    return [replace(found, rotation=found.rotation @ cv2.Rodrigues(turn)[0]), found]


def _gradients(image: Array) -> Array:
    x, y = cv2.Sobel(image, -1, 1, 0), cv2.Sobel(image, -1, 0, 1)
    length = cv2.magnitude(x, y)
    length += blurred(length, 2) + 0.04
    return np.stack([x / length, y / length])


def _correlation(a: Array, b: Array, weight: Array) -> float:
    """Scaled down where little of the face is shared, since chance then correlates more."""
    weighted = a * weight
    shared = min(weight.sum() / (0.6 * mean_face().region.sum()), 1)
    return float(np.vdot(weighted, b) * np.sqrt(shared / (np.vdot(weighted, a) * np.vdot(b * weight, b) + 1e-6)))


def _light_in(log_image: Array, pose: Pose) -> Array:
    mean = mean_face()
    weight = resized(visibility(log_image.shape, pose, mean.height_mm) * mean.region, _CELLS)[..., None]
    looks = np.dstack([resized(on_grid(log_image, pose, mean.height_mm), _CELLS), _mean_looks()])
    looks -= (looks * weight).sum((0, 1)) / (weight.sum() + 1e-6)
    looks -= 0.7 * blurred(looks * weight, 2.5) / (blurred(weight, 2.5)[..., None] + 1e-3)
    looks = unit((looks * weight).reshape(-1, looks.shape[2]).T)
    return light_directions()[np.argmax(looks[1:] @ looks[0])]


@cache
def _mean_looks() -> Array:
    mean = mean_face()
    pictures = (mean.albedo * lit(mean.normals, mean.height_mm, STEP_MM, light) for light in light_directions())
    return np.dstack([resized(logarithm(picture), _CELLS) for picture in pictures])
