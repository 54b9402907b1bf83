"""Draw meshes before a wall, once under the room's light and once under each lamp."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from trilume.core.arrays import Array, Box, unit
from trilume.core.captures.camera import Camera
from trilume.core.devices.simulated.mesh import PaintedMesh, transformed
from trilume.core.devices.simulated.raster import SHADOW_TEXEL_MM, interpolate, reflect, shade, unshadowed
from trilume.core.devices.simulated.sheet import DISTANCE_MM
from trilume.core.filters import blurred, resized
from trilume.core.triangles import rasterise

_SHADOW_TEXELS = 280
_LENS_BLUR_PX = 0.5
_SCATTER_MM = 2.0
_BOUNCE_MM = 14.0

POINT, NORMAL, OPENNESS, ALBEDO, TRANSLUCENCY, MATERIAL = slice(0, 3), slice(3, 6), 6, slice(7, 10), 11, 12
"""The planes of `Drawing.surface`."""


@dataclass(frozen=True, eq=False)
class Lamp:
    """A point of light."""

    position_mm: Array
    power: float
    """Its light on a white surface that faces it, times the square of their distance in mm."""
    beam: float = 0
    """The beam fades as this power of the cosine from its axis, which points at the subject's usual place."""


@dataclass(frozen=True, eq=False)
class Room:
    """What is round the rig."""

    wall: Array = field(default_factory=lambda: np.full((24, 32, 3), (0.1, 0.12, 0.145), np.float32))
    """A small picture of its albedo, which fills the frame."""
    wall_mm: float = 1900
    window: tuple[float, float, float] = (-0.45, 0.5, 0.75)
    """The direction that most daylight comes from."""


PLAIN_ROOM = Room()


@dataclass(frozen=True, eq=False)
class Drawing:
    """What each pixel inside `box` sees, at the meshes' oversampling."""

    box: Box
    surface: Array
    """(13, rows, columns), as `raster.interpolate` fills it; zero on the wall."""
    shininess: Array
    depth_mm: Array


def draw(meshes: Sequence[PaintedMesh], camera: Camera, size: tuple[int, int], over: Drawing | None = None) -> Drawing:
    """Project meshes through the camera, with its radial distortion. What is behind the drawing `over` stays out."""
    projections = [_projected(mesh.points_mm, camera) for mesh in meshes]
    if over:
        box, depth = over.box, over.depth_mm.copy()
    else:
        left, top, width, height = cv2.boundingRect(np.concatenate([points[:, :2] for points in projections]))
        box = Box(left - 2, top - 2, width + 5, height + 5).within(size[::-1])
        depth = np.full((box.height * meshes[0].oversampling, box.width * meshes[0].oversampling), 1e9, np.float32)
    fine = meshes[0].oversampling
    to_box = np.c_[np.diag([fine, fine, 1]), [(0.5 - box.left) * fine - 0.5, (0.5 - box.top) * fine - 0.5, 0]]
    projections = [transformed(points, to_box) for points in projections]
    counts = [len(mesh.triangles) for mesh in meshes]
    firsts = np.cumsum([1, *counts[:-1]]).tolist()
    seen, surface = np.zeros(depth.shape, np.int32), np.zeros((13, *depth.shape), np.float32)
    for mesh, points, first in zip(meshes, projections, firsts, strict=True):
        rasterise(points, mesh.triangles, first, depth, seen)
    for mesh, points, first in zip(meshes, projections, firsts, strict=True):
        vertices = cv2.hconcat([mesh.points_mm, mesh.normals, mesh.openness[:, None], mesh.texels])
        interpolate(points, mesh.triangles, first, seen, vertices, mesh.paint, mesh.slopes, surface)
    shininess = np.repeat(np.array([0, *(mesh.shininess for mesh in meshes)], np.float32), [1, *counts])
    return Drawing(box, surface, shininess.take(seen.ravel()), depth)


