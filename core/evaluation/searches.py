"""Throw-away galleries, and what searching them for a known person gives."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from trilume.core.arrays import Array
from trilume.core.errors import InputError
from trilume.core.evaluation.items import Item
from trilume.core.faces.examination import Examination
from trilume.core.gallery.gallery import Gallery
from trilume.core.recognition.recogniser import Recogniser
from trilume.core.recognition.settings import Settings

RANKS = 20
"""How far down the candidates the right person is looked for."""


class Ranking(NamedTuple):
    """The candidates for one probe among everyone, best first."""

    people: tuple[str, ...] = ()
    ms: float = 0
    failure: str | None = None
    """Why the method could not run."""


class Answer(NamedTuple):
    """The first candidate of a decision. The defaults stand for a probe that no threshold would give a name."""

    first: str | None = None
    score: float = -math.inf
    named: bool = False


class Outcome(NamedTuple):
    """One probe among everyone, in the half that holds its person, and in the half that does not.

    An answer is None where the method cannot run on that half.
    """

    probe: Item
    ranking: Ranking = Ranking()
    member: Answer | None = Answer()
    stranger: Answer | None = Answer()


class Galleries:
    """Everyone in one gallery and, if `halved`, dealt in turn into two more. All exist only in memory.

    A stranger has to be absent from the gallery itself, not just struck from the candidates: the methods fit
    their models to whoever is enrolled.
    """

    def __init__(self, halved: bool) -> None:
        self._everyone, self._halves = _Group(), (_Group(), _Group()) if halved else ()
        self.people: dict[str, int] = {}
        """Everyone enrolled, and which half they are in."""
        self.albedos: dict[str, float] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for group in (self._everyone, *self._halves):
            group.gallery.close()

    def enroll(self, person: str, samples: Sequence[Examination]) -> tuple[str | None, ...]:
        """Why each sample was refused, or None."""
        refusals = self._everyone.enroll(person, samples)
        if not all(refusals):
            self.people[person] = len(self.people) % 2
            if self._halves:
                self._halves[self.people[person]].enroll(person, samples)
            faces = [sample.face for sample in samples if sample.face and sample.live]
            if weight := sum(face.confidence.sum() for face in faces):
                self.albedos[person] = float(sum(np.vdot(face.albedo, face.confidence) for face in faces) / weight)
        return refusals

    def search(self, probe: Item, examined: Examination, settings: Settings, open_set: bool) -> Outcome:
        """Rank everyone and, for `open_set`, decide in each half as the `identify` command would."""
        half = self.people.get(probe.person, 0)
        halves = [self._halves[half], self._halves[1 - half]] if open_set else []
        closed = self._everyone.rank(examined, replace(settings, candidates=RANKS))
        return Outcome(probe, closed, *(group.decide(examined, settings) for group in halves))

    def eigenfaces(self, settings: Settings) -> Array:
        """The principal components that a wavelet PCA method found among everyone."""
        return self._everyone.recogniser.eigenfaces(settings)


class _Group:
    def __init__(self) -> None:
        self.gallery = Gallery.in_memory()
        self.recogniser = Recogniser(self.gallery)
        self._people: dict[int, str] = {}

    def enroll(self, person: str, samples: Sequence[Examination]) -> tuple[str | None, ...]:
        # Under a number, so that no folder's name is refused. Leaving poor samples out would flatter the method.
        enrolment = self.recogniser.enroll(str(len(self._people)), samples, accept_poor=True)
        if enrolment.person:
            self._people[enrolment.person.id] = person
        return enrolment.refusals

    def rank(self, probe: Examination, settings: Settings) -> Ranking:
        start = time.perf_counter()
        try:
            candidates = self.recogniser.rank(probe, settings)
        except InputError as error:
            return Ranking(failure=str(error))
        return Ranking(tuple(self._people[each.person_id] for each in candidates), 1000 * (time.perf_counter() - start))

    def decide(self, probe: Examination, settings: Settings) -> Answer | None:
        try:
            decision = self.recogniser.identify(probe, settings, record=False)
        except InputError:
            return None
        if decision.verdict not in ("match", "unknown") or not decision.candidates:
            return Answer()
        first = decision.candidates[0]
        return Answer(self._people[first.person_id], first.score, decision.verdict == "match")
