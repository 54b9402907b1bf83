"""Rank the people of a gallery by a published method, refitting it whenever the gallery changes."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from trilume.core.arrays import Array
from trilume.core.errors import InputError
from trilume.core.faces.examination import Examination
from trilume.core.gallery.records import Revision
from trilume.core.recognition.index import Index
from trilume.core.recognition.methods.default.matching import Match
from trilume.core.recognition.methods.published.images import SIDE, frontal_image, unaligned_image
from trilume.core.recognition.methods.published.wavelet_pca import CLASSIFIERS, WaveletPca
from trilume.core.recognition.methods.published.weighted_subbands import WeightedSubbands
from trilume.core.recognition.settings import Settings
from trilume.core.recognition.templates import kind, packed, unpacked, unpacked_face

_MODELS = dict.fromkeys(CLASSIFIERS, WaveletPca) | {"subbands": WeightedSubbands}


@dataclass(frozen=True, eq=False)
class Fitted:
    """A method and the samples that it was fitted to."""

    model: WaveletPca | WeightedSubbands
    sample_ids: Array
    person_ids: Array
    """Of each sample."""


class Published:
    """The models exist only in memory, so a removed person leaves no trace in them."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._fit = lru_cache(32)(self._fitted)
        self._revision: Revision | None = None

    def fitted(self, settings: Settings) -> Fitted:
        """The model for these settings and the gallery as it is."""
        with self._index.lock:
            if self._revision != self._index.revision:
                self._revision = self._index.revision
                self._fit.cache_clear()
            # Settings that no model depends on are made alike, so that they share one.
            return self._fit(replace(settings, candidates=1, false_accept_rate=0.5))

    def matches(self, probe: Examination, settings: Settings, count: int) -> list[Match]:
        """The best `count` people, best first."""
        assert probe.face
        depth = _uses_depth(settings)
        if depth and not probe.live:
            raise InputError(f"{settings.method} compares depth, so it needs a capture, not a photo")
        fitted = self.fitted(settings)
        image = frontal_image(probe.face, depth) if _is_frontal(settings) else unaligned_image(probe, depth)
        scores, nearness = fitted.model.scores(image)
        people, found = np.unique(fitted.person_ids), []
        for label in np.argsort(-scores, kind="stable")[:count]:
            nearest = np.where(fitted.person_ids == people[label], nearness, -np.inf).argmax()
            found.append(Match(float(scores[label]), int(people[label]), int(fitted.sample_ids[nearest])))
        return found

    def _fitted(self, settings: Settings) -> Fitted:
        rows = self._images(settings)
        if not rows:
            raise InputError(f"{settings.method} compares depth, so it needs people enrolled from captures")
        sample_ids, person_ids, images = zip(*rows, strict=True)
        labels = np.unique(person_ids, return_inverse=True)[1]
        return Fitted(_MODELS[settings.method](images, labels, settings), np.array(sample_ids), np.array(person_ids))

    def _images(self, settings: Settings) -> list[tuple[int, int, Array]]:
        depth, gallery = _uses_depth(settings), self._index.gallery
        if _is_frontal(settings):
            faces = ((s, p, unpacked_face(stored)) for s, p, stored in gallery.templates(kind("face")) if stored)
            return [(s, p, frontal_image(face, depth)) for s, p, face in faces if face.measured or not depth]
        name = "unaligned depth" if depth else "unaligned picture"

        def made(examined: Examination) -> dict[str, bytes]:
            usable = examined.live if depth else examined.face
            return {kind(name): packed(unaligned_image(examined, depth)) if usable else b""}

        self._index.rebuild(name, made)
        return [(s, p, unpacked(image).reshape(SIDE, SIDE)) for s, p, image in gallery.templates(kind(name)) if image]


def _is_frontal(settings: Settings) -> bool:
    # The fine bands that `subbands` leans on are spoilt by an alignment that is out by a pixel.
    return settings.align == "frontal" if settings.align else settings.method in CLASSIFIERS


def _uses_depth(settings: Settings) -> bool:
    return settings.method in CLASSIFIERS and settings.cues != "photo"
