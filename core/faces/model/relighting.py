"""How a face looks under any light, and the detail of a picture that light changes least."""

from functools import cache

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.filters import blurred, resized
from trilume.core.kernels import kernel

_ROOM_LIGHT = 0.08
_PENUMBRA_MM = 3.0


@cache
def light_directions() -> Array:
    """Unit vectors spread evenly in the face's axes, from straight ahead to a little behind the ears."""
    index = np.arange(72) + 0.5
    z, turn = 1 - 1.45 * index / len(index), np.pi * (3 - np.sqrt(5)) * index
    return np.column_stack([np.sqrt(1 - z * z) * np.cos(turn), np.sqrt(1 - z * z) * np.sin(turn), z]).astype(np.float32)


def lit(normals: Array, height_mm: Array, step_mm: float, light: Array) -> Array:
    """The shading of a white face by one distant lamp, with its shadows, and a little light from the room."""
    direct = np.maximum(normals @ light, 0) * _sunlit(height_mm, step_mm, light)
    return direct + _ROOM_LIGHT * (0.4 + 0.6 * np.maximum(normals[..., 2], 0))


def logarithm(light: Array) -> Array:
    """The log of a linear picture, eased near black, where there is only noise."""
    return cv2.log(np.maximum(light, 0) + np.float32(0.03 * cv2.mean(light)[0] + 1e-5))


def detail(log_image: Array, fine: float, coarse: float) -> Array:
    """The band between two blurs, at even contrast: shadow edges then count for no more than the skin beside them."""
    smooth = blurred(log_image, fine) if fine else log_image
    band = smooth - blurred(smooth, coarse)
    size = blurred(np.abs(band), 1.5 * coarse)
    return np.tanh(0.6 * band / (size + np.float32(0.3 * cv2.mean(size)[0] + 0.0015)))


def texture(log_image: Array, size: tuple[int, int]) -> Array:
    """Per cell: which way its edges run, whichever side is the brighter, and whether it is darker than its surround."""
    fine = resized(log_image, (2 * size[0], 2 * size[1]))
    x, y = cv2.Sobel(fine, -1, 1, 0, scale=1 / 8), cv2.Sobel(fine, -1, 0, 1, scale=1 / 8)
    length = cv2.magnitude(x, y)
    scale = 1 / ((length + 1e-4) * (length + blurred(length, 2) + 0.005))
    return resized(cv2.merge([2 * x * y * scale, (x * x - y * y) * scale, 0.65 * detail(fine, 0.4, 3)]), size)


@kernel
def _sunlit(height: Array, step: float, light: Array) -> Array:
    """Sweep away from the lamp, carrying the height below which all is in shadow."""
    dx, dy = light[0], -light[1]
    source = height if abs(dy) >= abs(dx) else height.T
    along, across = (dy, dx) if abs(dy) >= abs(dx) else (dx, dy)
    lines, length = source.shape
    out = np.ones((lines, length), np.float32)
    if abs(along) > 1e-3:
        drift, drop = across / abs(along), step * light[2] / abs(along)
        horizon = np.full(length, -1e4, np.float32)
        for n in range(lines):
            line, before = lines - 1 - n if along > 0 else n, horizon.copy()
            for i in range(length):
                at = min(max(i + drift, 0), length - 1.001)
                shadow = before[int(at)] + (at - int(at)) * (before[int(at) + 1] - before[int(at)]) - drop
                out[line, i] = min(max(1 - (shadow - source[line, i]) / _PENUMBRA_MM, 0), 1)
                horizon[i] = max(shadow, source[line, i])
    return out if abs(dy) >= abs(dx) else out.T.copy()
