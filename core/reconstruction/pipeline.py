"""The steps from the frames of a capture to the normals of its subject."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from trilume.core.arrays import Array, Box
from trilume.core.captures.camera import Camera
from trilume.core.captures.capture import Capture
from trilume.core.captures.response import Response
from trilume.core.captures.shading import Shading, shading_of, undistorted
from trilume.core.errors import InputError, MixedUpLightsError, WrongResponseError
from trilume.core.filters import resized
from trilume.core.progress import Progress
from trilume.core.reconstruction.normals.distance import distance_map
from trilume.core.reconstruction.normals.flatness import curvedness
from trilume.core.reconstruction.normals.many_lights.solver import MANY_LIGHTS, many_light_normals
from trilume.core.reconstruction.normals.mixups import mixup_in
from trilume.core.reconstruction.normals.model_fit.refinement import refined
from trilume.core.reconstruction.normals.sampling import shrunk_to
from trilume.core.reconstruction.normals.solver import PARAMETERS, Normals, solve_normals
from trilume.core.reconstruction.normals.stripes import destriped
from trilume.core.reconstruction.normals.tone_curve import other_curve_fits, without_black_level
from trilume.core.reconstruction.registration import motion_between, registered
from trilume.core.reconstruction.silhouette import silhouette

_MARGIN = 4
_REGISTERED_PIXELS = 500_000


class Solved(NamedTuple):
    """The box around the subject, and what lies within it."""

    box: Box
    mask: Array
    camera: Camera | None
    normals: Normals
    distance_mm: Array | None
    """Rough, and only under near lamps."""


def solved_subject(
    capture: Capture, mask: Array | None, progress: Progress, subject_mm: float | None = None, check: bool = True
) -> Solved:
    """Inside a boolean `mask` over the frames as recorded, or else wherever the lamps are answered."""
    shading = destriped(shading_of(capture))
    shading = without_black_level(shading) if capture.ambient is None else shading
    given = None if mask is None else undistorted(mask[None].astype(np.uint8), capture.camera)[0] > 0
    mask = silhouette(shading) if given is None else given
    if not (mask & (shading.images.max(0) > 0)).any():
        raise InputError("nothing in view answers the lamps")
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    box = Box(left - _MARGIN, top - _MARGIN, width + 2 * _MARGIN, height + 2 * _MARGIN).within(mask.shape)
    mask = mask[box.slices]
    if mask.shape != shading.shape:
        shading = shading.view(box)
    # Whatever sits for many lights is an object, which stays put.
    if len(shading.lights) < MANY_LIGHTS:
        shading = _steadied(shading, mask)
    curved = curvedness(shading, mask)
    if check and curved > 0.5:
        _check(shading, mask, capture.response)
    distance_mm = distance_map(shading, mask, subject_mm)
    if len(shading.lights) < MANY_LIGHTS:
        solved = refined(solve_normals(shading, mask, distance_mm, progress), shading, mask, distance_mm)
    else:
        solved = many_light_normals(shading, mask, distance_mm, curved, progress)
    return Solved(
        box, mask, shading.camera, solved, None if distance_mm is None else resized(distance_mm, mask.shape[::-1])
    )


def canonical(capture: Capture) -> Capture:
    """The same capture whatever the order of its lights, and whether or not an editor has saved grey as RGB."""
    frames, ambient, lights = capture.frames, capture.ambient, capture.lights
    if frames.ndim == 4 and all(np.array_equal(frame[..., 0], frame[..., c]) for frame in frames for c in (1, 2)):
        grey = None if ambient is None else cv2.cvtColor(ambient, cv2.COLOR_RGB2GRAY)
        frames, ambient = np.ascontiguousarray(frames[..., 0]), grey
    # A sum over many lights does not depend on their order, and a copy of their frames would be large.
    order = np.lexsort(lights.directions.round(3).T) if len(lights) < MANY_LIGHTS else slice(None)
    return replace(capture, frames=frames[order], ambient=ambient, lights=lights.chosen(order))


def _check(shading: Shading, mask: Array, response: Response) -> None:
    """Refuse a rounded subject whose frames belie the lights, or a tone curve that was only assumed."""
    small, inside = shrunk_to(shading, mask, PARAMETERS.overview_pixels)
    if mixup := mixup_in(small, inside):
        raise MixedUpLightsError(mixup)
    if response.assumed and other_curve_fits(small, inside, response.name == "srgb"):
        likely = "linear" if response.name == "srgb" else "srgb"
        raise WrongResponseError(
            f"the files state no tone curve, and the shading does not fit {response.name}, which was assumed; "
            f"read the frames as {likely}, or else state that they are {response.name}"
        )


def _steadied(shading: Shading, mask: Array) -> Shading:
    """With the subject's movement undone. In large frames it is found on a smaller copy, and taken as a shift."""
    scale = (_REGISTERED_PIXELS / mask.size) ** 0.5
    if scale > 0.5:
        return registered(shading, mask)[0]
    small = shading.view(Box(0, 0, *mask.shape[::-1]), scale)
    if motion := motion_between(small, resized(mask.view(np.uint8), small.shape[::-1]) > 0):
        for image, clipped, shift in zip(shading.images, shading.clipped, motion.amounts[:, :2], strict=True):
            warp, size = np.c_[np.eye(2), -shift / scale], mask.shape[::-1]
            image[:] = cv2.warpAffine(image, warp, size, borderMode=cv2.BORDER_REPLICATE)
            clipped[:] = cv2.warpAffine(clipped.view(np.uint8), warp, size, flags=cv2.INTER_NEAREST)
    return shading
