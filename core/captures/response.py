"""From stored pixel values to light."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

import cv2
import numpy as np

from trilume.core.arrays import Array

_CLIPPED = 0.99


@dataclass(frozen=True)
class Response:
    """A camera's tone curve."""

    name: Literal["linear", "srgb", "measured"] = "srgb"
    curve: tuple[float, ...] = ()
    """For `measured`: the light, 0 to 1, at evenly spaced pixel values from black to white."""
    white: int | None = None
    """The value at which the sensor clips, where that is not the largest that the pixel type holds."""

    def linearise(self, pixels: Array) -> Array:
        """One 8- or 16-bit image, grey or RGB, as float32 grey light from 0 to 1."""
        light = self.light(pixels)
        return cv2.cvtColor(light, cv2.COLOR_RGB2GRAY) if light.ndim == 3 else light

    def light(self, pixels: Array) -> Array:
        """The same, channel by channel."""
        table = _table(self, np.iinfo(pixels.dtype).max)
        return cv2.LUT(pixels, table) if pixels.dtype == np.uint8 else table[pixels]

    def clipped(self, pixels: Array) -> Array:
        """Where any channel of one image has reached white."""
        over = pixels >= int(_CLIPPED * (self.white or np.iinfo(pixels.dtype).max))
        return over[..., 0] | over[..., 1] | over[..., 2] if over.ndim == 3 else over


@cache
def _table(response: Response, largest: int) -> Array:
    value = np.minimum(np.arange(largest + 1) / (response.white or largest), 1)
    if response.name == "srgb":
        value = np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)
    elif response.name == "measured":
        value = np.interp(value, np.linspace(0, 1, len(response.curve)), response.curve)
    return value.astype(np.float32)
