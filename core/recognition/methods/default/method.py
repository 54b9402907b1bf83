"""The default method: regional LDA on shape and albedo, fine marks and an appearance network, in one score."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.errors import InputError
from trilume.core.faces.examination import Examination
from trilume.core.recognition.decision import Match
from trilume.core.recognition.impostor_calibration import score_of
from trilume.core.recognition.methods.default.cohort import COHORT, Cohort
from trilume.core.recognition.methods.default.comparisons import ALL_CUES, People
from trilume.core.recognition.methods.default.fusion import CUE_OF_SCORE, Similarity, similarities
from trilume.core.recognition.methods.default.relit import overlaid
from trilume.core.recognition.methods.default.template import FreshTemplate, Template, template_of
from trilume.core.recognition.methods.interface import Method


@dataclass(frozen=True)
class PhotoParameters:
    """When a photo is also compared by relighting, and how the two scores combine. Tuned on the yale photos."""

    beyond_doubt: float = 5.2
    """An appearance this alike needs nothing more."""
    few: int = 4
    """For a well-lit photo only so many people are relit, and only if the first of them reaches `promising`."""
    promising: float = 2.5
    correlation: float = 0.25
    """Of strangers' two scores."""
    best_of_three: float = 0.15
    """Taken off the best of appearance, relighting and their sum."""


PHOTOS = PhotoParameters()
MOST_CAPTURES, MOST_PHOTOS = 12, 6
"""How many of one person's samples count."""


class Enrolled(Protocol):
    """Whom a probe is compared with."""

    @property
    def cohort(self) -> Cohort: ...
    def templates(self, person_id: int) -> Mapping[int, Template]: ...


class DefaultMethod(Method):
    """Needs no fitting: its models come with the package, and the enrolled people serve only as a cohort."""

    def __init__(self, cues: str = "all", without: frozenset[str] = frozenset(), candidates: int = 5) -> None:
        self._shape_alone, self._candidates = cues == "shape", candidates
        self._without = without | {"albedo", "appearance", "marks"} if self._shape_alone else without

    @property
    def uses_appearance(self) -> bool:
        """False where the network need not be run at all."""
        return "appearance" not in self._without

    def template(self, sample: Examination) -> FreshTemplate:
        if self._shape_alone and not sample.live:
            raise InputError("a photo has no shape to match; match by all cues, or give a capture")
        return template_of(sample)

    def fit(self, templates: Sequence[Template], labels: Array) -> None:
        self._enrolled = InMemory(templates, labels.tolist())

    def score(self, template: FreshTemplate) -> Array:
        scores = np.zeros(len(self._enrolled.people))
        for match in self.compare(template, list(self._enrolled.people), self._enrolled):
            scores[match.person_id] = match.score
        return scores

    def compare(self, probe: FreshTemplate, person_ids: Sequence[int], enrolled: Enrolled) -> list[Match]:
        """`score` for some people of a gallery of any size, the likeliest first, less any who cannot be compared."""
        found = self.similarities(probe, person_ids, enrolled)
        return [Match(score_of(one.z), one.person_id, one.sample_id, one.vetoed, one.ranks_only) for one in found]

    def similarities(self, probe: FreshTemplate, person_ids: Sequence[int], enrolled: Enrolled) -> list[Similarity]:
        """What lies behind `compare`."""
        people = {person: samples for person in person_ids if (samples := enrolled.templates(person))}
        found = {one.person_id: one for one in similarities(probe, people, enrolled.cohort, self._without)}
        if relit := {person: people[person] for person in self._worth_relighting(probe, people, found)}:
            for z, person, sample in overlaid(probe.picture, relit, self._candidates):
                if one := found.get(person):
                    z = max(z, one.z, (z + one.z) / math.sqrt(2 + 2 * PHOTOS.correlation)) - PHOTOS.best_of_three
                else:
                    one = Similarity(person, sample, np.zeros(len(ALL_CUES)), np.zeros(len(CUE_OF_SCORE)))
                two_photos = not (probe.signature or relit[person][sample].signature)
                found[person] = replace(one, sample_id=sample, relighting=z - one.z, ranks_only=two_photos)
        return sorted(found.values(), key=lambda one: -one.z)

    def _worth_relighting(self, probe: FreshTemplate, people: People, found: dict[int, Similarity]) -> list[int]:
        best = max((one.z for one in found.values()), default=0)
        if self._shape_alone or (best > PHOTOS.beyond_doubt and self._candidates <= len(found)):
            return []
        others = [person for person in people if person not in found]
        if probe.signature or best > PHOTOS.beyond_doubt:
            return others
        captured = [person for person in found if any(one.signature for one in people[person].values())]
        if probe.is_well_lit:
            captured = captured[: PHOTOS.few] if best > PHOTOS.promising else []
        return captured + others


class InMemory:
    """Templates that are in no gallery. Sample ids count from 0."""

    def __init__(self, templates: Sequence[Template], person_ids: Sequence[int]) -> None:
        self.people: dict[int, dict[int, Template]] = {}
        for sample, (person, template) in enumerate(zip(person_ids, templates, strict=True)):
            self.people.setdefault(person, {})[sample] = template
        self.cohort = cohort_of(self.people)

    def templates(self, person_id: int) -> Mapping[int, Template]:
        return varied(self.people[person_id])


def cohort_of(people: People) -> Cohort:
    """Everyone or, of many, some from each time of enrolment; by their captures, taking the poses in turn."""
    ids, count, chosen = list(people), min(len(people), COHORT.people), []
    for i in range(count):
        samples = list(people[ids[i * len(ids) // count]].values())
        samples = samples[i % len(samples) :] + samples[: i % len(samples)]
        chosen.append(next((one for one in samples if one.signature), samples[0]))
    return Cohort(chosen)


def varied(samples: Mapping[int, Template]) -> Mapping[int, Template]:
    """The samples that count. Of too many, the newest is kept, and then whichever is least like those kept."""
    if len(samples) <= min(MOST_CAPTURES, MOST_PHOTOS):
        return samples
    kept: list[int] = []
    for measured, most in (True, MOST_CAPTURES), (False, MOST_PHOTOS):
        ids = [sample for sample, one in samples.items() if bool(one.signature) == measured][::-1]
        if len(ids) > most:
            vectors = unit(np.array([samples[sample].vector(not measured) for sample in ids]))
            nearness, chosen = np.full(len(ids), -np.inf), [0]
            while len(chosen) < most:
                nearness = np.maximum(nearness, vectors @ vectors[chosen[-1]])
                nearness[chosen] = np.inf
                chosen.append(int(nearness.argmin()))
            ids = [ids[i] for i in chosen]
        kept += ids
    return {sample: samples[sample] for sample in sorted(kept)}
