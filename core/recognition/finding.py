"""Find a face in one picture under any light, by comparing it with the mean face under all of them."""

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from trilume.core.arrays import Array, Box, unit
from trilume.core.captures.camera import Camera
from trilume.core.filters import blurred, resized
from trilume.core.recognition.fitting import Model, fitted, model_of, surroundings
from trilume.core.recognition.grid import COLUMNS, ROWS, STEP_MM, mean_face, normals_of, points_of
from trilume.core.recognition.mean_head import mean_head
from trilume.core.recognition.pose import Pose, lens_of
from trilume.core.recognition.relighting import detail, light_directions, lit, logarithm
from trilume.core.recognition.scanning import YAWS_DEG, scan, template_of, turned_head

_SHORT_SIDE = 240
_STRIDE = 2
_CROP_WIDTH_MM, _CROP_EYES = 115, 0.27
CLEAR_LIKENESS = 0.3
"""Rooms, boards and balls stay below this; so does a face that is nearly all in shadow."""


@dataclass(frozen=True)
class Sighting:
    """A place in a picture that looks like a face."""

    pose: Pose
    likeness: float
    """The correlation with the mean face under the best mix of lights, up to 1."""


def sight_face(light: Array, camera: Camera | None = None) -> Pose | None:
    """The face in a linear grey picture, if there is one. A picture of a face counts."""
    sightings = sightings_in(light, camera)
    return sightings[0].pose if sightings and sightings[0].likeness > CLEAR_LIKENESS else None


def sightings_in(light: Array, camera: Camera | None) -> list[Sighting]:
    """The places most like a face, best first."""
    rows, columns = light.shape
    camera, scale = lens_of(camera, light.shape), min(_SHORT_SIDE / min(rows, columns), 1)
    size = round(columns * scale), round(rows * scale)
    small, small_camera = logarithm(resized(light, size)), camera.view(Box(0, 0, columns, rows), size)
    starts = [spot.pose(small_camera) for spot in scan(small, _texture, _templates(), most=8)]
    starts.append(filling(small_camera, small.shape))
    sightings = []
    for start in starts:
        around, pose = surroundings(small, start, 1 / (_STRIDE * STEP_MM))
        for fine, stride in (1.2, 4), (0.6, _STRIDE):
            pose = fitted(detail(around, fine, 3.5 * fine)[..., None], _model(fine, stride), pose, 6, stiffness=1).pose
        # A small patch has few pixels to disagree with, and so resembles a face more easily.
        smallness = 0.04 * max(np.log2(min(size) / start.pixels_per_mm / 150), 0)
        sightings.append(Sighting(replace(pose, camera=camera), _likeness(around, pose) - smallness))
    return sorted(sightings, key=lambda sighting: -sighting.likeness)


def filling(camera: Camera, shape: tuple[int, ...]) -> Pose:
    """The pose of a face that fills the picture. Many are cut that way, and in deep shadow the scan can miss it."""
    return Pose.at(camera, (shape[1] - 1) / 2, _CROP_EYES * shape[0], shape[1] / _CROP_WIDTH_MM)


def _likeness(log_image: Array, pose: Pose) -> float:
    """Each part of the face is scored under the light that suits it best, and each has to be there."""
    pixels = pose.project(points_of(mean_face().height_mm)[1::_STRIDE, 1::_STRIDE])
    seen = _texture(cv2.remap(log_image, pixels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), _PART_CELLS)
    scores = [(looks @ unit(_centred(seen[part]))).max() for part, looks in _parts()]
    turned = max(abs(pose.yaw_deg), abs(pose.pitch_deg), abs(pose.roll_deg))
    return float(np.mean(scores) + np.min(scores)) / 2 - 0.01 * max(turned - 30, 0)


def _centred(cells: Array) -> Array:
    return (cells - cells.mean((0, 1))).ravel()


_PART_CELLS = COLUMNS // 4, ROWS // 4


@cache
def _parts() -> list[tuple[tuple[slice, slice], Array]]:
    mean = mean_face()
    pictures = _appearances(mean.normals, mean.height_mm, mean.albedo, STEP_MM, light_directions())
    looks = [_texture(picture, _PART_CELLS) for picture in pictures]
    parts = np.s_[4:14, 2:13], np.s_[4:14, 13:24], np.s_[10:21, 6:20], np.s_[18:28, 5:21]
    return [(part, unit(np.array([_centred(look[part]) for look in looks]))) for part in parts]


def _texture(log_image: Array, size: tuple[int, int]) -> Array:
    """Per cell: whether it is darker than its surround, and which way its edges run, whichever side is the brighter."""
    fine = resized(log_image, (2 * size[0], 2 * size[1]))
    x, y = cv2.Sobel(fine, -1, 1, 0, scale=1 / 8), cv2.Sobel(fine, -1, 0, 1, scale=1 / 8)
    length = cv2.magnitude(x, y)
    scale = 1 / ((length + 1e-4) * (length + blurred(length, 2) + 0.005))
    return resized(cv2.merge([detail(fine, 0.4, 3), (x * x - y * y) * scale, 2 * x * y * scale]), size)


def _appearances(normals: Array, height_mm: Array, albedo: Array, step_mm: float, lights: Array) -> list[Array]:
    """Log pictures under each light. Real faces are darker than rendered ones in their hollows, and in the eyes."""
    hollow = np.minimum(height_mm - blurred(height_mm, 5 / step_mm), 0)
    lashes = np.minimum(albedo, 1 / albedo**2)
    albedos = albedo, blurred(lashes, 1.5 / step_mm) * np.exp(np.maximum(0.35 * hollow, -1))
    return [logarithm(albedos[i % 2] * lit(normals, height_mm, step_mm, light)) for i, light in enumerate(lights)]


def _principal(samples: Array, count: int) -> Array:
    """Orthonormal maps that span most of the samples; the first is like their mean."""
    flat = samples.reshape(len(samples), -1)
    mixes = np.linalg.eigh(flat @ flat.T)[1][:, : -count - 1 : -1]
    maps = (mixes * np.sign(mixes.sum(0))).T @ flat
    return (maps / np.linalg.norm(maps, axis=1, keepdims=True)).reshape(count, *samples.shape[1:])


@cache
def _model(fine: float, stride: int) -> Model:
    mean = mean_face()
    pictures = _appearances(mean.normals, mean.height_mm, mean.albedo, STEP_MM, light_directions())
    maps = _principal(
        np.array([detail(picture, fine * _STRIDE, 3.5 * fine * _STRIDE) * mean.region for picture in pictures]), 10
    )
    return model_of(
        mean.height_mm,
        mean.normals,
        50 * np.dstack(list(maps)) / np.maximum(mean.region, 0.3)[..., None],
        mean.region,
        stride,
    )


@cache
def _templates() -> Array:
    head = mean_head()
    height, albedo = np.nan_to_num(head.height_mm, nan=-80), np.nan_to_num(head.albedo, nan=0.5)
    pictures = np.dstack(_appearances(normals_of(height, 1), height, albedo, 1, light_directions()[:54:3]))
    views = (np.moveaxis(turned_head(pictures, yaw), -1, 0) for yaw in YAWS_DEG)
    means = [np.mean([template_of(picture, _texture) for picture in view], 0) for view in views]
    # A room is full of long edges and broad patches; only the finer pattern tells a face from them.
    return np.array([[channel - blurred(channel, 2) for channel in mean] for mean in means])
