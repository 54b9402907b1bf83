"""How the lamps lie round a face. This needs no good guess to start from, so it shows swapped wires."""

from dataclasses import dataclass

import cv2
import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.captures.shading import Shading
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.model.grid import mean_face, points_of
from trilume.core.reconstruction.lighting import light_vectors

_FEWEST_POINTS = 100


@dataclass(frozen=True, eq=False)
class Layout:
    """Where the lamps lie round their own middle: (lamps, 2) in radians, x right and y up."""

    expected: Array
    seen: Array
    explained: float
    """The share of the shading that the mean face accounts for; low if the pose is wrong or the face is covered."""

    @property
    def relief(self) -> float:
        """How much of a face's curvature shows along the flattest direction; near 0 for a print, even a bent one."""
        return float(np.linalg.svd(np.linalg.lstsq(self.expected, self.seen, rcond=None)[0], compute_uv=False)[-1])

    @property
    def swapped(self) -> list[int]:
        """The lamps, counted from 1, that fit far better once they are exchanged."""
        scaled = self.seen * np.linalg.norm(self.expected) / np.linalg.norm(self.seen)
        apart = np.linalg.norm(scaled[:, None] - self.expected, axis=-1)
        nearest = apart.argmin(1)
        if len(set(nearest)) < len(nearest) or apart.min(1).max() > apart.diagonal().max() / 2:
            return []
        return [lamp + 1 for lamp, other in enumerate(nearest) if lamp != other]


def layout_of(shading: Shading, pose: Pose) -> Layout | None:
    """Read the lamps' directions off a face, taking its shape to be the mean one."""
    mean, sparse = mean_face(), np.s_[::3, ::3]
    points = points_of(mean.height_mm)[sparse]
    pixels = pose.project(points)
    seen = np.dstack([cv2.remap(image, pixels[..., 0], pixels[..., 1], cv2.INTER_LINEAR) for image in shading.images])
    normals, points = mean.normals[sparse] @ pose.rotation.T, points @ pose.rotation.T + pose.position_mm
    vectors = light_vectors(shading.lights, points if shading.camera else None)
    expected = np.maximum((vectors * normals[..., None, :]).sum(-1), 0)
    usable = (mean.region[sparse] > 0.5) & (-(unit(points) * normals).sum(-1) > 0.4) & (seen.sum(-1) > 0)
    if usable.sum() < _FEWEST_POINTS:
        return None
    normals, total = normals[usable], expected[usable].sum(-1, keepdims=True)

    def fitted(light: Array) -> tuple[Array, float]:
        # Each lamp's share of a pixel does not depend on the albedo.
        shares = light / np.maximum(light.sum(-1, keepdims=True), 1e-6)
        lamps = np.linalg.lstsq(normals, shares * total, rcond=None)[0]
        varying = (shares - np.average(shares, 0, total[:, 0] ** 2)) * total
        directions = unit(lamps.T)[:, :2]
        unexplained = np.sum((normals @ lamps - shares * total) ** 2) / (np.sum(varying**2) + 1e-9)
        return directions - directions.mean(0), float(1 - unexplained)

    return Layout(fitted(expected[usable])[0], *fitted(np.maximum(seen[usable], 0)))
