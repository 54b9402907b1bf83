"""Frames from an interlaced camera in which one field missed some of the light."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.shading import Shading

_ACROSS_ROWS = np.array([1, 4, 6, 4, 1]) / 16


@dataclass(frozen=True)
class _Parameters:
    """Tuned on the Yale faces, some of whose frames are striped."""

    columns_tried: int = 24
    visible: float = 0.12
    """The second difference down the columns, as a share of the light."""
    stands_out: float = 3
    """The same, as a multiple of the smoothest frame's."""


PARAMETERS = _Parameters()


def destriped(shading: Shading) -> Shading:
    """With any striped frame smoothed, and brought up to its brighter field. Apply it before any resampling.

    Stripes that show in every frame belong to the subject, and stay.
    """
    samples = shading.images[:, :, :: shading.shape[1] // PARAMETERS.columns_tried + 1]
    comb = np.abs(np.diff(samples, 2, axis=1)).sum((1, 2)) / (np.abs(samples).sum((1, 2)) + 1e-9)
    striped = np.flatnonzero(comb > max(PARAMETERS.visible, PARAMETERS.stands_out * comb.min()))
    # A frame of mere noise is as rough along its rows as across them.
    striped = np.array([i for i in striped if _roughness(shading.images[i].T) < _roughness(shading.images[i]) / 2])
    if not striped.size:
        return shading
    images = shading.images.copy()
    for i in striped:
        smooth = cv2.sepFilter2D(images[i], -1, np.ones(1), _ACROSS_ROWS)
        bright = smooth > max(smooth.mean(), 0)
        images[i] = smooth * np.percentile(images[i][bright] / smooth[bright], 95) if bright.any() else smooth
    return replace(shading, images=images)


def _roughness(image: Array) -> float:
    return float(np.abs(np.diff(image, 2, axis=0)).sum())
