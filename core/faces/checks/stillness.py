"""Whether the frames of a capture, once registered, show one still face."""

import cv2
import numpy as np

from trilume.core.arrays import Array, Box
from trilume.core.captures.shading import Shading
from trilume.core.faces.model.fitted import log_odds
from trilume.core.faces.model.relighting import detail, logarithm
from trilume.core.filters import blurred
from trilume.core.reconstruction.integrability import curl
from trilume.core.reconstruction.normals.solver import Normals

_QUARTER_TURN = np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]], np.float32)
# A face's surroundings are shrunk to this side, about 3 mm to the pixel, and frames are slid by up to a fifth of it.
_SIDE, _REACH = 56, 11
_ASIDE = np.hypot(*np.indices((2 * _REACH + 1,) * 2) - _REACH) > 2.3


def signs_of_movement(frames: Shading, solved: Normals, mask: Array) -> Array:
    """What `scripts/fit_gates.py` tells a moved head by. The first is the `twist_of` its normals."""
    return np.array([twist_of(solved), solved.confidence[mask].mean() if mask.any() else 0, *_slip_of(frames)])


def stillness_fault(signs: Array) -> str | None:
    """A reason for a retake where the head moved too far for registration. The score allows for less movement."""
    if log_odds("gates", "moved", signs) > 0:
        return "You moved, or the lights are not as calibrated. Hold still; if it happens again, calibrate the lights."
    return None


def _slip_of(frames: Shading) -> tuple[float, float]:
    """Of the worst frame: how much better its dark features match the others' to one side, and how well in place."""
    small = frames.view(Box(0, 0, *frames.shape[::-1]), _SIDE / max(frames.shape))
    if min(small.shape) < 3 * _REACH:
        return 0, 1
    dark = np.array([np.minimum(detail(logarithm(image), 0, 1.5), 0) for image in small.images])
    dark -= [blurred(image, 3) for image in dark]
    others = (dark.sum(0) - dark)[:, _REACH:-_REACH, _REACH:-_REACH]
    scores = np.array([cv2.matchTemplate(*pair, cv2.TM_CCOEFF_NORMED) for pair in zip(dark, others, strict=True)])
    in_place = scores[:, ~_ASIDE].max(1)
    return float((scores[:, _ASIDE].max(1) - in_place).max()), float(in_place.min())


def twist_of(solved: Normals) -> float:
    """Curl over divergence in the middle of the picture: a surface's normals spread and gather but never swirl.

    It takes the network's normals at the frontal grid's scale. Those of least squares also swirl on glossy skin.
    """
    rows, columns = solved.albedo.shape
    middle = np.s_[rows // 8 : rows - rows // 8, columns // 8 : columns - columns // 8]
    normals = blurred(cv2.pyrDown(solved.normals[middle]), 0.9)
    if min(normals.shape[:2]) < 2:
        return 0
    weight = np.square(np.square(cv2.erode(cv2.pyrDown(solved.confidence[middle]), np.ones((3, 3)))[1:, 1:]))
    fields = curl(normals), curl(cv2.transform(normals, _QUARTER_TURN))
    twist, relief = (np.vdot(np.abs(field - blurred(field, 4)), weight) for field in fields)
    return float(twist / (relief + 1e-9))
