"""Each person's similarity to a probe: the cues as the fitted model weighs them, and the shape's veto."""

import math
from dataclasses import dataclass, replace

import numpy as np

from trilume.core.arrays import Array
from trilume.core.caching import cached_attribute
from trilume.core.recognition.methods.default.cohort import Cohort, cue_sums
from trilume.core.recognition.methods.default.comparisons import (
    ALL_CUES,
    People,
    comparisons_of,
    marks_score,
    sample_for_marks,
)
from trilume.core.recognition.methods.default.likelihood_ratio import log_likelihood_ratio, weighing_of
from trilume.core.recognition.methods.default.regions import CUE_OF_PART
from trilume.core.recognition.methods.default.template import Template

CUE_OF_SCORE = np.append(CUE_OF_PART, len(ALL_CUES) - 1)


@dataclass(frozen=True)
class FusionParameters:
    """Choices of policy and of speed. Similarities are in standard deviations of strangers'."""

    veto: float = 3.1
    """A live face whose shape alone is less alike than this is not that person, whatever it looks like. On a
    normal curve 1 stranger in 1,000 reaches it. It is all that stops someone who is painted as a member."""
    vetoed_at_most: float = 3.8
    """Short of what a name needs, so that a vetoed score does not look like a pass."""
    marks_compared: int = 3
    """Marks take long to compare, so only so many people get that, and only those within `reach` of the best."""
    reach: float = 4


FUSION = FusionParameters()


@dataclass(frozen=True, eq=False)
class Similarity:
    """One person against one probe."""

    person_id: int
    sample_id: int
    """The sample that came closest."""
    weights: Array
    """What each of `ALL_CUES` counts for; 0 where it was not compared."""
    parts: Array
    """The standardised score of each part of the vector, and then of the marks."""
    chance: float = 0
    """What the weighted sum owes to defects that the two faces share."""
    tries: int = 1
    """Of how many samples this one is the best."""
    vetoed: bool = False
    """Whether shapes were compared, and disagree."""
    separation: float = 0
    relighting: float | None = None
    """What laying the face over a photo added, where that was tried."""
    ranks_only: bool = False
    """As in `Match`."""

    @property
    def contributions(self) -> Array:
        """What each of `parts` adds."""
        return self.parts * self.weights[CUE_OF_SCORE]

    @property
    def by_cues(self) -> float:
        """The similarity before the veto and any relighting."""
        return _best_of(float(self.contributions.sum()) - self.chance, self.tries)

    @cached_attribute
    def z(self) -> float:
        """In standard deviations of strangers' similarities."""
        z = self.by_cues + (self.relighting or 0)
        return min(z, FUSION.vetoed_at_most * math.tanh(z / FUSION.vetoed_at_most)) if self.vetoed else z

    @property
    def log_likelihood_ratio(self) -> float | None:
        """That of the cues; None if the two faces have no cue in common."""
        return log_likelihood_ratio(self.by_cues, self.separation) if self.separation else None


def similarities(probe: Template, people: People, cohort: Cohort, without: frozenset[str]) -> list[Similarity]:
    """Those people with whom the probe has a cue in common, best first. `without` names cues, or `pooling`."""
    if not people:
        return []
    parts, usable, conditions = comparisons_of(probe, people, cohort, "appearance" not in without)
    usable &= [cue not in without for cue in ALL_CUES]
    weights, shifts, spreads, separation = weighing_of(conditions, usable)
    cues, chance = cue_sums(parts), (weights * shifts).sum(1)
    totals = np.where(usable.any(1), (weights[:, :-1] * cues).sum(1) - chance, -np.inf)
    shapes = (cues[:, 0] - shifts[:, 0]) / spreads[:, 0]

    found, start, rows = [], 0, {}
    for pooled, (person, samples) in enumerate(people.items(), len(totals) - len(people)):
        span, start = slice(start, start + len(samples)), start + len(samples)
        if totals[pooled] == -np.inf:
            continue
        # Where shape can be compared it has to be, or a photo among someone's captures would get round the veto.
        eligible = usable[span, 0] == usable[pooled, 0]
        own = np.where(eligible, totals[span], -np.inf)
        best, tries = int(own.argmax()), int(eligible.sum())
        row = span.start + best
        # Among captures the mean decides: a look-alike comes closest to one that is turned and shaded as they are.
        if "pooling" not in without and (usable[pooled, 0] or totals[pooled] >= _best_of(totals[row], tries)):
            row, tries = pooled, 1
        rows[person] = span, own, row
        vetoed = bool(usable[row, 0] and _best_of(shapes[row], tries) < FUSION.veto)
        scores, sample = np.append(parts[row], 0), list(samples)[best]
        found.append(Similarity(person, sample, weights[row], scores, chance[row], tries, vetoed, separation[row]))
    found.sort(key=lambda one: -one.z)
    least = found[0].z - FUSION.reach if found else 0
    for i, one in enumerate(found[: FUSION.marks_compared]):
        if one.weights[-1] and one.z > least:
            # Marks are compared with one sample, so it is that sample's conditions that say what strangers would score.
            span, own, row = rows[one.person_id]
            chosen = sample_for_marks(own, conditions[span])
            marks, single = marks_score(probe, list(people[one.person_id].values())[chosen]), span.start + chosen
            marks = shifts[row, -1] + spreads[row, -1] * (marks - shifts[single, -1]) / spreads[single, -1]
            found[i] = replace(one, parts=np.append(one.parts[:-1], marks))
    return sorted(found, key=lambda one: -one.z)


def _best_of(z: float, tries: int) -> float:
    """Bonferroni's correction for the best of several standard scores, to first order."""
    return float(z - math.log(tries) / max(z, 2))
