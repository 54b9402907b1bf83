"""How the surface at a pose compares with the mean face."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.caching import cached_attribute
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.alignment.supervised_descent import faceness
from trilume.core.faces.model.grid import mean_face, points_of
from trilume.core.filters import blurred

_STRIDE = 3


@dataclass(frozen=True, eq=False)
class Relief:
    """At the scale of nose, eyes and lips. A search needs only the faceness, so the rest is lazy."""

    pose: Pose
    faceness: float
    """About 1 for a face, whatever it wears, and about 0 for anything else."""
    slopes: Array
    """(rows, columns, 4): the normals' x and y as seen, and as the mean face would show them."""
    weight: Array

    @cached_attribute
    def evidence(self) -> Array:
        """What `scripts/fit_gates.py` tells a face from a print by.

        The gains say how much of the mean face's relief is there, and the correlations how little else. Each is taken
        across and down, and for each half of the face: glasses can spoil the upper, and a mask the lower.
        """
        detail = (self.slopes - blurred(self.slopes, 2)) * cv2.merge([self.weight] * 4)
        products = np.array([half.T @ half for half in detail.reshape(2, -1, 4)])
        gains, powers = _gains(products), products.diagonal(0, 1, 2) + 1e-6
        own = gains.diagonal(0, 1, 2)
        correlations = own * np.sqrt(powers[:, 2:] / powers[:, :2])
        # Lamps that are mixed up leave relief of another shape, and a mask leaves the broad curve of the head.
        any_shape = np.linalg.norm(gains, axis=1).min(1).max()
        slopes, weights = self.slopes.reshape(-1, 4), self.weight.ravel() / (self.weight.sum() + 1e-6)
        slopes = slopes - weights @ slopes
        roundness = np.sort(abs(_gains(slopes.T * weights @ slopes)).sum(0))
        ordered = [np.sort(np.sort(each, 1), 0).ravel() for each in (own, correlations)]
        return np.concatenate([[self.faceness, any_shape], roundness, *ordered]).clip(-0.3, 0.8)


def _gains(products: Array) -> Array:
    """From 4x4 sums of products of `slopes`: the regression of each seen one on each of the mean face's."""
    return products[..., :2, 2:] / (products.diagonal(0, -2, -1)[..., None, 2:] + 1e-6)


def relief_at(image: Array, pose: Pose) -> Relief:
    """Compare a `relief_image` that is `smoothed_for` some stages with the mean face."""
    points, normals, region = _sparse_mean()
    pixels = pose.project(points)
    x, y, _ = cv2.split(cv2.remap(image, pixels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
    *expected, facing = cv2.split(cv2.transform(normals, np.vstack([pose.rotation[:2], unit(pose.lens_mm)])))
    turned_to_lens = region * np.clip(2.5 * (facing - 0.25), 0, 1)
    weight = turned_to_lens * (cv2.inRange(pixels, np.zeros(2), np.array(image.shape[1::-1]) - 1.0) > 0)
    coverage = min(weight.sum() / (turned_to_lens.sum() + 1e-6) / 0.6, 1)
    return Relief(pose, float(coverage * faceness(image, pose)), cv2.merge([x, y, *expected]), weight)


@cache
def _sparse_mean() -> tuple[Array, ...]:
    mean = mean_face()
    maps = points_of(mean.height_mm), blurred(mean.normals, _STRIDE / 2), mean.region
    return tuple(dense[1::_STRIDE, 1::_STRIDE].copy() for dense in maps)
