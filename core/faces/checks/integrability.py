"""Whether the frames of a capture describe one surface at all."""

import cv2
import numpy as np

from trilume.core.faces.model.fitted import fitted_arrays
from trilume.core.filters import blurred
from trilume.core.reconstruction.integrability import curl
from trilume.core.reconstruction.normals.solver import Normals

_QUARTER_TURN = np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]], np.float32)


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


def twist_fault(twist: float) -> str | None:
    """A reason for a retake where hardly any still face twists as much. Below that, the score allows for twist."""
    if twist > fitted_arrays("gates").arrays["twist"]:
        return "The frames do not show one still face. Hold still; if it happens again, calibrate the lights."
    return None
