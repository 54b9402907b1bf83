"""The gallery's templates as they were at one revision. Nothing in a snapshot changes; the next one takes its place."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np

from trilume.core.arrays import Array
from trilume.core.caching import cached_attribute
from trilume.core.faces.alignment.frontalise import Face
from trilume.core.faces.networks.sface import EMBEDDING_LENGTH
from trilume.core.gallery.gallery import Gallery
from trilume.core.gallery.records import Revision
from trilume.core.recognition.methods.default.cohort import Cohort
from trilume.core.recognition.methods.default.marks import marks_of
from trilume.core.recognition.methods.default.method import cohort_of, varied
from trilume.core.recognition.methods.default.picture import PICTURE_KEY_LENGTH, picture_key
from trilume.core.recognition.methods.default.signature import KEY_LENGTH, Signature
from trilume.core.recognition.methods.default.template import FreshTemplate, Template
from trilume.core.recognition.templates import EMBEDDING, kind, unpacked, unpacked_face

_LENGTHS = {"key": KEY_LENGTH, "picture key": PICTURE_KEY_LENGTH, EMBEDDING: EMBEDDING_LENGTH}
_KEYS_A_READ, _PEOPLE_KEPT = 4096, 1024
_SHORTLIST, _PICTURE_SHORTLIST = 8, 64


@dataclass(frozen=True, eq=False)
class Keys:
    """One short vector for each sample that has one. The room past `count` is for a later `Keys` to use."""

    name: str
    matrix: Array
    sample_ids: Array
    person_ids: Array
    count: int = 0
    last_sample: int = 0
    without: int = 0
    """How many samples have no such key, as a photo has none for shape."""

    @staticmethod
    def none(name: str) -> "Keys":
        """Before any is read."""
        return Keys(name, np.empty((0, _LENGTHS[name]), np.float32), np.empty(0, np.int64), np.empty(0, np.int64))

    def extended(self, gallery: Gallery, shared: bool) -> "Keys":
        """With those that were added since. Unless `shared`, the spare room is left for another to fill."""
        arrays = [self.matrix, self.sample_ids, self.person_ids]
        arrays, rows = (
            arrays if shared else [a[: self.count] for a in arrays],
            gallery.templates(kind(self.name), self.last_sample),
        )
        count, last, without = self.count, self.last_sample, self.without
        while batch := list(islice(rows, _KEYS_A_READ)):
            filled = [row for row in batch if row[2]]
            end, last, without = count + len(filled), batch[-1][0], without + len(batch) - len(filled)
            if end > len(arrays[0]):
                arrays = [_grown(array, count, 2 * end) for array in arrays]
            arrays[0][count:end] = unpacked(b"".join(row[2] for row in filled)).reshape(-1, _LENGTHS[self.name])
            arrays[1][count:end], arrays[2][count:end] = [row[0] for row in filled], [row[1] for row in filled]
            count = end
        return Keys(self.name, arrays[0], arrays[1], arrays[2], count, last, without)

    def nearest(self, key: Array, people: int) -> list[int]:
        """So many people with a sample like `key`, best first."""
        scores, samples = self.matrix[: self.count] @ (key - self._common), 4 * people
        while True:
            best = np.argpartition(scores, -samples)[-samples:] if samples < self.count else np.arange(self.count)
            found = dict.fromkeys(self.person_ids[best[np.argsort(-scores[best])]].tolist())
            if len(found) >= people or samples >= self.count:
                return list(found)[:people]
            samples *= 4

    @cached_attribute
    def _common(self) -> Array:
        some = self.matrix[: self.count : self.count // 256 + 1]
        return some.sum(0) / np.float32(len(some) + 4)


def _grown(array: Array, used: int, length: int) -> Array:
    grown = np.empty((length, *array.shape[1:]), array.dtype)
    grown[:used] = array[:used]
    return grown


class Reader:
    """Reads samples' templates by id, which is never used twice, and remembers the latest."""

    def __init__(self, gallery: Gallery, appearance: bool) -> None:
        self.gallery, self.appearance = gallery, appearance
        self.template = lru_cache(4096)(lambda sample_id: _Stored(self, sample_id))
        self.face = lru_cache(128)(self._face)
        self.marks = lru_cache(256)(self._marks)

    def values(self, name: str, sample_id: int) -> Array | None:
        """None where the sample has no such template, or is gone."""
        stored = self.gallery.template(kind(name), sample_id)
        return unpacked(stored) if stored else None

    def _face(self, sample_id: int) -> Face | None:
        stored = self.gallery.template(kind("face"), sample_id)
        return unpacked_face(stored) if stored else None

    def _marks(self, sample_id: int) -> Array | None:
        face = self._face(sample_id)
        return marks_of(face) if face else None


