"""Moles, pores, hairs and creases: fine detail that only the same skin shows twice.

All faces have eyelids and lips in about the same places, so fine detail correlates between strangers too, and more so
for some kinds of face than for others. But what faces have in common is symmetric. The match with the other face's
mirror image measures just that part; what is left after taking it away is near zero for any two strangers.
"""

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.faces.alignment.frontalise import Face
from trilume.core.faces.checks.occlusion import uncovered
from trilume.core.faces.model.relighting import detail, logarithm
from trilume.core.filters import blurred
from trilume.core.kernels import kernel

FINEST = 0.0, 0.8
_CELL, _REACH, _CHANNELS = 8, 3, 2


def grain(log_image: Array, band: tuple[float, float] = FINEST) -> Array:
    """(rows, columns, 2): the gradient of a picture's band between two blurs in pixels, at even contrast."""
    finest = detail(log_image, *band)
    x, y = cv2.Sobel(finest, -1, 1, 0), cv2.Sobel(finest, -1, 0, 1)
    length: Array = cv2.magnitude(x, y)
    length += blurred(length, 2) + 0.04
    return cv2.merge([x / length, y / length])


def weighted(maps: Array, weight: Array) -> Array:
    """Two-channel maps times a weight."""
    return maps * cv2.merge([weight, weight])


def marks_of(face: Face, band: tuple[float, float] = (0.5, 1.5)) -> Array:
    """The grain of the albedo, where skin was seen. The default band, tuned on `york`, outlasts an expression."""
    seen = np.minimum(2 * face.confidence, 1)
    return weighted(grain(logarithm(face.albedo), band), seen * uncovered(face) if face.measured else seen)


def shared_marks(probe: Array, enrolled: Array) -> float:
    """How much better two faces' marks agree than either does with the other's mirror image."""
    padded = cv2.copyMakeBorder(enrolled, _REACH, _REACH, _REACH, _REACH, cv2.BORDER_CONSTANT)
    padded = padded.reshape(len(padded), -1)
    mirrored = cv2.transform(cv2.flip(probe, 1), np.diag([-1.0, 1.0]))
    direct, crossed = (_agreement(marks.reshape(len(marks), -1), padded) for marks in (probe, mirrored))
    return float((direct - crossed) / np.sqrt(np.vdot(probe, probe) * np.vdot(enrolled, enrolled) + 1e-6))


@kernel
def _agreement(probe: Array, padded: Array) -> float:
    """The sum of products, each cell shifted as suits its neighbours, so that it cannot pick a lucky shift itself."""
    width, span = _CELL * _CHANNELS, 2 * _REACH + 1
    down, across = probe.shape[0] // _CELL, probe.shape[1] // width
    products, line = np.zeros((down, across, span * span), np.float32), np.empty(probe.shape[1], np.float32)
    for j in range(down):
        for shift in range(span * span):
            line[:] = 0
            for r in range(j * _CELL, (j + 1) * _CELL):
                one, other = probe[r], padded[r + shift // span, shift % span * _CHANNELS :]
                for i in range(len(line)):
                    line[i] += one[i] * other[i]
            for k in range(across):
                cell, total = line[k * width :], np.float32(0)
                for i in range(width):
                    total += cell[i]
                products[j, k, shift] = total
    agreement, votes = 0.0, np.empty(span * span, np.float32)
    for j in range(down):
        for k in range(across):
            votes[:] = 0
            for a in range(max(j - 2, 0), min(j + 3, down)):
                for b in range(max(k - 2, 0), min(k + 3, across)):
                    apart = (a - j) ** 2 + (b - k) ** 2
                    for shift in range(span * span if apart else 0):
                        votes[shift] += products[a, b, shift] / np.float32(1 + apart)
            agreement += products[j, k, np.argmax(votes)]
    return agreement
