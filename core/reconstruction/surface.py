"""From a capture or a normal map to a surface, for any object."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from trilume.core.arrays import Array, Box
from trilume.core.captures.camera import Camera
from trilume.core.captures.capture import Capture
from trilume.core.captures.shading import Shading, shading_of, undistorted
from trilume.core.errors import InputError
from trilume.core.filters import resized
from trilume.core.progress import Progress, silent
from trilume.core.reconstruction.colour import colour_albedo
from trilume.core.reconstruction.depth.body import body_of
from trilume.core.reconstruction.depth.integration import integrate
from trilume.core.reconstruction.normals.distance import distance_map
from trilume.core.reconstruction.normals.per_pixel import MANY_LIGHTS
from trilume.core.reconstruction.normals.plausibility import judging_scale, plausibility
from trilume.core.reconstruction.normals.solver import THOROUGH, Normals, plain_normals, solve_normals
from trilume.core.reconstruction.normals.stripes import destriped
from trilume.core.reconstruction.registration import registered
from trilume.core.reconstruction.silhouette import silhouette

_MARGIN = 4
_REGISTERED_PIXELS = 500_000
_MOST_LIGHTS_MOVING = 8
"""Whatever sits for more lights than this is an object, which stays put."""
DOUBTFUL = 0.2
"""The confidence below which a normal is not to be relied on."""

Scale = Literal["lamps", "face", "width"]


@dataclass(frozen=True, eq=False)
class Surface:
    """float32 maps over the undistorted frame. Normals and depth are NaN where there is no surface, the rest 0."""

    normals: Array
    albedo: Array | None
    """Grey; None for a surface made from a normal map."""
    depth: Array
    """Distance from the camera in `unit`; without a camera, from the nearest point."""
    confidence: Array
    camera: Camera | None
    colour: Array | None = None
    """The albedo in linear RGB, (rows, columns, 3), where the frames have colour."""
    scale_from: Scale | None = None
    """What gave the size in millimetres, if anything did."""
    pixel_size: float = 1.0
    """Without a camera, the width of a pixel in `unit`."""

    @property
    def unit(self) -> Literal["mm", "px", "relative"]:
        """Of depth and of points. A relative unit is about as wide as a pixel on the surface."""
        return "mm" if self.scale_from else "px" if self.camera is None else "relative"

    @property
    def doubtful(self) -> float:
        """The share of the surface whose confidence is below `DOUBTFUL`."""
        inside = np.isfinite(self.depth)
        return float((self.confidence[inside] < DOUBTFUL).mean()) if inside.any() else 0.0

    @cached_property
    def body(self) -> Array:
        """Where the surface is, less stray points and small floating pieces."""
        return body_of(self.depth, self.confidence >= DOUBTFUL, self.camera, self.pixel_size)

    @property
    def width(self) -> float:
        """From the body's leftmost point to its rightmost, in `unit`."""
        rows = np.flatnonzero(self.body.any(1))
        left, right = self.body[rows].argmax(1), self.body.shape[1] - 1 - self.body[rows, ::-1].argmax(1)
        return float(self.points(right, rows)[:, 0].max() - self.points(left, rows)[:, 0].min())

    def points(self, columns: Array, rows: Array, depth: Array | None = None) -> Array:
        """(..., 3) in `unit`: the surface at whole pixels, or what lies at `depth` behind them."""
        depth = self.depth[rows, columns] if depth is None else depth
        across, down = np.asarray(columns, np.float32), np.asarray(rows, np.float32)
        if self.camera is not None:
            return self.camera.rays(across, down) * np.asarray(depth)[..., None]
        height, width = self.depth.shape
        x, y = (across - (width - 1) / 2) * self.pixel_size, ((height - 1) / 2 - down) * self.pixel_size
        return np.stack(np.broadcast_arrays(x, y, -depth), -1)

    def scaled(self, mm_per_unit: float, scale_from: Scale) -> "Surface":
        """The same surface in millimetres."""
        size = self.pixel_size * mm_per_unit
        return replace(self, depth=self.depth * np.float32(mm_per_unit), scale_from=scale_from, pixel_size=size)

    def with_width(self, width_mm: float) -> "Surface":
        """The same surface in millimetres, given how wide it is."""
        if not 1e-6 < width_mm < 1e9:
            raise InputError(f"the width must be a positive number of millimetres, not {width_mm}")
        if not self.body.any() or self.width <= 0:
            raise InputError("the surface is one pixel wide, so a width cannot give its scale")
        return self.scaled(width_mm / self.width, "width")


