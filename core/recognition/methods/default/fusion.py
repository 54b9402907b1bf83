"""Shape, albedo, appearance and marks, each standardised, are added into one similarity. Shape has a veto."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from trilume.core.arrays import Array
from trilume.core.caching import cached_attribute
from trilume.core.recognition.methods.default.cohort import Cohort, Rows, cue_sums
from trilume.core.recognition.methods.default.marks import shared_marks
from trilume.core.recognition.methods.default.prior import impostors
from trilume.core.recognition.methods.default.regions import CUE_OF_PART, CUES, unit_parts
from trilume.core.recognition.methods.default.template import Template

ALL_CUES = *CUES, "marks"
_CUE_OF_SCORE = np.append(CUE_OF_PART, len(CUES))
People = Mapping[int, Mapping[int, Template]]
"""Each person's templates by sample id."""


@dataclass(frozen=True)
class FusionParameters:
    """Tuned on `lobby`, `york` and `yale`. Similarities are in standard deviations of strangers'."""

    weights: tuple[float, ...] = 1, 0.35, 0.8, 0.55
    """Of `ALL_CUES`."""
    tail: float = 1.08
    """Look-alikes by shape are commoner than a normal curve has it, as if it were this much wider; from `heads`."""
    veto: float = 1.8
    """A live face whose shape is less alike than this is not that person, whatever it looks like."""
    vetoed_at_most: float = 3.8
    shape_alone: tuple[float, float] = 0.05, 0.7
    """Glasses or make-up can spoil all the other cues, so shape less this counts if it beats the sum: with one person
    enrolled, and with `crowd` or more, among whom a stranger may well have a double in shape."""
    crowd: int = 20
    covered: tuple[float, float] = 0.07, 0.18
    """As the share covered on both faces rises through this range, all but shape ceases to count: the covering would be
    the likeness."""
    turned_alike: float = 0.045
    """What strangers' marks share when both are turned 30 degrees the same way, and so shaded alike; from `heads`."""
    least_marks: float = -1.5
    """Faces that are turned opposite ways are more like each other's mirror image, which says nothing against them."""
    pooled_spread: float = 0.12
    """The mean of many samples has no noise, so strangers' scores against it spread this much more; from `heads`."""
    luck: float = 0.6
    """The best of n samples is marked down by this times the root of log n."""
    close_looks: int = 3
    """Marks take long to compare, so only so many people get that, and only those within `reach` of the best."""
    reach: float = 4


FUSION = FusionParameters()


@dataclass(frozen=True, eq=False)
class Similarity:
    """One person against one probe."""

    person_id: int
    sample_id: int
    """The sample that came closest."""
    parts: Array
    """The standardised score of each part of the vector, and then of the marks."""
    weights: Array
    """What each of `ALL_CUES` counts for; scaled so that their sum is standard for strangers."""
    handicap: float = FUSION.shape_alone[1]
    """What is taken off shape for it to count alone."""

    @cached_attribute
    def cues(self) -> Array:
        """The standardised score of each of `ALL_CUES`."""
        return np.append(cue_sums(self.parts[:-1]), self.parts[-1])

    @property
    def contributions(self) -> Array:
        """What each of `parts` adds."""
        return self.parts * self.weights[_CUE_OF_SCORE]

    @property
    def vetoed(self) -> bool:
        """Whether shapes were compared, and disagree."""
        return bool(self.weights[0] and self._shape < FUSION.veto)

    @cached_attribute
    def _shape(self) -> float:
        return float(cue_sums(self.parts[:-1])[0])

    @cached_attribute
    def z(self) -> float:
        """In standard deviations of strangers' similarities."""
        total, shape = float(self.contributions.sum()), self._shape
        if not self.weights[0]:
            return total
        if shape < FUSION.veto:
            # In order among themselves, but all short of what a name needs.
            return FUSION.vetoed_at_most * math.tanh(total / FUSION.vetoed_at_most)
        return max(total, shape / FUSION.tail - self.handicap)


