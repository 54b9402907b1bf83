"""The people of one split, enrolled in memory, and what searching them for a known person gives."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from trilume.core.arrays import Array
from trilume.core.caching import cached_attribute
from trilume.core.errors import InputError
from trilume.core.evaluation.items import Item
from trilume.core.evaluation.protocol import Trial
from trilume.core.faces.alignment.frontalise import Face
from trilume.core.faces.examination import Examination
from trilume.core.gallery.gallery import Gallery
from trilume.core.gallery.records import NewSample
from trilume.core.recognition.methods.interface import Method
from trilume.core.recognition.methods.plugins import blamed_on
from trilume.core.recognition.methods.ranking import Fitted
from trilume.core.recognition.methods.registry import new_method
from trilume.core.recognition.recogniser import Recogniser
from trilume.core.recognition.settings import Settings
from trilume.core.recognition.templates import sample_of

# The default method scores no more people than this for one probe, so that time stays linear in a large set.
_MOST_SCORED = 1000


class Ranking(NamedTuple):
    """One probe against everyone."""

    scores: Array | None = None
    """(people,), NaN for those not compared."""
    ms: float = 0
    failure: str | None = None
    """Why the method could not run."""


class FirstChoice(NamedTuple):
    """The first candidate of a decision. The defaults stand for a probe that no threshold would give a name."""

    first: str | None = None
    score: float = -math.inf
    named: bool = False


class Search(NamedTuple):
    """One probe among everyone, in the half that holds its person, and in the half that does not.

    An answer is None where the method cannot run on that half.
    """

    probe: Item
    ranking: Ranking = Ranking()
    member: FirstChoice | None = FirstChoice()
    stranger: FirstChoice | None = FirstChoice()
    reason: str | None = None
    """What was wrong with the input."""


class Examined:
    """An input with a face, and whatever is slow to make of it, made once however many trials ask."""

    def __init__(self, examination: Examination) -> None:
        assert examination.face
        self.examination, self.face = examination, examination.face
        self._templates: dict[str, Array] = {}

    @cached_attribute
    def sample(self) -> NewSample:
        """What a gallery would store."""
        return sample_of(self.examination, None)

    def template(self, method: Method) -> Any:
        """Raises `InputError` where the method cannot use this input."""
        name = method.stored_as()
        if name is None:
            return method.template(self.examination)
        if name not in self._templates:
            self._templates[name] = np.ravel(method.template(self.examination))
        return self._templates[name]


class Group:
    """Some people in a gallery of their own. Every face is taken: leaving poor ones out would flatter the method."""

    def __init__(self, samples: Mapping[str, list[Examined]]) -> None:
        self.recogniser = Recogniser(gallery := Gallery.in_memory())
        # Under a number, so that no folder's name is refused.
        self.people = {
            gallery.add(str(number), [each.sample for each in own]).id: person
            for number, (person, own) in enumerate(samples.items())
        }
        """By their ids in the gallery."""

    def decide(self, probe: Examination, settings: Settings) -> FirstChoice | None:
        """As the `identify` command would."""
        try:
            decision = self.recogniser.identify(probe, settings, record=False)
        except InputError:
            return None
        if decision.verdict not in ("match", "unknown") or not decision.candidates:
            return FirstChoice()
        first = decision.candidates[0]
        return FirstChoice(self.people[first.person_id], first.score, decision.verdict == "match")


class TrialGallery:
    """Everyone together and, for the open-set figures, dealt in turn into two galleries.

    A stranger has to be absent from the gallery itself, not just struck from the candidates: the methods fit
    their models to whoever is enrolled.
    """

    def __init__(self, samples: Mapping[Item, Examined]) -> None:
        self.items, self.samples = list(samples), list(samples.values())
        self.by_person: dict[str, list[Examined]] = {}
        for item, examined in samples.items():
            self.by_person.setdefault(item.person, []).append(examined)
        self.people = tuple(self.by_person)
        self._columns = {person: column for column, person in enumerate(self.people)}
        self._fits: dict[Settings, Fitted] = {}

    @cached_attribute
    def everyone(self) -> Group:
        """The gallery that the default method searches."""
        return Group(self.by_person)

    @cached_attribute
    def halves(self) -> list[Group]:
        """The even people and the odd."""
        return [Group({person: self.by_person[person] for person in self.people[half::2]}) for half in (0, 1)]

    @cached_attribute
    def albedos(self) -> dict[str, float]:
        """Each person's mean measured albedo; photos have none."""
        faces = {person: [each.face for each in own if each.examination.live] for person, own in self.by_person.items()}
        return {
            person: float(sum(np.vdot(face.albedo, face.confidence) for face in own) / weight)
            for person, own in faces.items()
            if (weight := sum(face.confidence.sum() for face in own))
        }

    def best_face(self, person: str) -> Face:
        """The most fully seen of a person's enrolled faces."""
        return max((each.face for each in self.by_person[person]), key=lambda face: face.confidence.sum())

    def prepare(self, trial: Trial) -> None:
        """Enrol and fit what a trial needs, after which threads may `search`. Raises `InputError` if it cannot run."""
        if trial.settings.method == "default":
            self.everyone.recogniser.refresh()
        else:
            self.fitted(trial.settings)
        for half in self.halves if trial.open_set else ():
            half.recogniser.refresh()

    def fitted(self, settings: Settings) -> Fitted:
        """A method fitted to everyone. Its sample ids index `items`, and its person ids `people`."""
        if settings not in self._fits:
            method, rows = new_method(settings), []
            for number, (item, examined) in enumerate(zip(self.items, self.samples, strict=True)):
                with blamed_on(method.name), suppress(InputError):
                    rows.append((number, self._columns[item.person], examined.template(method)))
            self._fits[settings] = Fitted.to(method, rows)
        return self._fits[settings]

    def search(self, item: Item, probe: Examined, settings: Settings, open_set: bool) -> Search:
        """Score everyone and, for `open_set`, decide in each half."""
        half = self._columns.get(item.person, 0) % 2
        halves = [self.halves[half], self.halves[1 - half]] if open_set else []
        start = time.perf_counter()
        try:
            ranking = Ranking(self._scores(probe, settings), 1000 * (time.perf_counter() - start))
        except InputError as error:
            ranking = Ranking(failure=str(error))
        member, stranger = [group.decide(probe.examination, settings) for group in halves] or [None, None]
        return Search(item, ranking, member, stranger, probe.examination.reason)

    def _scores(self, probe: Examined, settings: Settings) -> Array:
        scores = np.full(len(self.people), np.nan)
        if settings.method == "default":
            group, everyone = self.everyone, replace(settings, candidates=min(len(scores), _MOST_SCORED))
            for candidate in group.recogniser.rank(probe.examination, everyone):
                scores[self._columns[group.people[candidate.person_id]]] = candidate.score
        else:
            fitted = self.fitted(settings)
            with blamed_on(fitted.model.name):
                scores[fitted.people] = fitted.scores(probe.template(fitted.model))
        return scores
