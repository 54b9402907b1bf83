"""Where the subject is, when no mask says so."""

from dataclasses import replace

import cv2
import numpy as np

from trilume.core.arrays import Array, Box
from trilume.core.captures.capture import Capture
from trilume.core.captures.shading import Shading, shading_of
from trilume.core.filters import blurred, resized

_FAINTEST = 0.03
_NOISE_MARGIN = 4
_SMALL = 0.01
_SEARCH_SIDE = 160
# How far the frames' shares of the light may change from one pixel of the search to the next, on a flat surface.
_FLAT = 0.006
_LEAST_BACKDROP = 0.08
_DIMMER = 0.5
_STANDS_OUT = 1.6


def subject_mask(capture: Capture) -> Array:
    """What `reconstruct` takes for the subject when given no mask, over the frames as they were recorded."""
    return silhouette(shading_of(replace(capture, camera=None))) if capture.mask is None else capture.mask


def silhouette(shading: Shading) -> Array:
    """Whatever answers the lamps, less a dim, flat backdrop. Specks go; small dark places, like pupils, stay."""
    light = shading.images.max(0)
    sample = shading.images[:, :: len(light) // 200 + 1]
    noise = np.median(np.abs(np.diff(sample, axis=2))) if light.shape[1] > 1 else 0
    faintest = max(_FAINTEST * np.percentile(sample.max(0), 99.5), _NOISE_MARGIN * noise, 0)
    mask = (light > faintest) & _before_backdrop(shading, light, faintest)

    _, parts, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    areas = stats[:, cv2.CC_STAT_AREA] * (np.arange(len(stats)) > 0)
    mask = (areas > _SMALL * areas.max())[parts]
    _, holes, stats, _ = cv2.connectedComponentsWithStats((~mask).view(np.uint8))
    return mask | (stats[:, cv2.CC_STAT_AREA] < _SMALL * areas.max())[holes]


def _before_backdrop(shading: Shading, light: Array, faintest: float) -> Array | bool:
    """What is lighter or darker than the backdrop, or plainly curved. Everything, if there is no backdrop."""
    small = shading.view(Box(0, 0, *light.shape[::-1]), min(_SEARCH_SIDE / max(light.shape), 1)).images
    small_light = small.max(0)
    # Each frame's share of the light depends on the slope alone, so a wall is even whatever hangs on it.
    shares = np.stack([blurred(share, 1) for share in small / np.maximum(small.sum(0), 1e-6)])
    change = np.sqrt(sum(cv2.Sobel(share, -1, x, 1 - x, scale=1 / 8) ** 2 for share in shares for x in (0, 1)))
    seen, flat = small_light > faintest, change * np.sqrt(len(small) / 3) < _FLAT
    curved = seen & ~flat
    if not curved.any():
        return True

    _, parts, stats, _ = cv2.connectedComponentsWithStats((seen & flat).view(np.uint8), connectivity=4)
    # Not the bottom edge: what is flat there is as likely a chest.
    outermost = np.unique(np.concatenate([parts[0], parts[:, 0], parts[:, -1]]))
    large = [part for part in outermost if part and stats[part, cv2.CC_STAT_AREA] > _SMALL * parts.size]
    dim = _DIMMER * np.percentile(small_light[curved], 80)
    backdrop = np.isin(parts, [part for part in large if np.median(small_light[parts == part]) < dim])
    if backdrop.mean() < _LEAST_BACKDROP:
        return True

    # The edges of shadows on the backdrop look curved too, and its creases dark, but they are thin.
    level = np.median(small_light[backdrop])
    darker = _morphed(seen & ~backdrop & (small_light < level / _STANDS_OUT), cv2.MORPH_OPEN, 5)
    distinct = _morphed(darker | (~backdrop & (small_light > level * _STANDS_OUT)), cv2.MORPH_CLOSE, 7)
    solid = _morphed(_morphed(curved, cv2.MORPH_ERODE, 21), cv2.MORPH_DILATE, 15)
    solid |= _morphed(distinct, cv2.MORPH_ERODE, 3)
    beside = _morphed(_morphed(backdrop, cv2.MORPH_OPEN, 3), cv2.MORPH_DILATE, 3)
    solid, beside = (resized(part.astype(np.float32), light.shape[::-1]) > 0.5 for part in (solid, beside))
    return solid | (~beside & (light > level * _STANDS_OUT))


def _morphed(mask: Array, operation: int, width: int) -> Array:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
    return cv2.morphologyEx(mask.view(np.uint8), operation, disc) > 0
