"""Perfectly sequenced captures of simulated scenes, without the wait for any device."""

import zlib
from dataclasses import replace

import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.captures.capture import Capture
from trilume.core.devices.simulated.faults import NO_FAULTS, Faults
from trilume.core.devices.simulated.raster import grid_normals
from trilume.core.devices.simulated.renderer import render, view_of
from trilume.core.devices.simulated.scenes import Scene, Visitor
from trilume.core.devices.simulated.sheet import Placement
from trilume.core.devices.simulated.stage import record, true_camera, true_lights, true_response, wired_lamps

_SIZE = (256, 256)
_BRIGHT = 0.7


def render_capture(
    seed: int,
    yaw_deg: float = 0,
    pitch_deg: float = 0,
    roll_deg: float = 0,
    *,
    size: tuple[int, int] = _SIZE,
    faults: Faults = NO_FAULTS,
    lamp_count: int = 3,
    take: int = 0,
) -> Capture:
    """A capture of the generated person `seed`. Each `take` has its own noise."""
    scene = Visitor(seed, Placement(yaw_deg, pitch_deg, roll_deg))
    return render_scene(scene, size=size, faults=faults, lamp_count=lamp_count, take=take)


def render_scene(
    scene: Scene, *, size: tuple[int, int] = _SIZE, faults: Faults = NO_FAULTS, lamp_count: int = 3, take: int = 0
) -> Capture:
    """A well exposed capture of any scene, in 8-bit RGB. Faults that unfold in time have no effect."""
    camera, response = true_camera(size, faults), true_response(faults)
    layers = render(scene.sheet(), camera, size, wired_lamps(lamp_count, faults))
    weights = np.c_[np.full((lamp_count + 1, 2), (1, faults.daylight)), np.eye(lamp_count + 1, lamp_count, -1)]
    red = np.tensordot(weights, layers[:, ::2, ::2, 0], 1).max(0)
    weights *= _BRIGHT / max(np.percentile(red, 99), red.max() / 10)
    # Two pictures that shared their noise would look alike to anything that matches fine detail.
    rng = np.random.default_rng([take, zlib.crc32(repr(scene).encode())])
    ambient, *frames = (record(layers, row, response, rng) for row in weights)
    return Capture(np.stack(frames), true_lights(lamp_count, faults), ambient, camera, response)


def true_surface(scene: Scene, *, size: tuple[int, int] = _SIZE, faults: Faults = NO_FAULTS) -> tuple[Array, Array]:
    """The normals and the depth in mm that each pixel of `render_scene` shows; NaN on the wall."""
    surface = np.full((size[1], size[0], 4), np.nan, np.float32)
    if sheet := scene.sheet():
        view = view_of(replace(sheet, oversampling=1), true_camera(size, faults), size)
        seen = np.dstack([unit(view.of(grid_normals(sheet.points_mm))), -view.of(sheet.points_mm)[..., 2]])
        surface[view.box.slices] = np.where(view.grid[0, ..., None] < -1, np.nan, seen)
    return surface[..., :3], surface[..., 3]
