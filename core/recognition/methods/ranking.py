"""Rank the people of a gallery by any method, refitting it whenever the gallery changes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from threading import Lock
from typing import Any, NamedTuple, Self

import numpy as np

from trilume.core.arrays import Array
from trilume.core.caching import cached_attribute
from trilume.core.captures.capture import Source
from trilume.core.errors import InputError
from trilume.core.faces.alignment.frontalise import Face
from trilume.core.faces.examination import Examination
from trilume.core.gallery.gallery import Gallery
from trilume.core.recognition.index import Index
from trilume.core.recognition.methods.interface import Method
from trilume.core.recognition.methods.plugins import blamed_on
from trilume.core.recognition.methods.registry import new_method
from trilume.core.recognition.settings import Settings
from trilume.core.recognition.templates import kind, packed, unpacked, unpacked_face

_FITS_KEPT = 64
# A thread waits this long for another's fit and then makes its own: the other may be waiting for its transaction.
_WAIT_S = 5


class Ranked(NamedTuple):
    """One person's score, and their sample that came closest."""

    score: float
    person_id: int
    sample_id: int


@dataclass(frozen=True, eq=False)
class Fitted:
    """A method and the samples that it was fitted to."""

    model: Method
    sample_ids: Array
    person_ids: Array
    """Of each sample."""

    @classmethod
    def to(cls, method: Method, rows: Iterable[tuple[int, int, Any]]) -> Self:
        """Fit a new method to rows of (sample id, person id, template)."""
        with blamed_on(method.name):
            columns = list(zip(*rows, strict=True))
            if not columns:
                raise InputError(f"{method.name} needs enrolled samples that it can use, such as captures")
            sample_ids, person_ids, templates = columns
            method.fit(templates, np.unique(person_ids, return_inverse=True)[1])
        return cls(method, np.array(sample_ids), np.array(person_ids))

    @cached_attribute
    def people(self) -> Array:
        """The person ids in the order of the labels."""
        return np.unique(self.person_ids)

    def scores(self, template: Any) -> Array:
        """(people,), checked: a user's method may give anything."""
        name, people = self.model.name, self.people
        with blamed_on(name):
            scores = np.asarray(self.model.score(template), float)
        if scores.shape != people.shape or not np.isfinite(scores).all():
            got = "NaN or infinity" if scores.shape == people.shape else f"shape {scores.shape}"
            raise InputError(f"{name} must give one finite score for each of the {len(people)} people, not {got}")
        return scores

    def rank(self, probe: Examination, count: int) -> list[Ranked]:
        """The best `count` people, best first."""
        with blamed_on(self.model.name):
            template = self.model.template(probe)
            people, scores, nearness = self.people, self.scores(template), self.model.sample_scores(template)
        found = []
        for label in np.argsort(-scores, kind="stable")[:count]:
            own = np.flatnonzero(self.person_ids == people[label])
            nearest = own[0 if nearness is None else nearness[own].argmax()]
            found.append(Ranked(float(scores[label]), int(people[label]), int(self.sample_ids[nearest])))
        return found


class Ranker:
    """Safe to share between threads. The fits exist only in memory, and go when the gallery changes."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._fits = index.revision, lru_cache(_FITS_KEPT)(self._fit)
        self._fitting = Lock()

    def rank(self, probe: Examination, settings: Settings, count: int) -> list[Ranked]:
        """The best `count` people for a probe with a face, best first. Refresh the index beforehand."""
        return self.fitted(settings).rank(probe, count)

    def fitted(self, settings: Settings) -> Fitted:
        """The method of these settings, fitted to the gallery at the index's revision."""
        locked = self._fitting.acquire(timeout=_WAIT_S)
        try:
            (revision, fit), now = self._fits, self._index.revision
            if revision != now:
                self._fits = _, fit = now, lru_cache(_FITS_KEPT)(self._fit)
            # Settings that no fit depends on are made alike, so that they share one.
            return fit(replace(settings, candidates=1, false_accept_rate=0.5))
        finally:
            if locked:
                self._fitting.release()

    def _fit(self, settings: Settings) -> Fitted:
        method = new_method(settings)
        name = method.stored_as()
        return Fitted.to(method, self._stored(method, name) if name else self._made(method))

    def _made(self, method: Method) -> Iterator[tuple[int, int, Any]]:
        gallery = self._index.gallery
        for sample_id, person_id, face in gallery.templates(kind("face")):
            template = _template(method, _Enrolled(gallery, sample_id, unpacked_face(face))) if face else None
            if template is not None:
                yield sample_id, person_id, template

    def _stored(self, method: Method, name: str) -> Iterator[tuple[int, int, Any]]:
        def made(examined: Examination) -> dict[str, bytes]:
            template = _template(method, examined) if examined.face else None
            return {kind(name): b"" if template is None else packed(np.asarray(template))}

        self._index.rebuild(name, made)
        yield from ((s, p, unpacked(stored)) for s, p, stored in self._index.gallery.templates(kind(name)) if stored)


class _Enrolled(Examination):
    """A sample as it was examined at enrolment. Its frames are read only if the method looks at them."""

    _gallery: Gallery
    _sample_id: int

    def __init__(self, gallery: Gallery, sample_id: int, face: Face) -> None:
        vars(self).update(_gallery=gallery, _sample_id=sample_id, face=face)

    @cached_attribute
    def source(self) -> Source:
        return self._gallery.source(self._sample_id)


def _template(method: Method, sample: Examination) -> Any:
    try:
        return method.template(sample)
    except InputError:
        return None
