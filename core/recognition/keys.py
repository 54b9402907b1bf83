"""One short vector for each sample, all in one matrix, to find the few people who are worth comparing in full."""

import math
from dataclasses import dataclass
from itertools import compress

import numpy as np

from trilume.core.arrays import Array
from trilume.core.caching import cached_attribute
from trilume.core.faces.networks.sface import EMBEDDING_LENGTH
from trilume.core.gallery.gallery import Gallery
from trilume.core.kernels import loops
from trilume.core.recognition.methods.default.picture import PICTURE_KEY_LENGTH
from trilume.core.recognition.methods.default.signature import KEY_LENGTH
from trilume.core.recognition.templates import EMBEDDING, KEY_STEPS, kind

_LENGTHS = {"key": KEY_LENGTH, "picture key": PICTURE_KEY_LENGTH, EMBEDDING: EMBEDDING_LENGTH}
# NumPy first copies the bytes into floats. But loading a kernel takes 0.2 s, and a photo needs no other.
_WORTH_A_KERNEL = 2000


@dataclass(frozen=True, eq=False)
class Keys:
    """Those of one kind, for each sample that has one. The room past `count` is for a later `Keys` to use."""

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
        return Keys(name, np.empty((0, _LENGTHS[name]), np.int8), np.empty(0, np.int64), np.empty(0, np.int64))

    def extended(self, gallery: Gallery, shared: bool, until: float = math.inf) -> "Keys":
        """With those added since, up to the sample `until`. Unless `shared`, the spare room is left for another."""
        arrays = [array if shared else array[: self.count] for array in (self.matrix, self.sample_ids, self.person_ids)]
        count, last, without = self.count, self.last_sample, self.without
        for sample_ids, person_ids, keys in gallery.template_batches(kind(self.name), last, until):
            filled = list(filter(None, keys))
            end, last, without = count + len(filled), sample_ids[-1], without + len(keys) - len(filled)
            if end > len(arrays[0]):
                arrays = [_grown(array, count, 2 * max(end, gallery.count())) for array in arrays]
            arrays[0][count:end] = np.frombuffer(b"".join(filled), np.int8).reshape(-1, _LENGTHS[self.name])
            arrays[1][count:end], arrays[2][count:end] = (list(compress(ids, keys)) for ids in (sample_ids, person_ids))
            count = end
        return Keys(self.name, arrays[0], arrays[1], arrays[2], count, last, without)

    def nearest(self, key: Array, people: int) -> list[int]:
        """So many people with a sample like `key`, best first."""
        scores, samples = _products(self.matrix[: self.count], (key - self._common).astype(np.float32)), 4 * people
        while True:
            best = np.argpartition(scores, -samples)[-samples:] if samples < self.count else np.arange(self.count)
            found = dict.fromkeys(self.person_ids[best[np.argsort(-scores[best])]].tolist())
            if len(found) >= people or samples >= self.count:
                return list(found)[:people]
            samples *= 4

    def samples_of(self, person_id: int) -> list[int]:
        """The ids of a person's samples."""
        return self.sample_ids[np.flatnonzero(self.person_ids[: self.count] == person_id)].tolist()

    @cached_attribute
    def _common(self) -> Array:
        some = self.matrix[: self.count : self.count // 256 + 1]
        return some.sum(0) / (KEY_STEPS * (len(some) + 4))


def _grown(array: Array, used: int, length: int) -> Array:
    grown = np.empty((length, *array.shape[1:]), array.dtype)
    grown[:used] = array[:used]
    return grown


def _products(matrix: Array, key: Array) -> Array:
    if len(matrix) < _WORTH_A_KERNEL:
        return matrix @ key
    _multiply(matrix, key, scores := np.empty(len(matrix), np.float32))
    return scores


@loops
def _multiply(matrix: Array, key: Array, scores: Array) -> None:
    for row in range(len(scores)):
        total = np.float32(0)
        for k in range(len(key)):
            total += np.float32(matrix[row, k]) * key[k]
        scores[row] = total
