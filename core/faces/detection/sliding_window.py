"""Slide small templates over an image at every size that a face can have."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.camera import Camera
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.model.mean_head import mean_head
from trilume.core.filters import resized
from trilume.core.kernels import loops

SHORT_SIDE = 240
"""The pixels on a frame's shorter side that the smallest faces need."""
CELL_MM = 7
_CELLS_ACROSS, _CELLS_DOWN, _CELLS_ABOVE_EYES = 13, 15, 4
_PIVOT_BELOW_EYES_MM = 25
_MARGIN = 2
_APART = np.ones((3, 3), np.uint8)
_LEAST_ENERGY = np.float32(0.05 * _CELLS_DOWN * _CELLS_ACROSS)


@dataclass(frozen=True)
class FaceSizes:
    """Chosen to reach from a tight crop to a face a metre from a wide webcam."""

    step: float = 1.2
    """From one size to the next: as far as supervised descent makes good."""
    narrowest_mm: float = 95
    widest_mm: float = 850
    """The frame's shorter side spans between these lengths at the face."""
    fewest_pixels_per_mm: float = 0.4


SIZES = FaceSizes()

Features = Callable[[Array, tuple[int, int]], Array]
"""Turns an image into (rows, columns, channels) features at a size given in cells."""


class Spot(NamedTuple):
    """A place that looks like a face."""

    score: float
    column: float
    row: float
    pixels_per_mm: float
    yaw_deg: float
    roll_deg: float

    def pose(self, camera: Camera) -> Pose:
        """The pose to start a fit from."""
        return Pose.at(camera, self.column, self.row, self.pixels_per_mm, self.yaw_deg, self.roll_deg)


def scan_scale(shape: tuple[int, ...], short_side: int = SHORT_SIDE) -> float:
    """By how much to shrink a frame before looking for faces. A whole factor is the quickest to average by."""
    return 1 / max(round(min(shape) / short_side), 1)


def turned_head(maps: Array, yaw_deg: float, roll_deg: float) -> Array:
    """(rows, columns, channels) maps of the mean head as seen when it is turned and rolled, on the same 1 mm grid."""
    head, yaw = mean_head(), np.radians(yaw_deg)
    columns = np.arange(maps.shape[1], dtype=np.float32)
    moved = (columns - head.origin[0]) * np.cos(yaw) + np.nan_to_num(head.height_mm, nan=-80) * np.sin(yaw)
    # Where the nose covers the cheek, the nose wins.
    visible = np.maximum.accumulate(moved, 1) if yaw > 0 else np.minimum.accumulate(moved[:, ::-1], 1)[:, ::-1]
    source = np.array([np.interp(columns - head.origin[0], row, columns) for row in visible], np.float32)
    rows = np.indices(source.shape, np.float32)[0]
    turned = cv2.remap(maps, source, rows, cv2.INTER_LINEAR)
    roll = cv2.getRotationMatrix2D((head.origin[0], head.origin[1] + _PIVOT_BELOW_EYES_MM), roll_deg, 1)
    return cv2.warpAffine(turned, roll, source.shape[::-1], borderMode=cv2.BORDER_REPLICATE).reshape(maps.shape)


def template_of(view: Array, features: Features) -> Array:
    """The features of the middle of a view of the mean head: (channels, cells down, cells across)."""
    column, row = mean_head().origin
    return window_at(view, features, (column, row + _PIVOT_BELOW_EYES_MM), 1)