def reconstruct(capture: Capture, mask: Array | None = None, progress: Progress = silent) -> Surface:
    """The surface inside `mask`, which lies over the frames as recorded, or else of whatever answers the lamps."""
    progress(0, 100)
    capture, mask = _canonical(capture), capture.mask if mask is None else mask
    box, inside, camera, solved, distance_mm = _solved(capture, mask, _stage(progress, 5, 60))
    depth = integrate(solved.normals, inside, camera, solved.confidence, _stage(progress, 60, 100))
    if distance_mm is not None:
        depth *= np.median(distance_mm[inside] / depth[inside])

    def framed(part: Array, outside: float) -> Array:
        part[~inside] = outside
        if inside.shape == capture.shape:
            return part
        whole = np.full(capture.shape + part.shape[2:], outside, np.float32)
        whole[box.slices] = part
        return whole

    normals, albedo = framed(solved.normals, np.nan), framed(solved.albedo, 0)
    return Surface(
        normals,
        albedo,
        framed(depth, np.nan),
        framed(solved.confidence, 0),
        capture.camera and replace(capture.camera, distortion=np.zeros(5)),
        colour_albedo(capture, normals, albedo),
        None if distance_mm is None else "lamps",
    )


def surface_of_normals(
    normals: Array, mask: Array | None = None, camera: Camera | None = None, progress: Progress = silent
) -> Surface:
    """The surface of a normal map that is free of lens distortion: inside `mask`, or wherever it is not NaN."""
    known = np.isfinite(normals.sum(-1))
    mask = known if mask is None else _checked(mask, known.shape)
    if not (known & mask).any():
        raise InputError("there are no normals inside the mask")
    depth = integrate(normals, mask, camera, progress=progress)
    normals = np.where(mask[..., None], normals, np.nan).astype(np.float32, copy=False)
    return Surface(normals, None, depth, (known & mask).astype(np.float32), camera)


def _solved(
    capture: Capture, mask: Array | None, progress: Progress
) -> tuple[Box, Array, Camera | None, Normals, Array | None]:
    """The box around the subject, and within it the mask, the camera and the normals."""
    shading = destriped(shading_of(capture))
    if mask is None:
        mask = silhouette(shading)
    else:
        mask = undistorted(_checked(mask, capture.shape)[None].astype(np.uint8), capture.camera)[0] > 0
    if not (mask & (shading.images.max(0) > 0)).any():
        raise InputError("nothing in view answers the lamps")
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    box = Box(left - _MARGIN, top - _MARGIN, width + 2 * _MARGIN, height + 2 * _MARGIN).within(mask.shape)
    mask = mask[box.slices]
    if mask.shape != shading.shape:
        shading = shading.view(box)
    if len(shading.lights) <= _MOST_LIGHTS_MOVING:
        shading = _steadied(shading, mask)
    distance_mm = distance_map(shading, mask)
    solved = solve_normals(shading, mask, distance_mm, THOROUGH, progress)
    np.multiply(solved.confidence, _plausibility(shading, mask, distance_mm, solved), out=solved.confidence)
    return box, mask, shading.camera, solved, distance_mm


def _canonical(capture: Capture) -> Capture:
    """The same capture whatever the order of its lights, and whether or not an editor has saved grey as RGB."""
    frames, ambient, lights = capture.frames, capture.ambient, capture.lights
    if frames.ndim == 4 and all(np.array_equal(frame[..., 0], frame[..., c]) for frame in frames for c in (1, 2)):
        grey = None if ambient is None else cv2.cvtColor(ambient, cv2.COLOR_RGB2GRAY)
        frames, ambient = np.ascontiguousarray(frames[..., 0]), grey
    # A sum over many lights does not depend on their order, and a copy of their frames would be large.
    order = np.lexsort(lights.directions.round(3).T) if len(lights) <= _MOST_LIGHTS_MOVING else slice(None)
    return replace(capture, frames=frames[order], ambient=ambient, lights=lights.chosen(order))


def _steadied(shading: Shading, mask: Array) -> Shading:
    """With the subject's movement undone. In large frames it is found on a smaller copy, and taken as a shift."""
    scale = (_REGISTERED_PIXELS / mask.size) ** 0.5
    if scale > 0.5:
        return registered(shading, mask)[0]
    small = shading.view(Box(0, 0, *mask.shape[::-1]), scale)
    moved = registered(small, resized(mask.view(np.uint8), small.shape[::-1]) > 0)[0] is not small
    return registered(shading, mask)[0] if moved else shading


def _plausibility(shading: Shading, mask: Array, distance_mm: Array | None, solved: Normals) -> Array:
    size = max(round(mask.shape[1] * (scale := judging_scale(mask))), 1), max(round(mask.shape[0] * scale), 1)
    inside = resized(mask.view(np.uint8), size).astype(np.float32)
    if len(shading.lights) >= MANY_LIGHTS:
        return plausibility(resized(solved.normals, size), inside, mask.shape)
    small = shading.view(Box(0, 0, *mask.shape[::-1]), scale)
    plain = plain_normals(small, None if distance_mm is None else resized(distance_mm, size))
    return plausibility(plain.normals, inside * plain.confidence, mask.shape)


def _checked(mask: Array, shape: tuple[int, ...]) -> Array:
    if mask.shape != shape:
        raise InputError(f"the mask has the shape {mask.shape}, but the images {shape}")
    return mask.astype(bool, copy=False)


def _stage(progress: Progress, start: int, end: int) -> Progress:
    return lambda done, total: progress(start + (end - start) * done // total, 100)
