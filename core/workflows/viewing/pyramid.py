"""Maps drawn at the size of the screen, so that the time that a view takes does not grow with the scan."""

from dataclasses import dataclass

import cv2
import numpy as np

from trilume.core.arrays import Array

_SMALLEST_SIDE = 128


@dataclass(frozen=True)
class Viewport:
    """A screen of `size` (width, height) pixels, with the map's pixel `centre` (column, row) in its middle."""

    size: tuple[int, int]
    centre: tuple[float, float]
    scale: float
    """Screen pixels to one of the map's."""

    def to_screen(self, pixels: Array) -> Array:
        """Where (..., 2) columns and rows of the map are shown."""
        return (pixels - np.array(self.centre)) * self.scale + (np.array(self.size) - 1) / 2

    def to_map(self, spots: Array) -> Array:
        """The reverse."""
        return (spots - (np.array(self.size) - 1) / 2) / self.scale + self.centre

    def sample(self, image: Array, step: int = 1) -> Array:
        """What the screen shows of an image whose pixels are `step` of the map's wide; zero beside it."""
        zoom, origin = self.scale * step, self.to_screen(np.full(2, (step - 1) / 2))
        matrix = np.array([[zoom, 0, origin[0]], [0, zoom, origin[1]]])
        return cv2.warpAffine(image, matrix, self.size, flags=cv2.INTER_LINEAR)


class Pyramid:
    """An image, with copies at half its size, a quarter, and so on."""

    def __init__(self, image: Array) -> None:
        self.levels = [image]
        while max(image.shape[:2]) > _SMALLEST_SIDE and min(image.shape[:2]) > 1:
            even = image[: len(image) // 2 * 2, : image.shape[1] // 2 * 2]
            self.levels.append(image := cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))

    def level(self, scale: float) -> tuple[Array, int]:
        """The copy that suits this many screen pixels to one of the image's, and how wide its pixels are."""
        number = int(np.clip(np.floor(0.35 - np.log2(scale)), 0, len(self.levels) - 1))
        return self.levels[number], 1 << number

    def seen(self, viewport: Viewport) -> Array:
        """What the screen shows of it."""
        return viewport.sample(*self.level(viewport.scale))
