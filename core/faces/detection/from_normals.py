"""Find faces in a capture by their relief, which no picture of a face has."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from trilume.core.arrays import Array, Box
from trilume.core.captures.capture import Capture
from trilume.core.captures.cropping import cropped
from trilume.core.captures.shading import in_grey, shading_of
from trilume.core.faces.alignment.pose import Pose, lens_of
from trilume.core.faces.alignment.supervised_descent import (
    COARSE,
    balanced,
    descended,
    relief_image,
    smoothed_for,
)
from trilume.core.faces.checks.framing import LIMITS as FRAMING
from trilume.core.faces.checks.framing import are_apart
from trilume.core.faces.detection.relief import Relief, relief_at
from trilume.core.faces.detection.sliding_window import SHORT_SIDE, Spot, scan, scan_scale
from trilume.core.faces.model.fitted import fitted_arrays
from trilume.core.filters import blurred, resized
from trilume.core.reconstruction.normals.solver import plain_normals
from trilume.core.reconstruction.normals.stripes import destriped


@dataclass(frozen=True)
class ReliefSearch:
    """Tuned on half of `lobby` and of `york`."""

    upright: tuple[tuple[int, int], ...] = (-25, 0), (0, 0), (25, 0)
    """The yaw and roll in degrees of the templates that are tried first."""
    turned: tuple[tuple[int, int], ...] = (-14, -26), (14, -26), (-14, 26), (14, 26), (-40, 0), (40, 0)
    """Those that are tried while no face is sure."""
    near_mm: float = 560
    """A first glance takes only faces at which the frame's shorter side spans less than this."""
    glance_side: int = 120
    """The pixels on that side which such faces need."""
    spots: int = 8
    size_bonus: float = 0.05
    sure: float = 0.75
    """The `faceness` at which the search ends, and at which a second face counts as someone else in view."""
    contender: float = 0.7
    """Once a face is sure, only spots with this share of the best one's score are looked at."""


SEARCH = ReliefSearch()


class _Search:
    """The relief of a frame that is shrunk to about `short_side` pixels, and the places looked at so far."""

    def __init__(self, grey: Capture, short_side: int) -> None:
        whole, self._scale = Box(0, 0, *grey.shape[::-1]), scan_scale(grey.shape, short_side)
        small = destriped(shading_of(cropped(grey, whole, self._scale)))
        # The templates leave out the broad bend that near lamps add, so the quicker solve for distant ones will do.
        self._image = relief_image(plain_normals(balanced(replace(small, camera=None))))
        self._camera = lens_of(grey.camera, grey.shape)
        self._small_camera = self._camera.view(whole, small.shape[::-1])
        self.found: list[Relief] = []
        """Best first."""

    @property
    def sure(self) -> list[Pose]:
        return [one.pose for one in self.found if one.faceness > SEARCH.sure]

    def scan(self, turns: tuple[tuple[int, int], ...], least_pixels_per_mm: float = 0) -> None:
        spots = spots_in(self._image, turns, self._scale, least_pixels_per_mm * self._scale)
        for spot in spots:
            if self.sure and spot.score <= SEARCH.contender * spots[0].score:
                return
            start = spot.pose(self._small_camera)
            if all(are_apart(start, pose) for pose in self.sure):
                self._settle(start)

    def _settle(self, start: Pose) -> None:
        around, pose = smoothed_for(COARSE, self._image, start.through(self._small_camera))
        pose = descended(around, pose, COARSE)
        self.found.append(replace(relief_at(around, pose), pose=pose.through(self._camera)))
        self.found.sort(key=lambda relief: -relief.faceness)


def reliefs_in(capture: Capture) -> list[Relief]:
    """The places most like a face, best first, each with a rough pose."""
    grey, near = in_grey(capture), min(capture.shape) / SEARCH.near_mm
    glance = _Search(grey, SEARCH.glance_side)
    glance.scan(SEARCH.upright, near)
    # That settles it only if anyone who is about as near would have been seen too.
    if any(pose.pixels_per_mm > FRAMING.nearer * near for pose in glance.sure):
        return glance.found
    search = _Search(grey, SHORT_SIDE)
    search.scan(SEARCH.upright)
    if not search.sure:
        search.scan(SEARCH.turned)
    return search.found


def spots_in(
    image: Array, turns: tuple[tuple[int, int], ...], shrunk: float, least_pixels_per_mm: float = 0
) -> list[Spot]:
    """Where in a `relief_image` the templates that `scripts/fit_alignment.py` made for these turns fit best."""
    templates = {turn: fitted_arrays("alignment").arrays[f"template {turn}"] for turn in turns}
    slopes = cv2.merge(cv2.split(image)[:2])
    return scan(slopes, slope_features, templates, SEARCH.spots, shrunk, SEARCH.size_bonus, least_pixels_per_mm)


def slope_features(slopes: Array, size: tuple[int, int]) -> Array:
    """(rows, columns, 2) normals' x and y as cells of local relief, at `size` (across, down)."""
    cells = resized(slopes, size)
    # Soft clipping keeps an outline against the room from outweighing the face.
    return np.tanh(5 * (cells - blurred(cells, 1.6)))
