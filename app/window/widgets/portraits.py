"""Faces on the frontal grid as small pictures."""

import cv2
import numpy as np

from trilume.app.window.widgets.colour_scale import masked
from trilume.core import Array, blurred, unit
from trilume.core.faces import COLUMNS, ROWS, STEP_MM, Face, mean_face, normals_of
from trilume.core.reconstruction import relief

ASPECT = ROWS / COLUMNS
"""Height over width."""

_SURE = 0.2
_GAP = np.ones((15, 15), np.uint8)


def relief_of(face: Face) -> Array:
    """The shape alone, as plaster. Small gaps, such as the nose's shadow, are bridged by the depth; large ones fade."""
    sure = np.minimum(face.confidence / _SURE, 1)
    normals = unit(sure[..., None] * face.normals + (1 - sure[..., None]) * normals_of(-face.depth_mm, STEP_MM))
    shown = blurred(cv2.morphologyEx(sure, cv2.MORPH_CLOSE, _GAP), 1.0)
    return masked(relief(normals), shown * np.minimum(3 * mean_face().region, 1))
