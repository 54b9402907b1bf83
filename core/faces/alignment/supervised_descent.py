"""Estimate a face's pose from its normals, or from one picture, by supervised descent (Xiong and De la Torre 2013).

Each stage looks at the surface through the present pose, and a linear map turns what it sees into a correction.
Scripts fit the maps to people who smile, talk and wear things, so those do not pull the pose.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.shading import Shading
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.model.fitted import fitted_arrays
from trilume.core.faces.model.grid import COLUMNS, ROWS, STEP_MM, mean_face, points_of
from trilume.core.faces.model.relighting import texture
from trilume.core.filters import blurred, resized
from trilume.core.reconstruction.normals.lambertian import Normals


@dataclass(frozen=True)
class Stage:
    """How one stage looks at the surface. Chosen to halve the error from stage to stage on rendered people."""

    name: str
    cell_mm: float
    surround_cells: float
    """The blur that is taken off, because imprecise lights bend the whole surface."""
    asset: str = "alignment"
    """The file that it was fitted into."""

    @property
    def on_texture(self) -> bool:
        """Whether it looks at the log of one picture, and not at a `relief_image`."""
        return self.asset == "preview"

    @property
    def weights(self) -> dict[str, Array]:
        """The contents of that file."""
        return fitted_arrays(self.asset).arrays


COARSE = Stage("rough", 7, 3), Stage("nearer", 6, 2), Stage("near", 5, 2)
FINE = Stage("fine", 3.75, 2.5, "pose"), Stage("finest", 3.75, 2.5, "pose")
TEXTURE = tuple(Stage(str(number), cell_mm, 3, "preview") for number, cell_mm in enumerate((8, 6.5, 5.5, 5.5), 1))
# The normals' two channels share one contrast; the last column is a floor, below which there is only noise.
_CONTRAST = np.array([[1, 1, 0, 0.02], [1, 1, 0, 0.02], [0, 0, 2, 0.02]])


def balanced(shading: Shading, mask: Array | None = None) -> Shading:
    """With the lamps' strengths that make what is in view, or in `mask`, face the camera on the whole, as a head does.

    The stated strengths play no part, so a face is found, and told from a print, whatever is known of them.
    """
    images = np.maximum(shading.images[:, ::4, ::4], 0)
    # What is bright under every lamp counts most. No lamp's strength changes these weights.
    weights = (images / (images.mean((1, 2), keepdims=True) + 1e-9)).min(0) * (1 if mask is None else mask[::4, ::4])
    strengths = (images * weights).sum((1, 2)) / np.maximum(shading.lights.directions[:, 2], 0.2) + 1e-9
    return replace(shading, lights=replace(shading.lights, strengths=np.maximum(strengths / strengths.mean(), 0.02)))


def relief_image(normals: Normals) -> Array:
    """(rows, columns, 3): the normals' x and y, faded where too dark to tell, and a quarter of the log albedo."""
    floor = np.float32(0.1 * cv2.mean(normals.albedo)[0] + 1e-6)
    x, y, _ = cv2.split(normals.normals)
    fade = normals.albedo / (normals.albedo + floor)
    return cv2.merge([x * fade, y * fade, 0.25 * cv2.log(normals.albedo + 2 * floor)])


def descended(image: Array, pose: Pose, stages: Iterable[Stage]) -> Pose:
    """The pose corrected by each stage in turn, in a `relief_image` that is `smoothed_for` them."""
    for stage in stages:
        weights = stage.weights[stage.name]
        pose = corrected(pose, weights[:, :-1] @ features_at(image, pose, stage).ravel() + weights[:, -1])
    return pose


def faceness(image: Array, pose: Pose, stages: tuple[Stage, ...] = COARSE) -> float:
    """About 1 where the stages have settled on a face, and about 0 where they were led somewhere else."""
    weights = stages[-1].weights["faceness"]
    return float(weights[:-1] @ features_at(image, pose, stages[-1]).ravel() + weights[-1])


def settled_in(log_image: Array, start: Pose) -> tuple[float, Pose]:
    """Where descent ends in the log of one picture, and the `faceness` there."""
    image, pose = smoothed_for(TEXTURE, log_image, start)
    pose = descended(image, pose, TEXTURE)
    return faceness(image, pose, TEXTURE), pose.through(start.camera)


def smoothed_for(stages: tuple[Stage, ...], image: Array, pose: Pose) -> tuple[Array, Pose]:
    """The part of a `relief_image` round a face, free of detail finer than the stages' cells, and the pose in it."""
    around, pose = pose.surroundings(image, (2.4 if stages[-1].on_texture else 1.6) / stages[-1].cell_mm, 20)
    return blurred(around, 0.6), pose


def features_at(image: Array, pose: Pose, stage: Stage) -> Array:
    """(cells down, cells across, 3): the image on the mean face, upright, at even local contrast, from -1 to 1."""
    pixels = pose.project(_cells(stage.cell_mm, 1 + stage.on_texture))
    seen = cv2.remap(image, pixels, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    if stage.on_texture:
        return texture(seen, (seen.shape[1] // 2, seen.shape[0] // 2))
    roll = math.radians(pose.roll_deg)
    cos, sin = math.cos(roll), math.sin(roll)
    return high_passed(cv2.transform(seen, np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])), stage.surround_cells)


def high_passed(cells: Array, surround_cells: float) -> Array:
    """Cells of a `relief_image` less their surround, at even local contrast, from -1 to 1."""
    detail = cells - blurred(cells, surround_cells)
    return np.tanh(detail / cv2.transform(blurred(np.abs(detail), 3), _CONTRAST))


def corrected(pose: Pose, change: Array) -> Pose:
    """`change` is in the face's own axes: a rotation vector, a shift right and up in mm, and the log of a zoom."""
    position = pose.position_mm + pose.rotation[:, :2] @ change[3:5]
    rotation = pose.rotation @ cv2.Rodrigues(change[:3].astype(float))[0]
    return Pose(rotation, position * math.exp(-change[5]), pose.camera)


def correction(pose: Pose, wanted: Pose) -> Array:
    """The change for which `corrected` gives the pose wanted."""
    *shift, zoom = np.linalg.solve(np.column_stack([-pose.rotation[:, :2], wanted.position_mm]), pose.position_mm)
    return np.array([*cv2.Rodrigues(pose.rotation.T @ wanted.rotation)[0].ravel(), *shift, np.log(abs(zoom))])


@cache
def _cells(cell_mm: float, points_across: int) -> Array:
    size = points_across * round(COLUMNS * STEP_MM / cell_mm), points_across * round(ROWS * STEP_MM / cell_mm)
    return resized(points_of(np.maximum(mean_face().height_mm, -50)), size)
