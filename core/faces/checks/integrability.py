"""Whether the frames of a capture describe one surface at all."""

import cv2
import numpy as np

from trilume.core.captures.lights import Lights
from trilume.core.filters import blurred
from trilume.core.reconstruction.integrability import curl
from trilume.core.reconstruction.normals.solver import Normals

# Still faces give 0.15 to 0.5, the more the glossier the skin; frames a finger's width apart give 0.6 or more.
# Lamps that lie nearly in a line, as a screen's do, add twist of their own. Tuned on `lobby`, `yale` and `screen`.
_LAMP_SPREADS, _MOST_TWISTS = (0.1, 0.3), (0.75, 0.52)
_QUARTER_TURN = np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]], np.float32)


def is_integrable(plain: Normals, lights: Lights) -> bool:
    """False when the head moved too far for registration, given its plain normals at the frontal grid's scale."""
    spread = np.linalg.svd(lights.directions, compute_uv=False)[-1]
    return bool(twist_of(plain) <= np.interp(spread, _LAMP_SPREADS, _MOST_TWISTS))


def twist_of(plain: Normals) -> float:
    """Curl over divergence in the middle of the picture: a surface's normals spread and gather but never swirl."""
    rows, columns = plain.albedo.shape
    middle = np.s_[rows // 8 : rows - rows // 8, columns // 8 : columns - columns // 8]
    normals = blurred(cv2.pyrDown(plain.normals[middle]), 0.9)
    if min(normals.shape[:2]) < 2:
        return 0
    weight = cv2.erode(cv2.pyrDown(plain.confidence[middle]), np.ones((3, 3)))[1:, 1:] ** 4
    fields = curl(normals), curl(cv2.transform(normals, _QUARTER_TURN))
    twist, relief = (np.vdot(np.abs(field - blurred(field, 4)), weight) for field in fields)
    return float(twist / (relief + 1e-9))
