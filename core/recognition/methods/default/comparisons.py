"""One probe against each sample of some people, and against each person's mean: what the cues say, not yet weighed."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from trilume.core.arrays import Array
from trilume.core.recognition.methods.default.cohort import Cohort, Rows, cue_sums
from trilume.core.recognition.methods.default.marks import shared_marks
from trilume.core.recognition.methods.default.prior import impostors
from trilume.core.recognition.methods.default.quality import SHARED_YAW, conditions_of
from trilume.core.recognition.methods.default.regions import CUES, unit_parts
from trilume.core.recognition.methods.default.template import Template

ALL_CUES = *CUES, "marks"
People = Mapping[int, Mapping[int, Template]]
"""Each person's templates by sample id."""

# Faces that are turned opposite ways are more like each other's mirror image, which says nothing against them.
_LEAST_MARKS = -1.5


class Comparisons(NamedTuple):
    """A row for each sample, person by person, and after those a row for each person's mean."""

    parts: Array
    """(rows, parts): a cue's parts add up to its standard score. Marks are not among them."""
    usable: Array
    """bool (rows, cues): which of `ALL_CUES` both faces have."""
    conditions: Array


def comparisons_of(probe: Template, people: People, cohort: Cohort, appearance: bool = True) -> Comparisons:
    """`people` is not empty."""
    samples = [one for own in people.values() for one in own.values()]
    counts = np.array([len(own) for own in people.values()])
    own, singles = (cohort.centred(Rows.of(templates, appearance)) for templates in ([probe], samples))
    assert singles.plain is not None
    members = np.repeat(np.eye(len(counts), dtype=np.float32), counts, 1)
    # Of someone who has captures, the photos add only their embeddings to the mean.
    shaped = singles.present[:, 0]
    typical = members * (shaped == (members @ shaped > 0).repeat(counts))
    pooled = typical.sum(1)

    def with_means(rows: Array) -> Array:
        return np.concatenate([rows, typical @ rows / pooled[:, None]])

    vectors, plain = (np.concatenate([rows, unit_parts(members @ rows)]) for rows in (singles.vectors, singles.plain))
    enrolled = Rows(vectors, with_means(singles.seen), plain)
    common = cue_sums(enrolled.present & own.present) > 0
    defects, pooled = with_means(np.array([one.defects for one in samples])), np.r_[np.ones(len(samples)), pooled]
    conditions = conditions_of(np.array(probe.defects), defects, pooled, cohort.people)
    return Comparisons(cohort.standardised(own, enrolled)[0], np.column_stack([common, common[:, 0]]), conditions)


def sample_for_marks(totals: Array, conditions: Array) -> int:
    """Which of one person's samples: the most alike, but if possible not one that is turned as the probe is.

    Two faces of like shape that are turned alike are shaded alike on one side only, which passes for shared marks.
    """
    apart = np.isfinite(totals) & (conditions[:, SHARED_YAW] < 0.5)
    return int(np.where(apart if apart.any() else True, totals, -np.inf).argmax())


def marks_score(probe: Template, enrolled: Template) -> float:
    """In standard deviations of strangers' scores. It is slow, and reads the enrolled face."""
    if (theirs := enrolled.marks) is None or probe.marks is None:
        return 0
    return max(shared_marks(probe.marks, theirs) / float(impostors()["spreads"][-1]), _LEAST_MARKS)