def window_at(
    image: Array, features: Features, pivot: Array | tuple[float, float], pixels_per_mm: float, roll_deg: float = 0
) -> Array:
    """(channels, cells down, cells across) as `scan` sees them, with the image rolled about a face's `pivot_of`."""
    size = _CELLS_ACROSS + 6, _CELLS_DOWN + 6
    warp = cv2.getRotationMatrix2D((float(pivot[0]), float(pivot[1])), roll_deg, 1 / pixels_per_mm)
    warp[:, 2] += np.array([CELL_MM * size[0] // 2, CELL_MM * (_CELLS_ABOVE_EYES + 3) + _PIVOT_BELOW_EYES_MM]) - pivot
    view = cv2.warpAffine(image, warp, (CELL_MM * size[0], CELL_MM * size[1]), borderMode=cv2.BORDER_REPLICATE)
    return features(view, size)[3:-3, 3:-3].transpose(2, 0, 1)


def pivot_of(pose: Pose) -> Array:
    """The column and row, in the middle of a face, about which templates are rolled."""
    roll = math.radians(pose.roll_deg)
    arm = _PIVOT_BELOW_EYES_MM * pose.pixels_per_mm * np.array([math.sin(roll), math.cos(roll)])
    return pose.project(np.zeros((1, 1, 3)))[0, 0] + arm


def scan(
    image: Array,
    features: Features,
    by_turn: Mapping[tuple[int, int], Array],
    most: int,
    shrunk: float,
    size_bonus: float = 0,
    least_pixels_per_mm: float = 0,
) -> list[Spot]:
    """The best few distinct spots in a frame that has been `shrunk` by `scan_scale`.

    `by_turn` holds a template for each of some (yaw, roll) in degrees; a spot scores its best correlation with one.
    It gets `size_bonus` for each doubling in size: there are more small windows, and so more that fit by chance.
    Faces smaller than `least_pixels_per_mm` are not looked for; they take most of the time.
    """
    turns, templates = list(by_turn), np.array(list(by_turn.values()), np.float32)
    templates -= templates.mean((2, 3), keepdims=True)
    templates /= np.sqrt((templates**2).sum((1, 2, 3), keepdims=True))
    rows, columns = image.shape[:2]
    scale = min(rows, columns) / SIZES.narrowest_mm
    smallest = max(min(rows, columns) / SIZES.widest_mm, SIZES.fewest_pixels_per_mm * shrunk)
    spots = []
    for pixels_per_mm in (scale / SIZES.step ** np.arange(math.log(scale / smallest, SIZES.step)))[::-1].tolist():
        if pixels_per_mm < least_pixels_per_mm:
            continue
        size = round(columns / pixels_per_mm / CELL_MM), round(rows / pixels_per_mm / CELL_MM)
        while image.shape[1] > 3 * size[0] and len(image) > 1:
            image = resized(image, (image.shape[1] // 2, image.shape[0] // 2))
        planes = features(image, size).transpose(2, 0, 1)
        padded = np.zeros((len(planes), size[1] + 2 * _MARGIN, size[0] + 2 * _MARGIN), np.float32)
        padded[:, _MARGIN:-_MARGIN, _MARGIN:-_MARGIN] = planes
        bonus = size_bonus * math.log2(pixels_per_mm / smallest)
        for score, row, column, turn in _peaks(padded, templates, most // 2):
            (yaw, roll), arm = turns[turn], _PIVOT_BELOW_EYES_MM * pixels_per_mm
            u = (column - _MARGIN + _CELLS_ACROSS / 2) * columns / size[0] - 0.5 - arm * math.sin(math.radians(roll))
            v = (row - _MARGIN + _CELLS_ABOVE_EYES) * rows / size[1] - 0.5 + arm * (1 - math.cos(math.radians(roll)))
            spots.append(Spot(score + bonus, u, v, pixels_per_mm, yaw, roll))
    return _distinct(spots, most)


def _distinct(spots: list[Spot], most: int) -> list[Spot]:
    kept: list[Spot] = []
    for spot in sorted(spots, key=lambda spot: -spot.score):
        if len(kept) < most and not any(_alike(spot, other) for other in kept):
            kept.append(spot)
    return kept


def _alike(a: Spot, b: Spot) -> bool:
    near = abs(a.column - b.column) + abs(a.row - b.row) < 16 * a.pixels_per_mm
    return near and 0.75 < a.pixels_per_mm / b.pixels_per_mm < 1.33


def _peaks(planes: Array, templates: Array, most: int) -> Iterator[tuple[float, int, int, int]]:
    """(score, top, left, template) of the best windows that are some way apart."""
    (channels, rows, columns), down, across = planes.shape, _CELLS_DOWN, _CELLS_ACROSS
    if rows < down or columns < across:
        return
    # Rows laid end to end make one long loop that vectorises well; windows that wrap round are dropped below.
    totals = np.zeros((len(templates), (rows - down + 1) * columns), np.float32)
    scores, squares = np.zeros((2, rows - down + 1, columns), np.float32)
    _correlate(planes.reshape(channels, -1), columns, templates, totals, squares.ravel(), scores.ravel())
    scores[:, columns - across + 1 :] = 0
    peaks = np.flatnonzero(scores >= np.maximum(cv2.dilate(scores, _APART), 1e-6))
    heights = scores.take(peaks)
    best = (-heights).argsort()[:most]
    for score, peak in zip(heights[best].tolist(), peaks[best].tolist(), strict=True):
        yield score, peak // columns, peak % columns, int(totals[:, peak].argmax())


@loops
def _correlate(planes: Array, columns: int, templates: Array, totals: Array, squares: Array, scores: Array) -> None:
    """Each template's product with each window, and as its score the best one over the window's length, or 0."""
    windows = len(scores) - _CELLS_ACROSS + 1
    for c in range(len(planes)):
        for r in range(_CELLS_DOWN):
            line = planes[c, r * columns :]
            for i in range(len(squares)):
                squares[i] += line[i] * line[i]
            for turn in range(len(templates)):
                total, taps = totals[turn], templates[turn, c, r]
                for i in range(windows):
                    value = total[i]
                    for q in range(_CELLS_ACROSS):
                        value += taps[q] * line[i + q]
                    total[i] = value
    for turn in range(len(templates)):
        total = totals[turn]
        for i in range(windows):
            energy = _LEAST_ENERGY
            for q in range(_CELLS_ACROSS):
                energy += squares[i + q]
            scores[i] = max(scores[i], total[i] / np.sqrt(energy))
