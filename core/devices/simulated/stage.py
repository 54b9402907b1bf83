"""The true calibration of a simulated rig, and its sensor."""

from functools import cache

import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.captures.camera import Camera
from trilume.core.captures.lights import Lights
from trilume.core.captures.response import Response
from trilume.core.devices.simulated.faults import Faults
from trilume.core.devices.simulated.raster import expose
from trilume.core.devices.simulated.renderer import Lamp
from trilume.core.devices.simulated.sheet import DISTANCE_MM, Placement

_SUBJECT_MM = np.array([0, 0, -DISTANCE_MM])
_RING_MM = 330
_FAR = 1000
_LAMP_LIGHT = 0.8
_UNEQUAL = (1.0, 0.72, 1.25, 0.9)
_NOISE = 0.003
_NOISE_VALUES = 1 << 17


def true_camera(size: tuple[int, int], faults: Faults) -> Camera:
    """A webcam's view in a wide frame; in a square or upright one, a head fills the picture."""
    width, height = size
    focal = 1.46 * height if width > height else 2.0 * width
    matrix = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
    return Camera(matrix, np.array([-0.18, 0.06, 0, 0, 0]) if faults.distortion else np.zeros(5), size)


def true_response(faults: Faults) -> Response:
    """The camera's tone curve."""
    if not faults.tone_curve:
        return Response("srgb")
    value = np.linspace(0, 1, 256)
    return Response("measured", tuple((0.08 * value + 0.62 * value**2 + 0.3 * value**6).tolist()))


def true_lights(count: int, faults: Faults) -> Lights:
    """Lamps on a ring round the lens, anticlockwise from the top, as they were before any was moved or swapped."""
    angles = np.pi / 2 + 2 * np.pi * np.arange(count) / count
    positions = _RING_MM * np.c_[np.cos(angles), np.sin(angles), np.zeros(count)]
    if faults.lamps_mm:
        positions = np.array(faults.lamps_mm, float)
    strengths = np.resize(_UNEQUAL, count) if faults.unequal_lamps else np.ones(count)
    return Lights(unit(positions - _SUBJECT_MM), strengths / strengths.mean(), positions if faults.near_lamps else None)


def wired_lamps(count: int, faults: Faults) -> list[Lamp]:
    """The lamp that each switch really lights."""
    lights = true_lights(count, faults)
    assert lights.strengths is not None
    distance = np.full(count, np.hypot(_RING_MM, DISTANCE_MM) * _FAR)
    if lights.positions_mm is not None:
        distance = np.linalg.norm(lights.positions_mm - _SUBJECT_MM, axis=1)
    positions = _SUBJECT_MM + distance[:, None] * lights.directions
    positions[0] = Placement(roll_deg=faults.moved_lamp_deg).rotation @ positions[0]
    powers = _LAMP_LIGHT * lights.strengths * np.mean(distance**2) * (np.arange(count) != faults.dead_lamp)
    lamps = [Lamp(*lamp, beam=6 * faults.narrow_beams) for lamp in zip(positions, powers.tolist(), strict=True)]
    if faults.swapped_wires:
        a, b = faults.swapped_wires
        lamps[a], lamps[b] = lamps[b], lamps[a]
    return lamps


def record(layers: Array, weights: Array, response: Response, rng: np.random.Generator) -> Array:
    """The noisy 8-bit RGB frame of a sum of layers, with one weight for each layer or for each row and layer."""
    count, rows = layers.shape[:2]
    flat = layers.reshape(count, rows, -1)
    weights = np.broadcast_to(weights, (rows, count)).astype(np.float32, order="C")
    starts = rng.integers(0, _NOISE_VALUES - flat.shape[2], (rows,))
    return expose(flat, weights, _noise(), starts, _pixel_values(response)).reshape(layers.shape[1:])


@cache
def _noise() -> Array:
    return _NOISE * np.random.default_rng(0).standard_normal(_NOISE_VALUES, np.float32)


@cache
def _pixel_values(response: Response) -> Array:
    """The pixel value for evenly spaced square roots of light."""
    light = response.linearise(np.arange(256, dtype=np.uint8)[None])[0]
    return np.interp(np.linspace(0, 1, 4096) ** 2, light, np.arange(256)).round().astype(np.uint8)
