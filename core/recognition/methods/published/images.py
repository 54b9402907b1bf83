"""The grey images that the published methods start from."""

import numpy as np

from trilume.core.arrays import Array, Box
from trilume.core.captures.capture import Capture
from trilume.core.captures.shading import light_of, shading_of
from trilume.core.faces.alignment.frontalise import Face
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.examination import Examination, surface_around
from trilume.core.faces.model.grid import COLUMNS, ROWS, STEP_MM, mean_face
from trilume.core.filters import resized
from trilume.core.reconstruction.depth.poisson import height_on_grid

SIDE = 128
# A picture no wider than this has already been cut to the face.
_CROPPED_MM = 200


def grey_image(sample: Examination, depth: bool, align: str) -> Array:
    """(128, 128): depth in mm or the picture, turned to the front or, with `align` none, with its pose left in."""
    assert sample.face
    return frontal_image(sample.face, depth) if align == "frontal" else unaligned_image(sample, depth)


def stored_name(depth: bool, align: str) -> str | None:
    """What the gallery keeps such images under; frontal ones come from the stored face at no cost."""
    return None if align == "frontal" else f"unaligned {'depth' if depth else 'picture'}"


def frontal_image(face: Face, depth: bool) -> Array:
    """Depth in mm, faded to the mean face's at the rim, or the middle of the albedo."""
    mean = mean_face()
    if depth:
        return resized(mean.height_mm + (-face.depth_mm - mean.height_mm) * mean.region, (SIDE, SIDE))
    return resized(face.albedo[12:108, 10:-10], (SIDE, SIDE))


def unaligned_image(examined: Examination, depth: bool) -> Array:
    """The same with the face centred and brought to one size, but its pose left in."""
    assert examined.face
    source, pose = examined.source, examined.face.pose
    if not isinstance(source, Capture):
        return _cut(light_of(source.pixels, source), pose)
    shading = shading_of(source)
    if not depth:
        return _cut(shading.images.mean(0), pose)
    surface, near, *_ = surface_around(source, pose)
    height = _cut(height_on_grid(surface.normals, surface.confidence), near) / near.pixels_per_mm
    return height - height.mean()


def _cut(image: Array, pose: Pose) -> Array:
    if image.shape[1] > _CROPPED_MM * pose.pixels_per_mm:
        column, row = pose.project(np.zeros((1, 1, 3)))[0, 0]
        width, height = (side * STEP_MM * pose.pixels_per_mm for side in (COLUMNS, ROWS))
        box = Box(round(column - width / 2), round(row - 0.32 * height), round(width), round(height))
        image = image[box.within(image.shape).slices]
    return resized(image, (SIDE, SIDE))
