"""Find faces in a capture by their relief, which no picture of a face has."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from trilume.core.arrays import Array, Box, unit
from trilume.core.captures.capture import Capture
from trilume.core.captures.cropping import cropped
from trilume.core.captures.shading import Shading, shading_of
from trilume.core.faces.alignment.pose import Pose, lens_of
from trilume.core.faces.alignment.supervised_descent import (
    COARSE,
    corrected,
    descended,
    faceness,
    relief_image,
    smoothed_for,
)
from trilume.core.faces.checks.framing import are_apart
from trilume.core.faces.detection.sliding_window import Spot, scan, scan_scale
from trilume.core.faces.model.fitted import fitted_arrays
from trilume.core.faces.model.grid import mean_face, points_of
from trilume.core.filters import blurred, resized
from trilume.core.reconstruction.normals.solver import plain_normals
from trilume.core.reconstruction.normals.stripes import destriped

_STRIDE = 3


@dataclass(frozen=True)
class ReliefSearch:
    """Tuned on half of `lobby` and of `york`."""

    upright: tuple[tuple[int, int], ...] = (-25, 0), (0, 0), (25, 0)
    """The yaw and roll in degrees of the templates that are tried first."""
    turned: tuple[tuple[int, int], ...] = (-14, -26), (14, -26), (-14, 26), (14, 26), (-40, 0), (40, 0)
    """Those that are tried while no face is sure."""
    nudges: tuple[tuple[float, ...], ...] = tuple(
        (0, yaw, 0, 0, 0, zoom) for yaw in (-0.3, 0, 0.3) for zoom in (-0.14, 0.1)
    )
    """And after those, the best two poses are tried again with these changes."""
    near_mm: float = 560
    """The first pass takes only faces at which the frame's shorter side spans less than this."""
    spots: int = 8
    size_bonus: float = 0.05
    sure: float = 0.75
    """The `faceness` at which the search ends, and at which a second face counts as someone else in view."""
    contender: float = 0.7
    """Once a face is sure, only spots with this share of the best one's score are looked at."""


SEARCH = ReliefSearch()


@dataclass(frozen=True)
class Relief:
    """How the surface at a pose compares with the mean face, at the scale of nose, eyes and lips."""

    pose: Pose
    faceness: float
    """About 1 for a face, whatever it wears, and about 0 for anything else."""
    strength: float
    """How much of the mean face's relief is there, across or down, whichever is less: near 1 for a face."""
    height: float
    """The same for relief of any shape: near 0 for a print, but not for a face under lamps that are mixed up."""
    roundness: float
    """The same for the broad curve of the whole head, which a face mask leaves and a bent print has one way only."""


def reliefs_in(capture: Capture, hints: Callable[[], Iterable[Pose]] = tuple) -> list[Relief]:
    """The places most like a face, best first, each with a rough pose. `hints` are asked for if none is sure."""
    (rows, columns), scale = capture.shape, scan_scale(capture.shape)
    whole, camera = Box(0, 0, columns, rows), lens_of(capture.camera, capture.shape)
    small = destriped(shading_of(cropped(capture, whole, scale)))
    # The templates leave out the broad bend that near lamps add, so the quicker solve for distant ones will do.
    image = relief_image(plain_normals(replace(small, camera=None)))
    small_camera, reliefs = camera.view(whole, small.shape[::-1]), list[Relief]()

    def settle(start: Pose) -> None:
        around, pose = smoothed_for(COARSE, image, replace(start, camera=small_camera))
        pose = descended(around, pose, COARSE)
        reliefs.append(replace(_relief_at(around, pose), pose=replace(pose, camera=camera)))

    def is_sure(pixels_per_mm: float = 0) -> bool:
        return any(one.faceness > SEARCH.sure and one.pose.pixels_per_mm > pixels_per_mm for one in reliefs)

    near = min(small.shape) / SEARCH.near_mm
    for turns, least in (SEARCH.upright, near), (SEARCH.upright, 0), (SEARCH.turned, 0):
        # The first pass settles it only if anyone who is about as near would have been in it too.
        spots = [] if is_sure(1.2 * near / scale * (turns is SEARCH.upright)) else spots_in(image, turns, scale, least)
        for spot in spots:
            start, sure = spot.pose(small_camera), [one.pose for one in reliefs if one.faceness > SEARCH.sure]
            if not sure or (spot.score > SEARCH.contender * spots[0].score and all(are_apart(start, p) for p in sure)):
                settle(start)
    for pose in () if is_sure() else hints():
        settle(pose)
    for relief in [] if is_sure() else sorted(reliefs, key=_rank)[:2]:
        for change in SEARCH.nudges:
            settle(corrected(relief.pose, np.array(change)))
    return sorted(reliefs, key=_rank)


