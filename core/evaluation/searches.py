"""The people of one split, enrolled in memory, and what searching them for a known person gives."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from trilume.core.arrays import Array
from trilume.core.batch import in_parallel
from trilume.core.caching import cached_attribute
from trilume.core.errors import InputError
from trilume.core.evaluation.items import Item
from trilume.core.evaluation.protocol import Trial
from trilume.core.faces.alignment.frontalise import Face
from trilume.core.faces.examination import Examination
from trilume.core.gallery.gallery import Gallery
from trilume.core.gallery.records import NewSample
from trilume.core.recognition.decision import Decision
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
    fold: int = 0


class Examined:
    """An input with a face, and whatever is slow to make of it, made once however many trials ask."""

    def __init__(self, examination: Examination) -> None:
        assert examination.face
        self.examination, self.face = examination, examination.face
        self._templates: dict[str, Array] = {}
        self.decisions: dict[tuple[Group, Settings], Decision] = {}
        """The default method's, in each group that it was searched for in."""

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
    """Some people, enrolled together. Every face is taken: leaving poor ones out would flatter the method."""

    def __init__(self, samples: Mapping[Item, Examined]) -> None:
        self.items, self.samples = list(samples), list(samples.values())
        self.by_person: dict[str, list[Examined]] = {}
        for item, examined in samples.items():
            self.by_person.setdefault(item.person, []).append(examined)
        self.people = tuple(self.by_person)
        self.columns = {person: column for column, person in enumerate(self.people)}
        self._fits: dict[Settings, Fitted] = {}

    @cached_attribute
    def gallery(self) -> tuple[Recogniser, dict[int, str]]:
        """For the default method: a recogniser over a gallery in memory, and the people by their ids in it."""
        recogniser = Recogniser(gallery := Gallery.in_memory())
        list(in_parallel(lambda each: each.sample, self.samples))  # They are slow to make, and are kept.
        # Under a number, so that no folder's name is refused.
        people = {
            gallery.add(str(number), [each.sample for each in own]).id: person
            for number, (person, own) in enumerate(self.by_person.items())
        }
        recogniser.refresh()
        return recogniser, people

    def fitted(self, settings: Settings) -> Fitted:
        """Another method, fitted to these people. Its sample ids index `items`, and its person ids `people`."""
        if settings not in self._fits:
            method, rows, causes = new_method(settings), [], []
            for number, (item, examined) in enumerate(zip(self.items, self.samples, strict=True)):
                with blamed_on(method.name):
                    try:
                        rows.append((number, self.columns[item.person], examined.template(method)))
                    except InputError as error:
                        causes.append(error)
            if causes and not rows:
                raise causes[0]
            self._fits[settings] = Fitted.to(method, rows)
        return self._fits[settings]

    def default_settings(self, settings: Settings) -> Settings:
        """What the default method runs with, for itself or to name another method's first choice."""
        cues: Any = "shape" if settings.cues == "shape" or self.items[0].scanned else "all"
        own = settings if settings.method == "default" else Settings(false_accept_rate=settings.false_accept_rate)
        return replace(own, cues=cues)

    def first_choice(self, probe: Examined, settings: Settings, template: Any) -> FirstChoice | None:
        """As the `identify` command would decide; None if the method cannot run on these people."""
        if settings.method != "default" and settings not in self._fits:
            return None
        judge, (recogniser, people) = self.default_settings(settings), self.gallery
        try:
            if (self, judge) not in probe.decisions:
                probe.decisions[self, judge] = recogniser.identify(probe.examination, judge, record=False)
            scores = None if settings.method == "default" else self._fits[settings].scores(template)
        except InputError:
            return None
        decision = probe.decisions[self, judge]
        named = decision.match and people[decision.match.person_id]
        if decision.verdict not in ("match", "unknown"):
            return FirstChoice()
        if scores is not None:
            first = self.people[self._fits[settings].people[scores.argmax()]]
            return FirstChoice(first, float(scores.max()), named == first)
        if not decision.candidates:
            return FirstChoice()
        return FirstChoice(people[decision.candidates[0].person_id], decision.candidates[0].score, bool(named))


class TrialGallery(Group):
    """Everyone together and, for the open-set figures, dealt in turn into two galleries.

    A stranger has to be absent from the gallery itself, not just struck from the candidates: the methods fit
    their models to whoever is enrolled.
    """

    @cached_attribute
    def halves(self) -> list[Group]:
        """The even people and the odd; none if there is one person."""
        pairs = list(zip(self.items, self.samples, strict=True))
        sides = [{item: each for item, each in pairs if self.columns[item.person] % 2 == half} for half in (0, 1)]
        return [Group(side) for side in sides] if all(sides) else []

    @cached_attribute
    def albedos(self) -> dict[str, float]:
        """Each person's mean measured albedo; photos and range scans have none."""
        faces = {person: [each.face for each in own if each.examination.live] for person, own in self.by_person.items()}
        return {
            person: float(sum(np.vdot(face.albedo, face.confidence) for face in own) / weight)
            for person, own in faces.items()
            if (weight := sum(face.confidence.sum() for face in own)) and not self.items[0].scanned
        }

    def best_face(self, person: str) -> Face:
        """The most fully seen of a person's enrolled faces."""
        return max((each.face for each in self.by_person[person]), key=lambda face: face.confidence.sum())

    def prepare(self, trial: Trial) -> None:
        """Enrol and fit what a trial needs, after which threads may `search`. Raises `InputError` if it cannot run."""
        _ = self.gallery if trial.settings.method == "default" else self.fitted(trial.settings)
        for half in self.halves if trial.open_set else ():
            _ = half.gallery
            if trial.settings.method != "default":
                with suppress(InputError):
                    half.fitted(trial.settings)

    def search(self, item: Item, probe: Examined, settings: Settings, open_set: bool) -> Search:
        """Score everyone and, for `open_set`, decide in each half."""
        start, template, scores = time.perf_counter(), None, np.full(len(self.people), np.nan)
        try:
            if settings.method == "default":
                recogniser, people = self.gallery
                everyone = replace(self.default_settings(settings), candidates=min(len(scores), _MOST_SCORED))
                for candidate in recogniser.rank(probe.examination, everyone):
                    scores[self.columns[people[candidate.person_id]]] = candidate.score
            else:
                fitted = self.fitted(settings)
                with blamed_on(fitted.model.name):
                    scores[fitted.people] = fitted.scores(template := probe.template(fitted.model))
        except InputError as error:
            return Search(item, Ranking(failure=str(error)), reason=probe.examination.reason)
        ranking = Ranking(scores, 1000 * (time.perf_counter() - start))
        halves = self.halves[:: -1 if self.columns.get(item.person, 0) % 2 else 1] if open_set else []
        member, stranger = [half.first_choice(probe, settings, template) for half in halves] or [None, None]
        return Search(item, ranking, member, stranger, probe.examination.reason)