def render(
    meshes: Sequence[PaintedMesh], camera: Camera, size: tuple[int, int], lamps: Sequence[Lamp], room: Room = PLAIN_ROOM
) -> Array:
    """Linear RGB layers (rows, columns, 3) to be added up: what glows, the room's light, then each lamp's."""
    return render_labelled(meshes, camera, size, lamps, room)[0]


def render_labelled(
    meshes: Sequence[PaintedMesh], camera: Camera, size: tuple[int, int], lamps: Sequence[Lamp], room: Room = PLAIN_ROOM
) -> tuple[Array, Array]:
    """The layers of `render`, and the `Material` that each pixel shows."""
    materials = np.zeros(size[::-1], np.uint8)
    solids, lenses = [mesh for mesh in meshes if not mesh.transparent], [mesh for mesh in meshes if mesh.transparent]
    if not solids or not (drawing := draw(solids, camera, size)).depth_mm.size:
        return _wall(camera, size, lamps, room), materials
    box, surface, fine = drawing.box, drawing.surface, solids[0].oversampling
    materials[box.slices] = surface[MATERIAL, ::fine, ::fine]
    wall = (surface[MATERIAL] == 0).astype(np.float32)
    if solids[0].glows:
        images = {0: cv2.merge(list(surface[ALBEDO]))}
    else:
        pixels_per_mm = camera.focal_px / max(float(drawing.depth_mm.min()) + 30, 100)
        images = dict(enumerate([_daylit(surface, room), *_lamplit(drawing, solids, lamps, pixels_per_mm)], 1))
    if lenses:
        _glaze(images, materials[box.slices], draw(lenses, camera, size, drawing), lamps)
    del drawing, surface  # They are as large as the layers, and need not be held beside them.
    layers = _wall(camera, size, lamps, room)

    def to_pixels(image: Array) -> Array:
        return blurred(image if fine == 1 else resized(image, (box.width, box.height)), _LENS_BLUR_PX)

    wall = cv2.cvtColor(to_pixels(wall), cv2.COLOR_GRAY2RGB)
    for layer in layers[1:]:
        layer[box.slices] *= wall
    for number, image in images.items():
        layers[number][box.slices] += to_pixels(image)
    return layers, materials


def _projected(points: Array, camera: Camera) -> Array:
    depth = np.maximum(-points[:, 2], 1)
    x, y = points[:, 0] / depth, -points[:, 1] / depth
    k1, k2 = camera.distortion[:2].tolist()
    if k1 or k2:
        # The polynomial folds back on itself far outside the frame.
        squared = np.minimum(x * x + y * y, 1)
        stretch = 1 + squared * (k1 + k2 * squared)
        x, y = x * stretch, y * stretch
    (fx, _, cx), (_, fy, cy) = camera.matrix[:2].tolist()
    return cv2.merge([fx * x + cx, fy * y + cy, depth]).reshape(-1, 3)


def _daylit(surface: Array, room: Room) -> Array:
    facing = (0.75 * unit(np.array(room.window, np.float32))) @ surface[NORMAL].reshape(3, -1)
    light = (0.3 + np.maximum(facing, 0)).reshape(surface.shape[1:]) * surface[OPENNESS]
    return cv2.merge([albedo * light for albedo in surface[ALBEDO]])


def _lamplit(
    drawing: Drawing, meshes: Sequence[PaintedMesh], lamps: Sequence[Lamp], pixels_per_mm: float
) -> list[Array]:
    shape, surface = drawing.depth_mm.shape, drawing.surface.reshape(13, -1)
    skin = drawing.surface[TRANSLUCENCY]
    scatter_px = _SCATTER_MM * pixels_per_mm
    skin_nearby = blurred(skin, scatter_px) + np.float32(1e-6) if lamps and skin.any() else None
    casters, images = [mesh for mesh in meshes if mesh.casts_shadows], []
    for lamp in lamps:
        lit = unshadowed(surface, *_shadow_map(casters, lamp)) if casters else np.ones_like(surface[0])
        falling, mirrored = _shaded(surface, drawing.shininess, lit, lamp, meshes[0].sheen)
        scattered = around = falling
        if skin_nearby is not None:
            spread = blurred(falling.reshape(shape) * skin, scatter_px) / skin_nearby
            step = max(round(2 * scatter_px), 1)
            coarse = blurred(spread[::step, ::step], _BOUNCE_MM * pixels_per_mm / step)
            scattered, around = spread.ravel(), cv2.resize(coarse, shape[::-1]).ravel()
        images.append(reflect(surface, falling, scattered, around, mirrored).reshape(*shape, 3))
    return images


