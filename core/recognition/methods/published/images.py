"""The grey images that the published methods start from: turned to the front, or with the pose left in."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from trilume.core.arrays import Array, Box
from trilume.core.captures.capture import Capture
from trilume.core.captures.shading import light_of, shading_of
from trilume.core.errors import InputError
from trilume.core.faces.alignment.frontalise import Face
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.examination import Examination
from trilume.core.faces.face_surface import surface_around
from trilume.core.faces.model.grid import COLUMNS, ROWS, STEP_MM, mean_face
from trilume.core.filters import resized

SIDE = 128
# A picture no wider than this has already been cut to the face.
_CROPPED_MM = 200
# The paper's images keep the pose. What then counts is that a turn of the head changes them little, so they show only
# the middle of the face, about a point inside the nose. The numbers were chosen on the rendered heads p001 to p050.
_WINDOW_MM = 60, 90
_WINDOW_CENTRE_MM = 0, -28, 10
_STEEPEST_NZ = 0.2


@dataclass(frozen=True, eq=False, repr=False)
class ScannedFace(Examination):
    """A face from another scanner. Its `source` only shows the scan as plaster, so it has no picture to compare."""

    normals: Array = field(kw_only=True)
    """(rows, columns, 3): the scan's own, over the frames of `source`; NaN where there is no surface."""


def frontal_image(face: Face, depth: bool) -> Array:
    """(128, 128): height in mm, or else the middle of the albedo. Each fades to a mean at the rim of the face."""
    mean = mean_face()
    if depth:
        return resized(mean.height_mm + (-face.depth_mm - mean.height_mm) * mean.region, (SIDE, SIDE))
    level = np.average(face.albedo, weights=mean.region)
    return resized((level + (face.albedo - level) * mean.region)[12:108, 10:-10], (SIDE, SIDE))


def posed_depth(sample: Examination) -> Array:
    """(128, 128): height in mm over the middle of the face, as the camera saw it, with a mean of zero."""
    assert sample.face and isinstance(sample.source, Capture)
    if isinstance(sample, ScannedFace):
        normals, pose = sample.normals, sample.face.pose
    else:
        surface = surface_around(sample.source, sample.face.pose)
        normals, pose = surface.normals.normals, surface.pose
    return resized(_fourier_height(_window(np.nan_to_num(normals), pose, _WINDOW_MM)), (SIDE, SIDE))


def posed_picture(sample: Examination, whole_face: bool) -> Array:
    """(128, 128): linear light over the whole face or over the window of `posed_depth`, as the camera saw it."""
    assert sample.face
    source, pose = sample.source, sample.face.pose
    is_capture = isinstance(source, Capture)
    image = shading_of(source).images.mean(0) if isinstance(source, Capture) else light_of(source.pixels, source)
    if image.shape[1] <= _CROPPED_MM * pose.pixels_per_mm and (whole_face or not is_capture):
        return resized(image, (SIDE, SIDE))
    if not whole_face:
        return _window(image, pose, (SIDE, SIDE))
    column, row = pose.project(np.zeros((1, 1, 3)))[0, 0]
    width, height = (side * STEP_MM * pose.pixels_per_mm for side in (COLUMNS, ROWS))
    box = Box(round(column - width / 2), round(row - 0.32 * height), round(width), round(height))
    return resized(image[box.within(image.shape).slices], (SIDE, SIDE))


def check_pictured(sample: Examination, method: str) -> None:
    """Refuse to compare the picture of a sample that has none."""
    if isinstance(sample, ScannedFace):
        raise InputError(f"{method} is set to compare pictures, which range images and meshes do not have")


def _window(image: Array, pose: Pose, size: tuple[int, int]) -> Array:
    """The window, shifted and scaled to `size` (width, height). It is not rotated."""
    centre = pose.project(np.array([[_WINDOW_CENTRE_MM]], float))[0, 0]
    steps = np.divide(_WINDOW_MM, size) * pose.pixels_per_mm
    warp = np.c_[np.diag(steps), centre - steps * (np.array(size) - 1) / 2]
    return cv2.warpAffine(
        image, warp, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REPLICATE
    )


def _fourier_height(normals: Array) -> Array:
    """Heights in pixels from (rows, columns, 3) normals, by the Fourier transform (Frankot and Chellappa 1988).

    The result is periodic, so it lacks the mean slope. That slope is most of what a turn of the head adds, and in a
    true depth map it outweighs the differences between people.
    """
    facing = np.maximum(normals[..., 2], _STEEPEST_NZ)
    across, down = np.fft.fft2(-normals[..., 0] / facing), np.fft.fft2(normals[..., 1] / facing)
    v, u = np.meshgrid(*(2 * np.pi * np.fft.fftfreq(side) for side in facing.shape), indexing="ij")
    return np.fft.ifft2(-1j * (u * across + v * down) / np.maximum(u * u + v * v, 1e-12)).real.astype(np.float32)
