"""The head's skin, unrolled flat at a texel to the mm, and the means to paint on it."""

from functools import cache
from typing import Any

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.devices.simulated.people.model import SKIN, head_model
from trilume.core.filters import blurred
from trilume.core.kernels import kernel

_LEFT_MM, _TOP_MM = -160, 112
_AXIS_MM, _RADIUS_MM = -77, 85
_NOISE_TEXELS = 512
SHAPE = 320, 321
_TILE_TEXELS = _NOISE_TEXELS + max(SHAPE)


class Patch:
    """A part of the canvas, as wide to the left as to the right. `x` runs round the head from the nose, `y` up from
    the eyes; on the face they are close to the mm of a front view."""

    def __init__(self, half_width_mm: int, top_mm: int, bottom_mm: int) -> None:
        self.x = np.arange(-half_width_mm, half_width_mm + 1, dtype=np.float32)
        self.y = np.arange(top_mm, bottom_mm, -1, dtype=np.float32)[:, None]
        self.shape = self.y.size, self.x.size
        self._top, self._left = _TOP_MM - top_mm, -half_width_mm - _LEFT_MM
        self.slices = slice(self._top, self._top + self.y.size), slice(self._left, self._left + self.x.size)

    def spot(self, x_mm: float, y_mm: float, width_mm: float, height_mm: float) -> Array:
        """A Gaussian, with its mirror image."""
        return bell(abs(self.x) - x_mm, width_mm) * bell(self.y - y_mm, height_mm)

    def paint(self, canvas: Array, cover: Array, coat: Any) -> None:
        """Blend the six values of a `mesh.coat`, or the first few of them, into the canvas by `cover`."""
        values = np.array(coat, np.float32)
        _blend(canvas, self._top, self._left, np.ascontiguousarray(cover, np.float32), values)


WHOLE = Patch(-_LEFT_MM, _TOP_MM, _TOP_MM - SHAPE[0])


def ramp(values: Array, start: float, end: float) -> Array:
    """A smooth step from 0 at `start` to 1 at `end`."""
    share = ((values - start) / (end - start)).clip(0, 1)
    return share * share * (3 - 2 * share)


def bell(values: Array, width: float) -> Array:
    """A Gaussian of height 1. Its tails stop short of the numbers that are too small to multiply quickly."""
    return np.exp(np.maximum(-0.5 / width**2 * values * values, -20))


def between(colours: Array, share: float) -> Array:
    """The colour at this share of the way through a list of them."""
    return np.array([np.interp(share, np.linspace(0, 1, len(colours)), channel) for channel in colours.T])


def noise(rng: np.random.Generator, shape: tuple[int, ...], across: float, down: float | None = None) -> Array:
    """Smooth noise of unit spread, whose blotches are about this many texels in radius."""
    top, left = rng.integers(0, _NOISE_TEXELS, 2)
    cells, spread = _noise_cells(across, down or across)
    return _enlarged(cells)[top : top + shape[0], left : left + shape[1]] / spread


@cache
def skin_texels() -> Array:
    """Where on the canvas each vertex of the skin lies."""
    x, y, z = head_model().parts[SKIN].mean_mm.T
    angle = np.arctan2(x, z - _AXIS_MM)
    # Little is seen behind the ears, so it gets little of the canvas.
    angle += 0.65 * (angle.clip(-np.pi / 2, np.pi / 2) - angle)
    return np.stack([_RADIUS_MM * angle - _LEFT_MM, _TOP_MM - y], 1)


def at_vertices(picture: Array) -> Array:
    """A map over the whole canvas, at each vertex of the skin."""
    return cv2.remap(picture, skin_texels()[None], None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]


def slopes_of(relief_mm: Array) -> Array:
    """What `PaintedMesh.slopes` holds for a map of heights."""
    return cv2.merge([cv2.Sobel(relief_mm, -1, *order, ksize=1, scale=0.5) for order in ((1, 0), (0, 1))])


@cache
def _noise_cells(across: float, down: float) -> tuple[Array, np.float32]:
    """Kept small, since the dozen kinds would hold 30 MB once enlarged; and the spread that they will then have."""
    cells = np.random.default_rng([int(10 * across), int(10 * down)]).standard_normal(
        (int(_TILE_TEXELS / max(down, 1)), int(_TILE_TEXELS / max(across, 1))), np.float32
    )
    cells = blurred(cells, min(across, 1))
    return cells, _enlarged(cells).std()


def _enlarged(cells: Array) -> Array:
    size = _TILE_TEXELS, _TILE_TEXELS
    return cells if cells.shape == size else cv2.resize(cells, size, interpolation=cv2.INTER_CUBIC)


@kernel
def _blend(canvas: Array, top: int, left: int, cover: Array, coat: Array) -> None:
    for row in range(cover.shape[0]):
        for column in range(cover.shape[1]):
            share, y, x = min(cover[row, column], np.float32(1)), np.uint32(top + row), np.uint32(left + column)
            if share > 0.004:
                for n in range(min(len(coat), 5)):
                    canvas[y, x, n] += share * (coat[n] - canvas[y, x, n])
                if len(coat) > 5 and share > 0.4:
                    canvas[y, x, 5] = coat[5]
