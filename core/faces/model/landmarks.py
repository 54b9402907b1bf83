"""The five landmarks that the networks use, on the mean face."""

from functools import cache

import numpy as np

from trilume.core.arrays import Array
from trilume.core.faces.model.mean_head import mean_head

# The eyes, the tip of the nose and the corners of the mouth: midway between where they are on the mean
# head and where YuNet puts them on rendered heads. A capture is then cut for SFace much as a photo of that person is.
_FRONT_VIEW_MM = (-31, 1), (31, 1), (0, -33), (-25, -63), (25, -63)


@cache
def landmarks_mm() -> Array:
    """(5, 3) in the face's own axes."""
    head = mean_head()
    column, row = head.origin
    return np.array([(x, y, head.height_mm[row - y, column + x]) for x, y in _FRONT_VIEW_MM], np.float32)