def _rank(relief: Relief) -> float:
    return -relief.faceness


def relief_around(shading: Shading, pose: Pose) -> Relief:
    """The relief at a pose that was found in some other way."""
    return _relief_at(*smoothed_for(COARSE, relief_image(plain_normals(shading)), pose))


def _relief_at(image: Array, pose: Pose) -> Relief:
    """Compare a `relief_image` with the mean face."""
    points, normals, region = _sparse_mean()
    pixels = pose.project(points)
    seen = cv2.remap(image, pixels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[..., :2]
    expected = cv2.transform(normals, pose.rotation[:2])
    weight = region * np.clip(2.5 * (cv2.transform(normals, unit(pose.lens_mm)[None]) - 0.25), 0, 1)
    inside = ((pixels >= 0) & (pixels <= np.array(image.shape[1::-1]) - 1)).all(-1)
    roundness = _roundness(seen, expected, weight * inside)
    seen, expected = ((slopes - blurred(slopes, 2)) * (weight * inside)[..., None] for slopes in (seen, expected))
    # Glasses can spoil the upper half, and a mask the lower.
    halves = zip(np.array_split(seen.reshape(-1, 2), 2), np.array_split(expected.reshape(-1, 2), 2), strict=True)
    gains = np.array([own.T @ model / ((model * model).sum(0) + 1e-6) for own, model in halves])
    coverage = min((weight * inside).sum() / (weight.sum() + 1e-6) / 0.6, 1)
    strength, height = gains.diagonal(0, 1, 2).min(1).max(), np.linalg.norm(gains, axis=1).min(1).max()
    return Relief(pose, float(coverage * faceness(image, pose)), float(strength), float(height), roundness)


def _roundness(seen: Array, expected: Array, weight: Array) -> float:
    weights = weight.reshape(-1, 1) / (weight.sum() + 1e-6)
    own, model = (cells.reshape(-1, 2) - (cells.reshape(-1, 2) * weights).sum(0) for cells in (seen, expected))
    return float(((own * model * weights).sum(0) / ((model * model * weights).sum(0) + 1e-6)).min())


@cache
def _sparse_mean() -> tuple[Array, ...]:
    mean = mean_face()
    maps = points_of(mean.height_mm), blurred(mean.normals, _STRIDE / 2), mean.region
    return tuple(dense[1::_STRIDE, 1::_STRIDE].copy() for dense in maps)


def spots_in(
    image: Array, turns: tuple[tuple[int, int], ...], shrunk: float, least_pixels_per_mm: float = 0
) -> list[Spot]:
    """Where in a `relief_image` the templates that `scripts/fit_alignment.py` made for these turns fit best."""
    templates = {turn: fitted_arrays("alignment").arrays[f"template {turn}"] for turn in turns}
    return scan(
        cv2.transform(image, np.eye(2, 3)),
        slope_features,
        templates,
        SEARCH.spots,
        shrunk,
        SEARCH.size_bonus,
        least_pixels_per_mm,
    )


def slope_features(slopes: Array, size: tuple[int, int]) -> Array:
    """(rows, columns, 2) normals' x and y as cells of local relief, at `size` (across, down)."""
    cells = resized(slopes, size)
    # Soft clipping keeps an outline against the room from outweighing the face.
    return np.tanh(5 * (cells - blurred(cells, 1.6)))
