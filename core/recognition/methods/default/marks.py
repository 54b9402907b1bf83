"""Moles, pores, hairs and creases: fine detail that only the same skin shows twice.

All faces have eyelids and lips in about the same places, so fine detail correlates between strangers too, and more so
for some kinds of face than for others. But what faces have in common is symmetric. The match with the other face's
mirror image measures just that part; what is left after taking it away is near zero for any two strangers.
"""

from functools import cache

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.faces.alignment.frontalise import Face
from trilume.core.faces.checks.occlusion import uncovered
from trilume.core.faces.model.relighting import detail, logarithm
from trilume.core.filters import blurred
from trilume.core.kernels import loops

_CELL, _REACH, _CHANNELS = 8, 3, 2
_SPAN = 2 * _REACH + 1


def grain(log_image: Array, band: tuple[float, float] = (0, 0.8)) -> Array:
    """(rows, columns, 2): the gradient of a picture's band between two blurs in pixels, at even contrast."""
    finest = detail(log_image, *band)
    x, y = cv2.Sobel(finest, -1, 1, 0), cv2.Sobel(finest, -1, 0, 1)
    length: Array = cv2.magnitude(x, y)
    length += blurred(length, 2) + 0.04
    return cv2.merge([x / length, y / length])


def weighted(maps: Array, weight: Array) -> Array:
    """Two-channel maps times a weight."""
    return maps * cv2.merge([weight, weight])


def marks_of(face: Face) -> Array:
    """The grain of a capture's albedo, in a band that outlasts an expression (tuned on `york`).

    It is kept only where skin was seen on both sides, or two faces that are turned alike would overlap more than
    either does with the other's mirror image.
    """
    seen = np.minimum(2 * face.confidence, 1) * uncovered(face)
    return weighted(grain(logarithm(face.albedo), (0.5, 1.5)), np.minimum(seen, seen[:, ::-1]))


def shared_marks(probe: Array, enrolled: Array) -> float:
    """How much better two faces' marks agree than either does with the other's mirror image."""
    padded = cv2.copyMakeBorder(enrolled, _REACH, _REACH, _REACH, _REACH, cv2.BORDER_CONSTANT)
    padded = padded.reshape(len(padded), -1)
    mirrored = cv2.transform(cv2.flip(probe, 1), np.diag([-1.0, 1.0]))
    direct, crossed = (_agreement(marks.reshape(len(marks), -1), padded) for marks in (probe, mirrored))
    return float((direct - crossed) / np.sqrt(np.vdot(probe, probe) * np.vdot(enrolled, enrolled) + 1e-6))


def _agreement(probe: Array, padded: Array) -> float:
    """The sum of products, each cell shifted as suits its neighbours, so that it cannot pick a lucky shift itself."""
    cells = probe.shape[0] // _CELL, probe.shape[1] // (_CELL * _CHANNELS)
    lines = np.zeros((cells[0], _SPAN * _SPAN, probe.shape[1]), np.float32)
    _multiply(probe, padded, lines)
    products = lines.reshape(-1, _CELL * _CHANNELS) @ np.ones(_CELL * _CHANNELS, np.float32)
    products = products.reshape(cells[0], -1, cells[1]).transpose(0, 2, 1).reshape(-1, _SPAN * _SPAN)
    return float(products[np.arange(len(products)), (_neighbours(cells) @ products).argmax(1)].sum())


@cache
def _neighbours(cells: tuple[int, int]) -> Array:
    """(cells, cells): the say that each has in another's shift."""
    offsets = np.indices(cells).reshape(2, -1, 1) - np.indices(cells).reshape(2, 1, -1)
    apart = (offsets**2).sum(0)
    return np.where((apart > 0) & (abs(offsets).max(0) <= 2), 1 / (1 + apart), 0).astype(np.float32)


@loops
def _multiply(probe: Array, padded: Array, lines: Array) -> None:
    """For each row of cells and each shift, the products summed down the cells."""
    for r in range(len(lines) * _CELL):
        for shift in range(_SPAN * _SPAN):
            line, one, other = (
                lines[r // _CELL, shift],
                probe[r],
                padded[r + shift // _SPAN, shift % _SPAN * _CHANNELS :],
            )
            for i in range(len(line)):
                line[i] += one[i] * other[i]