def similarities(
    probe: Template, people: People, cohort: Cohort, without: frozenset[str], crowd: int
) -> list[Similarity]:
    """Those people with whom the probe has a cue in common, best first.

    `without` names cues, or `pooling`. `crowd` is among how many a stranger may have a double.
    """
    if not people:
        return []
    wanted, appearance = np.array([cue not in without for cue in ALL_CUES]), "appearance" not in without
    own = cohort.centred(Rows.of([probe], appearance))
    singles = cohort.centred(Rows.of([one for samples in people.values() for one in samples.values()], appearance))
    counts = np.array([len(samples) for samples in people.values()])
    starts, rows = counts.cumsum() - counts, _with_means(singles, counts)
    parts = np.zeros((len(rows.seen), len(_CUE_OF_SCORE)))
    parts[:, :-1] = cohort.standardised(own, rows)[0]
    parts[len(singles.seen) :] /= (1 + FUSION.pooled_spread * (1 - 1 / counts))[:, None]
    common = cue_sums(rows.present & own.present) > 0
    weights = _weights(np.column_stack([common, common[:, 0]]) * wanted, np.minimum(rows.covered, own.covered))
    totals = (parts * weights[:, _CUE_OF_SCORE]).sum(1)
    # Where shape can be compared it has to be, or a photo among someone's captures would get round the veto.
    totals[~weights.any(1)], shaped = -np.inf, weights[:, 0] > 0
    count = len(singles.seen)
    eligible = np.where(shaped[:count] == shaped[count:].repeat(counts), totals[:count], -np.inf)

    found, handicap = [], float(np.interp(crowd, (1, FUSION.crowd), FUSION.shape_alone))
    for pooled, (start, (person, samples)) in enumerate(zip(starts.tolist(), people.items(), strict=True), count):
        span = slice(start, start + len(samples))
        best, luck = int(eligible[span].argmax()), FUSION.luck * math.sqrt(math.log(len(samples)))
        if totals[pooled] > -np.inf:
            row, single = start + best, "pooling" in without or totals[start + best] - luck > totals[pooled]
            scaled = parts[row] * (1 - luck / max(totals[row], 2 * luck, 1e-6)) if single else parts[pooled]
            found.append(Similarity(person, list(samples)[best], scaled, weights[row if single else pooled], handicap))
    found.sort(key=lambda one: -one.z)
    least = found[0].z - FUSION.reach if found else 0
    for i, one in enumerate(found[: FUSION.close_looks]):
        if one.weights[-1] and one.z > least:
            found[i] = with_marks(one, probe, people[one.person_id][one.sample_id])
    return sorted(found, key=lambda one: -one.z)


def with_marks(similarity: Similarity, probe: Template, enrolled: Template) -> Similarity:
    """With the marks compared too."""
    if (theirs := enrolled.marks) is None or probe.marks is None or not (probe.signature and enrolled.signature):
        return similarity
    alike = max(probe.signature.yaw_deg * enrolled.signature.yaw_deg, 0) / 30**2
    z = (shared_marks(probe.marks, theirs) - FUSION.turned_alike * alike) / impostors()["spreads"][-1]
    return replace(similarity, parts=np.append(similarity.parts[:-1], max(z, FUSION.least_marks)))


def _with_means(singles: Rows, counts: Array) -> Rows:
    """After the samples, each person's mean, which has less noise than any of them."""
    starts, shaped = counts.cumsum() - counts, singles.present[:, :1]

    def sums(rows: Array) -> Array:
        # `np.add.reduceat` is several times slower down the rows.
        total = rows[starts]
        for later in range(1, counts.max()):
            total[counts > later] += rows[starts[counts > later] + later]
        return total

    captures = np.maximum(sums(shaped.astype(np.float32)), 1)
    seen, covered = sums(singles.seen * shaped) / captures, sums(singles.covered) / captures[:, 0]
    assert singles.plain is not None
    vectors, plain = (np.concatenate([own, unit_parts(sums(own))]) for own in (singles.vectors, singles.plain))
    return Rows(vectors, np.concatenate([singles.seen, seen]), np.concatenate([singles.covered, covered]), plain)


def _weights(usable: Array, covered: Array) -> Array:
    weights = usable * np.array(FUSION.weights)
    weights[:, 1:] *= np.where(usable[:, 0], np.interp(covered, FUSION.covered, (1, 0)), 1)[:, None]
    spread = np.sqrt(np.einsum("ri,ij,rj->r", weights, impostors()["correlations"], weights))
    return weights / (np.where(usable[:, 0], FUSION.tail, 1) * spread + 1e-9)[:, None]
