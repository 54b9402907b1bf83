"""A stored capture, reconstructed for looking at."""

from dataclasses import dataclass

import cv2
import numpy as np

from trilume.app.window.widgets.colour_scale import masked
from trilume.core import Array, Box, Progress, blurred, resized
from trilume.core.captures import Capture, Source
from trilume.core.faces import Face, Pose, examine, mean_face, points_of
from trilume.core.reconstruction import Surface, mesh_of, reconstruct

_LONGEST_SIDE = 800
_MARGIN = 0.06
_ROUNDING_MM = 10


@dataclass(frozen=True, eq=False)
class Scan:
    """The surface of the face alone. `surface` covers the frame; the other maps are cut to the face."""

    face: Face
    surface: Surface
    normals: Array
    albedo: Array
    height_mm: Array
    """Towards the camera, from the farthest point; NaN off the face."""
    pixels_per_mm: float
    vertices: Array
    triangles: Array

    def cut_out(self, picture: Array) -> Array:
        """A picture of the maps, clear off the face."""
        return masked(picture, 2 * blurred(np.isfinite(self.height_mm).astype(np.float32), 0.8) - 1)


def frames_of(source: Source) -> dict[str, Array]:
    """The pictures as they were recorded, made fit for the screen."""
    if isinstance(source, Capture):
        frames = {f"Lamp {lamp}": frame for lamp, frame in enumerate(source.frames, 1)}
        frames |= {} if source.ambient is None else {"Lamps off": source.ambient}
    else:
        frames = {"Photo": source.pixels}
    return {name: _displayed(frame, source) for name, frame in frames.items()}


def _displayed(frame: Array, source: Source) -> Array:
    scale = min(_LONGEST_SIDE / max(frame.shape), 1)
    small = resized(frame, (max(round(frame.shape[1] * scale), 1), max(round(frame.shape[0] * scale), 1)))
    share = np.minimum(small / np.float32(source.response.white or np.iinfo(frame.dtype).max), 1)
    return (255 * share ** (1 / 2.2 if source.response.name == "linear" else 1)).astype(np.uint8)


def scan_of(source: Source, progress: Progress) -> Scan | None:
    """None for a photo, or where no face is found."""
    face = examine(source).face
    if face is None or not isinstance(source, Capture):
        return None
    pose = face.pose
    surface = reconstruct(source, _outline(pose, source.shape), progress)
    inside = np.isfinite(surface.depth)
    if surface.albedo is None or not inside.any():
        return None
    left, top, width, height = cv2.boundingRect(inside.view(np.uint8))
    margin = round(_MARGIN * height)
    around = Box(left - margin, top - margin, width + 2 * margin, height + 2 * margin).within(source.shape).slices
    depth = surface.depth[around]
    # Depth is in pixels, or known up to a scale; the size of the face settles either.
    depth_mm = depth / pose.pixels_per_mm if surface.camera is None else depth * pose.distance_mm / np.nanmedian(depth)
    height_mm = (np.nanmax(depth_mm) - depth_mm).astype(np.float32)
    mesh = mesh_of(surface.depth, surface.camera)
    return Scan(face, surface, surface.normals[around], surface.albedo[around], height_mm, pose.pixels_per_mm, *mesh)


def _outline(pose: Pose, shape: tuple[int, int]) -> Array:
    mean = mean_face()
    pixels = pose.project(points_of(mean.height_mm))[mean.region > 0]
    mask = np.zeros(shape, np.uint8)
    cv2.fillConvexPoly(mask, cv2.convexHull(pixels.round().astype(np.int32)), 1)
    # The grid ends in corners above the brows.
    return blurred(mask.astype(np.float32), _ROUNDING_MM * pose.pixels_per_mm) > 0.6
