"""Where the subject is, when no mask says so."""

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.shading import Shading

_FAINTEST = 0.03
_NOISE_MARGIN = 4
_SMALL = 0.01


def silhouette(shading: Shading) -> Array:
    """Whatever answers the lamps, without specks, and with small dark places such as pupils filled in."""
    light = shading.images.max(0)
    sample = shading.images[:, :: len(light) // 200 + 1]
    noise = 1.05 * np.median(np.abs(np.diff(sample, axis=2))) if light.shape[1] > 1 else 0
    mask = light > max(_FAINTEST * np.percentile(sample.max(0), 99.5), _NOISE_MARGIN * noise, 0)
    _, parts, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    areas = stats[:, cv2.CC_STAT_AREA] * (np.arange(len(stats)) > 0)
    mask = (areas > _SMALL * areas.max())[parts]
    _, holes, stats, _ = cv2.connectedComponentsWithStats((~mask).view(np.uint8))
    return mask | (stats[:, cv2.CC_STAT_AREA] < _SMALL * areas.max())[holes]
