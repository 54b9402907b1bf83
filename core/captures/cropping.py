"""A part of a capture or photo, with its calibration still true."""

from dataclasses import replace
from typing import TypeVar

import cv2
import numpy as np

from trilume.core.arrays import Array, Box
from trilume.core.captures.camera import Camera
from trilume.core.captures.capture import Capture, Photo
from trilume.core.filters import resized

S = TypeVar("S", Capture, Photo)


def cropped(source: S, box: Box, scale: float = 1) -> S:
    """The pixels inside `box`, resampled by `scale`. At scale 1 they are the very pixels that were recorded."""
    size = max(round(box.width * scale), 1), max(round(box.height * scale), 1)
    camera = source.camera and source.camera.view(box, size)

    def cut(image: Array) -> Array:
        return resized(image[box.slices], size)

    if isinstance(source, Photo):
        return replace(source, pixels=cut(source.pixels), camera=camera)  # type: ignore[call-arg]
    lights = source.lights
    if lights.flat_field is not None:
        lights = replace(lights, flat_field=np.stack([_part_of(gain, box, source.shape) for gain in lights.flat_field]))
    ambient = None if source.ambient is None else cut(source.ambient)
    frames = source.frames[:, *box.slices].copy() if scale == 1 else np.array([cut(frame) for frame in source.frames])
    return replace(source, frames=frames, lights=lights, ambient=ambient, camera=camera)


def with_distortion(box: Box, camera: Camera | None) -> Box:
    """A box of the undistorted picture, grown to hold also the recorded pixels that it is made from."""
    if camera is None or not camera.distortion.any():
        return box
    columns, rows = np.meshgrid(box.left + np.linspace(0, box.width, 3), box.top + np.linspace(0, box.height, 3))
    points = np.column_stack([columns.ravel(), rows.ravel()])
    return Box(*cv2.boundingRect(np.vstack([points, distorted(points, camera)]).astype(np.float32)))


def distorted(points_px: Array, camera: Camera | None) -> Array:
    """Where (points, 2) columns and rows of the undistorted picture were recorded."""
    if camera is None or not camera.distortion.any():
        return points_px
    rays = camera.rays(*points_px.T.astype(float)) * [1, -1, -1]
    return cv2.projectPoints(rays, np.zeros(3), np.zeros(3), camera.matrix, camera.distortion)[0].reshape(-1, 2)


def _part_of(coarse: Array, box: Box, shape: tuple[int, int]) -> Array:
    """A coarse map over the frame, as an equally coarse map over the box."""
    (rows, columns), (height, width) = coarse.shape, shape
    across, down = box.width / width, box.height / height
    warp = np.array(
        [
            [across, 0, box.left * columns / width + (across - 1) / 2],
            [0, down, box.top * rows / height + (down - 1) / 2],
        ]
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(coarse, warp, (columns, rows), flags=flags, borderMode=cv2.BORDER_REPLICATE)
