"""The measured surface round a face: its frames in line, its normals, and its exact pose."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trilume.core.arrays import Array, Box
from trilume.core.captures.capture import Capture
from trilume.core.captures.cropping import cropped, with_distortion
from trilume.core.captures.shading import Shading, shading_of
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.alignment.supervised_descent import (
    COARSE,
    FINE,
    balanced,
    descended,
    relief_image,
    smoothed_for,
)
from trilume.core.faces.checks.stillness import signs_of_movement
from trilume.core.faces.detection.relief import Relief, relief_at
from trilume.core.faces.model.grid import STEP_MM
from trilume.core.reconstruction.normals.solver import Normals, plain_normals, quick_normals
from trilume.core.reconstruction.normals.stripes import destriped
from trilume.core.reconstruction.registration import aligned, motion_between

# The network sees a face at about 2 mm to the pixel, which takes a third of the time of the full size. A turned face
# is foreshortened and half hidden, and needs more: these are the pixels along the longer side, and the turn between.
_SIDE, _TURNED_SIDE, _TURNED_DEG = 80, 128, 18


class FaceSurface(NamedTuple):
    """The surroundings of a face, at up to one pixel for each step of the frontal grid."""

    normals: Normals
    pose: Pose
    """As seen in `normals`."""
    shifts_px: Array
    """(frames, 2): where the face lay in each whole frame, right and down from its mean place."""
    signs: Array
    """The `signs_of_movement` that is left."""


def registered_around(capture: Capture, pose: Pose) -> tuple[Shading, Pose, Array]:
    """The frames round a face and in line on it, the pose in them, and the `shifts_px` that were undone."""
    box = with_distortion(pose.surround, capture.camera).within(capture.shape)
    scale = min(1 / STEP_MM / pose.pixels_per_mm, 1)
    around = destriped(shading_of(cropped(capture, box))).view(Box(0, 0, box.width, box.height), scale)
    near = pose.through(pose.camera.view(box, around.shape[::-1]))
    if motion := motion_between(around, near.mask(around.shape), near.height_map(around.shape)):
        return aligned(around, motion), near, motion.amounts[:, :2] / scale
    return around, near, np.zeros((len(capture.frames), 2))


def surface_around(capture: Capture, pose: Pose) -> FaceSurface:
    """Register the frames on a face and solve its normals."""
    around, near, shifts = registered_around(capture, pose)
    mask = near.mask(around.shape)
    around = balanced(around, mask) if around.lights.strengths is None else around
    turned = np.hypot(near.yaw_deg, near.pitch_deg) > _TURNED_DEG
    solved = quick_normals(around, mask, near.distance_mm, _TURNED_SIDE if turned else _SIDE)
    return FaceSurface(solved, near, shifts, signs_of_movement(around, solved, mask))


def relief_of(surface: FaceSurface) -> Relief:
    """The pose in a surface made exact, and the relief there."""
    image = relief_image(surface.normals)
    start = descended(*smoothed_for(COARSE, image, surface.pose), COARSE)
    around, pose = smoothed_for(FINE, image, start.through(surface.pose.camera))
    pose = descended(around, pose, FINE)
    return replace(relief_at(around, pose), pose=pose.through(surface.pose.camera))


def plain_relief(capture: Capture, pose: Pose) -> Relief:
    """The relief that least squares finds at a pose. Unlike the network, it imagines none where it sees a face."""
    around, near, _ = registered_around(capture, pose)
    plain = plain_normals(balanced(around, near.mask(around.shape)), near.distance_mm)
    return relief_at(*smoothed_for(FINE, relief_image(plain), near))
