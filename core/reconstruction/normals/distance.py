"""How far each pixel is from near lamps. The light depends on it, and it on the normals, so the two take turns.

A wrong distance puts the lamps at wrong angles. The relief then comes out too deep or too flat, and to make up for that
the albedo varies with the slope. So the distance is the one that leaves the albedo most even (Alldrin, Mallick and
Kriegman 2007). That holds for a matte subject. Skin is translucent, and seems up to a third farther than it is, so for
a face the caller should give the distance that its size shows.
"""

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.shading import Shading
from trilume.core.filters import blurred
from trilume.core.reconstruction.depth.integration import integrate
from trilume.core.reconstruction.lighting import working_distance_mm
from trilume.core.reconstruction.normals.sampling import lit_by_most, shrunk_to, with_fewer_lights
from trilume.core.reconstruction.normals.solver import Normals, plain_normals, solve_normals
from trilume.core.reconstruction.normals.strengths import with_guessed_strengths

_LIGHTS = 6
_PIXELS, _PIXELS_TO_JUDGE = 5000, 14_000
"""A rough relief needs few pixels. Judging the distance by the albedo needs more."""
_DETAILED = 0.4
"""The share of the most detailed place's detail that makes a place part of the subject."""
_LOG_FACTORS = np.linspace(-0.8, 0.8, 17)
_USUAL_LOG_FACTOR, _TELLING = 0.3, 0.001
"""How far subjects stray from the working distance, and the share of unevenness that makes one distance likelier."""


def distance_map(shading: Shading, mask: Array, subject_mm: float | None = None) -> Array | None:
    """Rough distances in mm along the camera's axis, as a small map; None where the lights count as distant.

    `subject_mm` is the distance of the subject's most detailed part, if that is known.
    """
    if shading.lights.positions_mm is None or shading.camera is None:
        return None
    known = subject_mm is not None
    small, inside = shrunk_to(with_fewer_lights(shading, _LIGHTS), mask, _PIXELS if known else _PIXELS_TO_JUDGE)
    relief = np.ones(small.shape, np.float32)
    subject_mm = subject_mm or working_distance_mm(shading.lights)
    for _ in range((1 if known else 2) if inside.any() else 0):
        solved = solve_normals(small, inside, subject_mm * relief)
        depth = integrate(solved.normals, inside, small.camera, solved.confidence, jumps=solved.jumps)
        relief = np.nan_to_num(depth / np.median(depth[_most_detailed(solved, inside)]), nan=1).clip(0.5, 2)
        if not known:
            subject_mm = _most_even(with_guessed_strengths(small, inside), inside & (solved.confidence > 0.45), relief)
    return np.float32(subject_mm) * relief


def _most_even(shading: Shading, sure: Array, relief: Array) -> float:
    """The mean distance, weighted by how even each leaves the albedo. A flat subject stays at the working distance."""
    usual_mm, lit = working_distance_mm(shading.lights), lit_by_most(shading.images, sure)
    if np.count_nonzero(lit) < 100:
        return usual_mm
    cover, unevenness = blurred(lit.astype(np.float32), 3) + 1e-6, np.empty(len(_LOG_FACTORS))
    for i, factor in enumerate(np.exp(_LOG_FACTORS)):
        log_albedo = np.log(plain_normals(shading, usual_mm * factor * relief).albedo + 1e-4)
        unevenness[i] = np.sqrt(np.abs(log_albedo - blurred(log_albedo * lit, 3) / cover)[lit] + 0.01).mean()
    cost = (unevenness / unevenness.min() - 1) / _TELLING + (_LOG_FACTORS / _USUAL_LOG_FACTOR) ** 2 / 2
    return usual_mm * float(np.exp(np.average(_LOG_FACTORS, weights=np.exp(-cost))))


def _most_detailed(solved: Normals, inside: Array) -> Array:
    """The part whose distance counts: a face, say, rather than the shoulders an unknown jump behind it."""
    detail = np.linalg.norm(solved.normals - blurred(solved.normals, 1.5), axis=2)
    detail = blurred(detail * (cv2.erode(inside.view(np.uint8), np.ones((7, 7), np.uint8)) > 0), 6)
    return inside & (detail >= _DETAILED * detail[inside].max())
