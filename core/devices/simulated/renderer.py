"""Draw a sheet before a wall, once under the room's light and once under each lamp."""

from dataclasses import dataclass

import cv2
import numpy as np

from trilume.core.arrays import Array, Box, unit
from trilume.core.captures.camera import Camera
from trilume.core.devices.simulated.raster import grid_normals, rasterise, shade, unshadowed
from trilume.core.devices.simulated.sheet import DISTANCE_MM, Sheet
from trilume.core.filters import blurred, resized

_WALL_MM = 1900
_WALL_COLOUR = (0.1, 0.12, 0.145)
_WINDOW = unit(np.array([-0.45, 0.5, 0.75]))
_SHADOW_TEXEL_MM = 1.5
_SHADOW_TEXELS = 240
_LENS_BLUR_PX = 0.5


@dataclass(frozen=True, eq=False)
class Lamp:
    """A point of light."""

    position_mm: Array
    power: float
    """Its light on a white surface that faces it, times the square of their distance in mm."""
    beam: float = 0
    """The beam fades as this power of the cosine from its axis, which points at the subject's usual place."""


@dataclass(frozen=True, eq=False)
class View:
    """What each pixel inside `box` sees of a sheet."""

    box: Box
    grid: Array
    """The sheet's column and row, at its oversampling."""

    def of(self, values: Array) -> Array:
        """A map over the sheet's grid as the camera sees it; zero beside the sheet."""
        return cv2.remap(values, self.grid[0], self.grid[1], cv2.INTER_LINEAR)


def view_of(sheet: Sheet, camera: Camera, size: tuple[int, int]) -> View:
    """Project a sheet through the camera, with its radial distortion."""
    depth = np.maximum(-sheet.points_mm[..., 2], 1)
    x, y = sheet.points_mm[..., 0] / depth, -sheet.points_mm[..., 1] / depth
    # The polynomial folds back on itself far outside the frame.
    squared = np.minimum(x * x + y * y, 1)
    k1, k2 = camera.distortion[:2].tolist()
    stretch = 1 + squared * (k1 + k2 * squared)
    (fx, _, cx), (_, fy, cy) = camera.matrix[:2].tolist()
    x, y = fx * x * stretch + cx, fy * y * stretch + cy
    left, top = int(x.min()) - 2, int(y.min()) - 2
    box = Box(left, top, int(x.max()) + 3 - left, int(y.max()) + 3 - top).within(size[::-1])
    fine = sheet.oversampling
    projected = np.dstack([(x - box.left + 0.5) * fine - 0.5, (y - box.top + 0.5) * fine - 0.5, depth])
    return View(box, rasterise(projected, box.height * fine, box.width * fine)[:2])


def render(sheet: Sheet | None, camera: Camera, size: tuple[int, int], lamps: list[Lamp]) -> Array:
    """Linear RGB layers (rows, columns, 3) to be added up: what glows, the room's light, then each lamp's."""
    layers = _wall(camera, size, lamps)
    if sheet is None:
        return layers
    view = view_of(sheet, camera, size)
    if not view.grid.size:
        return layers

    def to_pixels(image: Array) -> Array:
        return blurred(resized(image, (view.box.width, view.box.height)), _LENS_BLUR_PX)

    cover = view.of(np.ones(sheet.colour.shape[:2], np.float32))
    wall = cv2.merge([1 - to_pixels(cover)] * 3)
    colour = view.of(sheet.colour)
    for layer in layers:
        layer[view.box.slices] *= wall
    if sheet.glows:
        layers[0][view.box.slices] += to_pixels(colour)
        return layers

    normals = grid_normals(sheet.points_mm)
    seen_points, seen_normals = view.of(sheet.points_mm), view.of(normals)
    daylight = 0.3 + 0.75 * np.maximum(seen_normals @ _WINDOW.astype(np.float32), 0)
    layers[1][view.box.slices] += to_pixels(colour * cv2.merge([daylight] * 3))
    for layer, lamp in zip(layers[2:], lamps, strict=True):
        lit = (cover > 0.999).astype(np.float32)
        if sheet.casts_shadows:
            lit *= view.of(_unshadowed(sheet.points_mm, normals, lamp))
        if lamp.beam:
            lit *= _beam(seen_points, lamp)
        image = shade(
            seen_points, seen_normals, colour, lit, lamp.position_mm, lamp.power, sheet.gloss, sheet.shininess
        )
        layer[view.box.slices] += to_pixels(image)
    return layers


def _wall(camera: Camera, size: tuple[int, int], lamps: list[Lamp]) -> Array:
    coarse = camera.view(Box(0, 0, *size), (32, 24))
    rays = coarse.rays(np.arange(32), np.arange(24)[:, None]).astype(np.float32)
    points, normals = rays * _WALL_MM, np.full(rays.shape, (0, 0, 1), np.float32)
    colour = np.full(rays.shape, _WALL_COLOUR, np.float32)
    images = [colour * (1 + 0.6 * rays[..., 1:2] - 0.5 * rays[..., :1])]
    images += [
        shade(points, normals, colour, _beam(points, one), one.position_mm, one.power, 0.0, 1.0) for one in lamps
    ]
    layers = np.zeros((len(lamps) + 2, size[1], size[0], 3), np.float32)
    for layer, image in zip(layers[1:], images, strict=True):
        cv2.resize(image, size, layer)
    return layers


def _beam(points: Array, lamp: Lamp) -> Array:
    axis = unit(np.array([0, 0, -DISTANCE_MM]) - lamp.position_mm)
    return (np.maximum(unit(points - lamp.position_mm) @ axis, 0) ** lamp.beam).astype(np.float32)


def _unshadowed(points: Array, normals: Array, lamp: Lamp) -> Array:
    """Cast shadows from a depth map, taking the lamp's rays as parallel over something the size of a head."""
    centre = points[len(points) // 2].mean(0)
    towards = unit(lamp.position_mm - centre)
    right = unit(np.cross([0, 1, 0], towards))
    axes = np.array([right / _SHADOW_TEXEL_MM, np.cross(right, towards) / _SHADOW_TEXEL_MM, -towards])
    to_lamp = np.c_[axes, np.array([_SHADOW_TEXELS / 2, _SHADOW_TEXELS / 2, 0]) - axes @ centre]
    nearest = rasterise(cv2.transform(points[::2, ::2], to_lamp), _SHADOW_TEXELS, _SHADOW_TEXELS)[2]
    # Lifting each point off the surface keeps a steep slope from shadowing itself.
    return unshadowed(cv2.transform(cv2.scaleAdd(normals, _SHADOW_TEXEL_MM, points), to_lamp), nearest)
