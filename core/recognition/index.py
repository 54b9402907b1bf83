"""The gallery's templates in memory, kept in step with the file whichever process changes it."""

from collections.abc import Callable
from functools import lru_cache
from itertools import islice
from threading import RLock

import numpy as np

from trilume.core.arrays import Array
from trilume.core.batch import in_parallel
from trilume.core.errors import GalleryError
from trilume.core.faces.alignment.frontalise import Face
from trilume.core.faces.examination import Examination, examine
from trilume.core.gallery.gallery import Gallery
from trilume.core.gallery.records import Revision
from trilume.core.progress import Progress, silent
from trilume.core.recognition.methods.default.marks import marks_of
from trilume.core.recognition.methods.default.signature import KEY_LENGTH, Pooled, pooled
from trilume.core.recognition.templates import CORE, is_current, kind, templates_of, unpacked, unpacked_face

_SAMPLES_A_TRANSACTION = 32
_KEYS_A_READ = 4096
_COHORT = 24
# A key this far behind the best one does not catch up when the whole signature is compared.
_OUT_OF_REACH = 0.3
_NEWEST_SAMPLES = 12


class Keys:
    """One short vector per sample, in one matrix with room to grow."""

    def __init__(self, gallery: Gallery, name: str) -> None:
        self._gallery, self._kind = gallery, kind(name)
        self._matrix, self._people = np.empty((0, KEY_LENGTH), np.float32), np.empty(0, np.int64)
        self._count = self._last_sample = 0
        self.photos = False
        """Whether some sample has no such key, as a photo has none for shape."""

    def extend(self) -> None:
        """Read those that were added since the last time."""
        rows = self._gallery.templates(self._kind, self._last_sample)
        while batch := list(islice(rows, _KEYS_A_READ)):
            self._last_sample = batch[-1][0]
            self.photos |= not all(row[2] for row in batch)
            batch = [row for row in batch if row[2]]
            start, end = self._count, self._count + len(batch)
            if end > len(self._people):
                self._matrix, self._people = (_grown(array, start, 2 * end) for array in (self._matrix, self._people))
            self._matrix[start:end] = unpacked(b"".join(row[2] for row in batch)).reshape(-1, KEY_LENGTH)
            self._people[start:end] = [row[1] for row in batch]
            self._count = end

    def cohort(self) -> list[int]:
        """The first few people: a sample of the kind of face that this gallery holds."""
        return list(dict.fromkeys(self._people[: min(self._count, 4 * _COHORT)].tolist()))[:_COHORT]

    def nearest(self, key: Array, people: int, or_up_to: int = 0) -> list[int]:
        """So many people with a sample like `key`, best first; and more, while they are not far behind the best."""
        scores = self._matrix[: self._count] @ key
        samples = min(4 * max(people, or_up_to), len(scores))
        best = np.argpartition(scores, -samples)[-samples:] if samples else np.arange(0)
        best, found = best[np.argsort(-scores[best])], dict[int, None]()
        for person, behind in zip(self._people[best].tolist(), (scores[best[:1]] - scores[best]).tolist(), strict=True):
            if len(found) < (max(people, or_up_to) if behind < _OUT_OF_REACH else people):
                found[person] = None
        return list(found)


def _grown(array: Array, used: int, length: int) -> Array:
    grown = np.empty((length, *array.shape[1:]), array.dtype)
    grown[:used] = array[:used]
    return grown


class Index:
    """Safe to share between threads."""

    def __init__(self, gallery: Gallery) -> None:
        self.gallery = gallery
        self.lock = RLock()
        self.revision: Revision | None = None
        self._keys: dict[str, Keys] = {}
        self.face = lru_cache(128)(self._face)
        self.marks = lru_cache(256)(self._marks)
        self.samples = lru_cache(4096)(self._samples)
        self.pooled = lru_cache(1024)(self._pooled)

    def refresh(self, progress: Progress = silent) -> None:
        """Catch up with the gallery, first rebuilding whatever templates another version left out of date."""
        with self.lock:
            revision = self.gallery.revision()
            if revision == self.revision:
                return
            if self.revision is None:
                self.gallery.keep_templates(filter(is_current, self.gallery.kinds()))
                self.rebuild(CORE[0], templates_of, progress)
            elif revision.removals != self.revision.removals:
                self._keys = {}
                for cached in (self.face, self.marks):
                    cached.cache_clear()
            self.samples.cache_clear()
            self.pooled.cache_clear()
            for keys in self._keys.values():
                keys.extend()
            self.revision = revision

    def keys(self, name: str) -> Keys:
        """All the keys of one kind, read when first asked for."""
        with self.lock:
            if name not in self._keys:
                keys = Keys(self.gallery, name)
                keys.extend()
                self._keys[name] = keys
            return self._keys[name]

    def rebuild(self, name: str, make: Callable[[Examination], dict[str, bytes]], progress: Progress = silent) -> None:
        """Make templates from the frames of each sample that lacks `name`. What is done stays done if it is stopped."""
        lacking = self.gallery.lacking(kind(name))
        for start in range(0, len(lacking), _SAMPLES_A_TRANSACTION):
            progress(start, len(lacking))
            samples = lacking[start : start + _SAMPLES_A_TRANSACTION]
            made = list(in_parallel(lambda sample: self._made(sample, make), samples))
            with self.gallery.transaction():
                for sample_id, templates in zip(samples, made, strict=True):
                    self.gallery.put_templates(sample_id, templates)

    def _made(self, sample_id: int, make: Callable[[Examination], dict[str, bytes]]) -> dict[str, bytes]:
        try:
            return make(examine(self.gallery.source(sample_id)))
        except GalleryError:
            # Removed meanwhile, or damaged: `check` reports that, and everyone else can still be recognised.
            return {}

    def _samples(self, person_id: int) -> tuple[int, ...]:
        return tuple(sample.id for sample in self.gallery.samples(person_id)[-_NEWEST_SAMPLES:])

    def _pooled(self, person_id: int) -> Pooled | None:
        templates = {sample: self.gallery.template(kind("signature"), sample) for sample in self.samples(person_id)}
        return pooled({sample: unpacked(template) for sample, template in templates.items() if template})

    def _face(self, sample_id: int) -> Face | None:
        template = self.gallery.template(kind("face"), sample_id)
        return unpacked_face(template) if template else None

    def _marks(self, sample_id: int) -> Array | None:
        face = self._face(sample_id)
        return marks_of(face) if face else None