class _Stored(Template):
    def __init__(self, reader: Reader, sample_id: int) -> None:
        self._reader, self._sample_id = reader, sample_id

    @cached_attribute
    def signature(self) -> Signature | None:
        values = self._reader.values("signature", self._sample_id)
        return None if values is None else Signature.from_flat(values)

    @cached_attribute
    def embedding(self) -> Array | None:
        return self._reader.values(EMBEDDING, self._sample_id) if self._reader.appearance else None

    @property
    def face(self) -> Face | None:
        return self._reader.face(self._sample_id)

    @property
    def marks(self) -> Array | None:
        return self._reader.marks(self._sample_id)


class Snapshot:
    """Safe to share between threads."""

    def __init__(self, revision: Revision, people: int, keys: Mapping[str, Keys], reader: Reader) -> None:
        self.revision, self.people, self.keys, self.reader = revision, people, keys, reader
        self._chosen: dict[int, Mapping[int, Template]] = {}

    def shortlist(self, probe: FreshTemplate, people: int, appearance: bool) -> list[int]:
        """At least so many people who are worth comparing in full, the likeliest first."""
        found: list[int] = []
        people, embedding = max(people, _SHORTLIST), probe.embedding if appearance and EMBEDDING in self.keys else None
        if probe.signature:
            found += self.keys["key"].nearest(probe.signature.key, people)
        if embedding is not None:
            found += self.keys[EMBEDDING].nearest(embedding, people)
        if probe.signature:
            unreached = self.keys["key"].without and (embedding is None or self.keys[EMBEDDING].without)
        else:
            unreached = not probe.is_well_lit or embedding is None or self.keys[EMBEDDING].without
        if unreached:
            found += self.keys["picture key"].nearest(picture_key(probe.face), max(people, _PICTURE_SHORTLIST))
        return list(dict.fromkeys(found))

    def templates(self, person_id: int) -> Mapping[int, Template]:
        """Those of a person's samples that count, by sample id."""
        chosen = self._chosen.get(person_id)
        if chosen is None:
            if len(self._chosen) > _PEOPLE_KEPT:
                self._chosen = {}
            chosen = self._chosen[person_id] = varied(self._all_of(person_id))
        return chosen

    @cached_attribute
    def cohort(self) -> Cohort:
        """What the gallery's faces have in common."""
        usable = self.keys["picture key"]
        step = usable.count // 1024 + 1
        people: dict[int, dict[int, Template]] = {}
        ids = zip(*(own[: usable.count : step].tolist() for own in (usable.person_ids, usable.sample_ids)), strict=True)
        for person, sample in ids:
            people.setdefault(person, {})[sample] = self.reader.template(sample)
        return cohort_of(people)

    def _all_of(self, person_id: int) -> dict[int, Template]:
        usable = self.keys["picture key"]
        samples: Iterable[int] = usable.sample_ids[: usable.count][
            usable.person_ids[: usable.count] == person_id
        ].tolist()
        return {sample: self.reader.template(sample) for sample in samples}
