"""Faces on the frontal grid as small pictures."""

import numpy as np

from trilume.app.window.widgets.colour_scale import masked
from trilume.core.arrays import Array
from trilume.core.filters import blurred
from trilume.core.recognition.face import Face
from trilume.core.reconstruction.pictures import relief

ASPECT = 120 / 104
"""Height over width."""

_SURE = 0.25


def relief_of(face: Face) -> Array:
    """The shape alone, as plaster, fading out where it was not seen."""
    return masked(relief(face.normals), blurred(np.minimum(face.confidence / _SURE, 1), 1.0))
