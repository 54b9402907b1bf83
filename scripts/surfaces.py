"""The solved surfaces of the generated people. They are kept in the cache until the normals' network changes."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from degradation import Degradation
from training_set import CACHE, truths

from trilume.core.arrays import Array
from trilume.core.batch import in_parallel
from trilume.core.faces.alignment.portrait import landmarks_at, portrait_of
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.alignment.supervised_descent import corrected
from trilume.core.faces.face_surface import FaceSurface, surface_around
from trilume.core.reconstruction.normals.network import network_checksum

SEVERITY = 0.7
DETECTION_ERRORS = 0.05, 0.03, 0.015, 0.8, 1, 0.02
"""Pitch, yaw and roll in radians, the shifts in mm, and the zoom."""


class Solved(NamedTuple):
    """One degraded visit. Detection is skipped, for speed: `surface.pose` is the true one with a detection's errors."""

    seed: int
    surface: FaceSurface
    true: Pose
    wearing: tuple[str, ...]
    portrait: Array
    faults: Degradation


def solved(seeds: Iterable[int]) -> Iterator[Solved]:
    return chain.from_iterable(in_parallel(lambda seed: _visits_of(seed, network_checksum()), seeds))


@CACHE.cache
def _visits_of(seed: int, network: int) -> list[Solved]:
    rng, visits = np.random.default_rng([seed, 13]), []
    for clean in truths([seed], harsh=True):
        truth = clean.degraded(rng, faults := Degradation.drawn(rng, SEVERITY))
        surface = surface_around(truth.capture, corrected(truth.pose, rng.normal(0, DETECTION_ERRORS)))
        portrait = portrait_of(truth.capture, landmarks_at(truth.pose, truth.capture) + surface.shifts_px[:, None])
        visits.append(Solved(seed, surface, truth.pose.through(surface.pose.camera), truth.wearing, portrait, faults))
    return visits
