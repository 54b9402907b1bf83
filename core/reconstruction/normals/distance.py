"""How far each pixel is from near lamps. The light depends on it, and it on the normals, so the two take turns."""

from dataclasses import dataclass

import cv2
import numpy as np

from trilume.core.arrays import Array, Box
from trilume.core.captures.shading import Shading
from trilume.core.filters import blurred, resized
from trilume.core.reconstruction.depth.integration import integrate
from trilume.core.reconstruction.lighting import working_distance_mm
from trilume.core.reconstruction.normals.evidence import evidence_of
from trilume.core.reconstruction.normals.self_calibration.fit import self_calibrated
from trilume.core.reconstruction.normals.solver import Normals, solve_normals


@dataclass(frozen=True)
class _Parameters:
    """Tuned on the simulated rig, with heads from 430 to 800 mm away."""

    pixels: int = 30_000
    most_lights: int = 6
    turns: int = 3
    detailed: float = 0.4
    """The share of the most detailed place's detail that makes a place part of the subject."""


PARAMETERS = _Parameters()


def distance_map(shading: Shading, mask: Array) -> Array | None:
    """Rough distances in mm, starting from the lamps' working distance; None where the lights count as distant."""
    if shading.lights.positions_mm is None or shading.camera is None:
        return None
    small = shading.view(Box(0, 0, *mask.shape[::-1]), min((PARAMETERS.pixels / mask.size) ** 0.5, 1))
    some = _spread_out(small.lights.directions, PARAMETERS.most_lights)
    small = Shading(small.images[some], small.clipped[some], small.lights.chosen(some), small.camera)
    inside = resized(mask.astype(np.float32), small.shape[::-1]) > 0.5
    subject_mm, relief = working_distance_mm(shading.lights), np.ones(small.shape, np.float32)
    for _ in range(PARAMETERS.turns if inside.any() else 0):
        solved = solve_normals(small, inside, subject_mm * relief)
        depth = integrate(solved.normals, inside, small.camera, solved.confidence)
        subject = _most_detailed(solved, inside)
        relief = np.nan_to_num(depth / np.median(depth[subject]), nan=1)
        evidence = evidence_of(small, subject, subject_mm * relief)
        subject_mm *= self_calibrated(evidence, True, free_distance=True).distance_factor
    return resized(subject_mm * relief, mask.shape[::-1])


def _spread_out(directions: Array, count: int) -> list[int]:
    """Of the lights that stand highest, some that lie far apart."""
    high = np.argsort(-directions[:, 2])[: max(len(directions) * 2 // 3, count)]
    chosen = [int(high[-1])]
    while len(chosen) < min(count, len(high)):
        chosen.append(int(high[(directions[high] @ directions[chosen].T).max(1).argmin()]))
    return sorted(chosen)


def _most_detailed(solved: Normals, inside: Array) -> Array:
    """The part whose distance counts: a face, say, rather than the shoulders an unknown jump behind it."""
    detail = np.linalg.norm(solved.normals - blurred(solved.normals, 1.5), axis=2)
    detail = blurred(detail * (cv2.erode(inside.view(np.uint8), np.ones((7, 7), np.uint8)) > 0), 6)
    return inside & (detail >= PARAMETERS.detailed * detail[inside].max())
