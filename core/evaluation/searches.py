"""Throw-away galleries, and what searching them for a known person gives."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from trilume.core.arrays import Array
from trilume.core.errors import InputError
from trilume.core.evaluation.items import Item
from trilume.core.gallery.gallery import Gallery
from trilume.core.recognition.decision import Settings
from trilume.core.recognition.examination import Examination
from trilume.core.recognition.recogniser import Recogniser

RANKS = 20
"""How far down the candidates the right person is looked for."""


@dataclass(frozen=True)
class Search:
    """One probe against one gallery. The defaults are those of a probe that got no candidates."""

    ranking: tuple[str, ...] = ()
    score: float = -math.inf
    """The first candidate's, where a low enough threshold would name them."""
    named: str | None = None
    ms: float | None = None
    failure: str | None = None
    """Why the method could not run."""


class Outcome(NamedTuple):
    """One probe, searched for among everyone, in the half that holds its person, and in a half that does not."""

    probe: Item
    closed: Search = Search()
    member: Search = Search()
    stranger: Search = Search()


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
        """Identify the probe among everyone and, for `open_set`, in each half, as the `identify` command would."""
        half = self.people.get(probe.person, 0)
        groups = [self._everyone, *([self._halves[half], self._halves[1 - half]] if open_set else [])]
        return Outcome(probe, *(group.search(examined, replace(settings, candidates=RANKS)) for group in groups))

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

    def search(self, probe: Examination, settings: Settings) -> Search:
        start = time.perf_counter()
        try:
            decision = self.recogniser.identify(probe, settings, record=False)
        except InputError as error:
            return Search(failure=str(error))
        ms = 1000 * (time.perf_counter() - start)
        if not decision.candidates:
            return Search()
        ranking = tuple(self._people[candidate.person_id] for candidate in decision.candidates)
        score = decision.candidates[0].score if decision.verdict in ("match", "unknown") else -math.inf
        return Search(ranking, score, ranking[0] if decision.match else None, ms)
