"""What is wrong with a sample, in a few numbers, and the conditions of a comparison that follow from two samples."""

import math
from typing import NamedTuple

import numpy as np

from trilume.core.arrays import Array
from trilume.core.faces.examination import Examination
from trilume.core.faces.model.grid import mean_face
from trilume.core.recognition.methods.default.features import Features


class Defects(NamedTuple):
    """Each is near 0 for a good sample and about 1 for a bad one. A photo has only the first three."""

    blur: float = 0
    haze: float = 0
    smallness: float = 0
    covered: float = 0
    unseen: float = 0
    """Hidden, covered, cut off or unlike any face."""
    unsure: float = 0
    """From the confidence of the normals."""
    twist: float = 0
    """From movement that registration did not undo."""
    yaw: float = 0
    """The only one with a sign."""


CONDITIONS = 3 * len(Defects._fields) + 4
SHARED_YAW = 2 * len(Defects._fields)
"""The place of the condition that is 1 where both faces are turned 30 degrees the same way."""
FEWNESS = CONDITIONS - 3
"""The place of the condition that is 1 in a gallery of one, and falls to 0 as the cohort grows."""


def defects_of(examined: Examination, features: Features | None) -> Defects:
    """The divisors only set the units: what each defect costs is fitted."""
    assert examined.face
    clarity, face = examined.clarity, examined.face
    picture = max(clarity.blur_mm - 1, 0) / 2.5, 2 * max(clarity.haze - 0.1, 0), max(1 / face.pose.pixels_per_mm - 1, 0)
    if features is None:
        return Defects(*picture)
    region = mean_face().region
    unsure = 1 - float(np.vdot(face.confidence, region) / np.vdot(region, region))
    twist = 8 * max(examined.twist - 0.14, 0)
    return Defects(*picture, 5 * features.covered, 2 * (1 - features.shown), unsure, twist, face.pose.yaw_deg / 30)


def conditions_of(probe: Array, enrolled: Array, pooled: Array, people: int) -> Array:
    """(rows, CONDITIONS), none negative, from one probe's `Defects` and (rows, defects) of what it is compared with.

    `pooled` is how many samples each row is the mean of, and `people` the size of the cohort. A defect of either face
    hides a member. One that both share also makes strangers alike, and most where too few people are enrolled for
    cohort normalisation to have taken it off.
    """
    # Nothing is extrapolated beyond what the fit has met.
    probe, enrolled = probe.clip(-2.5, 2.5), enrolled.clip(-2.5, 2.5)
    shared = np.minimum(abs(probe), abs(enrolled)) * (probe * enrolled > 0)
    ones, fewness = np.ones(len(enrolled)), 1 / math.sqrt(max(people, 1))
    either, noiseless = (abs(probe) + abs(enrolled)) / 2, 1 - 1 / pooled
    return np.column_stack([ones, either, shared, fewness * shared, fewness * ones, noiseless, fewness * noiseless])
