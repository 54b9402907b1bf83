"""Whether the frames of a capture describe one surface at all."""

import cv2
import numpy as np

from trilume.core.arrays import Box
from trilume.core.captures.shading import Shading
from trilume.core.filters import blurred
from trilume.core.reconstruction.normals.solver import plain_normals

# Still faces give 0.2 to 0.45, the more the harsher the lamps; frames a finger's width apart give about 0.75.
_MOST_TWIST = 0.52


def is_integrable(around_face: Shading) -> bool:
    """False when the head moved too far for registration, given the face at about a pixel per mm.

    The normals of a surface spread and gather but never swirl. Those from frames out of line do both alike.
    """
    rows, columns = around_face.shape
    middle = around_face.view(Box(columns // 8, rows // 8, columns - columns // 4, rows - rows // 4), 0.5)
    solved = plain_normals(middle)
    normals, weight = blurred(solved.normals, 1), cv2.erode(solved.confidence, np.ones((3, 3))) ** 4
    x, y, z = cv2.split(normals)
    right, up = cv2.split(cv2.Sobel(normals, -1, 1, 0)), cv2.split(-cv2.Sobel(normals, -1, 0, 1))
    swirl = z * (up[0] - right[1]) - x * up[2] + y * right[2]
    spread = z * (right[0] + up[1]) - x * right[2] - y * up[2]
    twist, relief = (np.vdot(np.abs(field - blurred(field, 4)), weight) for field in (swirl, spread))
    return bool(twist <= _MOST_TWIST * relief)