def _glaze(images: dict[int, Array], materials: Array, lenses: Drawing, lamps: Sequence[Lamp]) -> None:
    """Dim what is behind the lenses, and add each lamp's glare."""
    glass = np.flatnonzero(lenses.surface[MATERIAL] > 0)
    surface, shininess = lenses.surface.reshape(13, -1).take(glass, 1), lenses.shininess[glass]
    materials[np.unravel_index(glass, materials.shape)] = surface[MATERIAL]
    for image in images.values():
        image.reshape(-1, 3)[glass] *= surface[ALBEDO].T
    for number, lamp in enumerate(lamps, 2):
        glare = _shaded(surface, shininess, np.ones_like(shininess), lamp, 0.03)[1]
        images[number].reshape(-1, 3)[glass] += glare[:, None]


def _shaded(surface: Array, shininess: Array, lit: Array, lamp: Lamp, sheen: float) -> tuple[Array, Array]:
    if lamp.beam:
        lit = lit * _beam(surface[POINT].T, lamp)
    return shade(surface, shininess, lit, np.array([*lamp.position_mm, lamp.power], np.float32), float(sheen))


def _wall(camera: Camera, size: tuple[int, int], lamps: Sequence[Lamp], room: Room) -> Array:
    rows, columns = room.wall.shape[:2]
    rays = camera.view(Box(0, 0, *size), (columns, rows)).rays(np.arange(columns), np.arange(rows)[:, None])
    points, lights = rays * room.wall_mm, [1 + 0.6 * rays[..., 1] - 0.5 * rays[..., 0]]
    for lamp in lamps:
        towards = lamp.position_mm - points
        light = lamp.power * towards[..., 2] / np.einsum("...i,...i", towards, towards) ** 1.5
        lights.append(light * _beam(points, lamp) if lamp.beam else light)
    layers = np.zeros((len(lamps) + 2, size[1], size[0], 3), np.float32)
    for layer, light in zip(layers[1:], lights, strict=True):
        cv2.resize(room.wall * np.maximum(light, 0).astype(np.float32)[..., None], size, layer)
    return layers


def _beam(points: Array, lamp: Lamp) -> Array:
    axis = unit(np.array([0, 0, -DISTANCE_MM]) - lamp.position_mm)
    return (np.maximum(unit(points - lamp.position_mm) @ axis, 0) ** lamp.beam).astype(np.float32)


def _shadow_map(meshes: Sequence[PaintedMesh], lamp: Lamp) -> tuple[Array, Array]:
    """The way into a lamp's depth map, and the map. Its rays are taken as parallel over something a head's size."""
    centre = meshes[0].points_mm[::50].mean(0)
    x, y, z = towards = unit(lamp.position_mm - centre)
    right, down = unit(np.array([(z, 0, -x), (x * y, -x * x - z * z, y * z)])) / SHADOW_TEXEL_MM
    axes = np.array([right, down, -towards])
    to_lamp = np.c_[axes, np.array([_SHADOW_TEXELS / 2, _SHADOW_TEXELS / 2, 0]) - axes @ centre].astype(np.float32)
    nearest = np.full((_SHADOW_TEXELS, _SHADOW_TEXELS), 1e9, np.float32)
    seen = np.empty(nearest.shape, np.int32)
    for mesh in meshes:
        rasterise(transformed(mesh.points_mm, to_lamp), mesh.triangles, 0, nearest, seen)
    return to_lamp, nearest
