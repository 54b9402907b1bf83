"""Which of the samples offered for a person may be enrolled."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from trilume.core.arrays import Array
from trilume.core.faces.alignment.frontalise import Face
from trilume.core.faces.examination import Examination
from trilume.core.gallery.records import Person
from trilume.core.recognition.impostor_calibration import pair_threshold
from trilume.core.recognition.index import Index
from trilume.core.recognition.methods.default.matching import matches
from trilume.core.recognition.methods.default.signature import Pooled, pooled
from trilume.core.recognition.settings import Settings

# Only a little more lenient than a search, for opposite profiles: a stranger let in here would be named later.
_SAME_PERSON = 3e-5
# How many of a group a further sample is compared with, so that a long batch does not take quadratic time.
_LINKS = 6


@dataclass(frozen=True)
class Enrolment:
    """What came of enrolling some samples."""

    person: Person | None
    """None if nothing was stored."""
    refusals: tuple[str | None, ...]
    """For each sample, why it was left out, or None."""
    resembles: tuple[str, ...] = ()
    """Other enrolled people who would be named for one of the samples."""


class _Offered:
    """The gallery, and beside it each offered sample `i` as a person and a sample with the id `~i`."""

    def __init__(self, examined: Sequence[Examination], index: Index) -> None:
        self._examined, self._index = examined, index

    def samples(self, person_id: int) -> Sequence[int]:
        return (person_id,) if person_id < 0 else self._index.samples(person_id)

    def pooled(self, person_id: int) -> Pooled | None:
        if person_id >= 0:
            return self._index.pooled(person_id)
        sample = self._examined[~person_id]
        return pooled({person_id: sample.signature}) if sample.live else None

    def face(self, sample_id: int) -> Face | None:
        return self._examined[~sample_id].face if sample_id < 0 else self._index.face(sample_id)

    def marks(self, sample_id: int) -> Array | None:
        return self._examined[~sample_id].marks if sample_id < 0 else self._index.marks(sample_id)


def objections(examined: Sequence[Examination], person: Person | None, index: Index) -> list[str | None]:
    """For each sample, what speaks against enrolling it as this person, or as a new one."""
    cohort, offered = index.keys("key").cohort(), _Offered(examined, index)

    def alike(i: int, people: Iterable[int]) -> set[int]:
        found = matches(examined[i], people, offered, Settings(), cohort)
        return {match.person_id for match in found if match.score > pair_threshold(_SAME_PERSON)}

    # A sample belongs with any that it is like: a left profile joins a right one through the front view.
    groups: list[set[int]] = []
    for i in (i for i, sample in enumerate(examined) if sample.face):
        like = {~j for j in alike(i, [~j for group in groups for j in sorted(group)[:_LINKS]])}
        joined = [group for group in groups if like & group]
        groups = [group for group in groups if group not in joined] + [{i}.union(*joined)]
    if person:
        belong = {i for group in groups if any(alike(i, [person.id]) for i in group) for i in group}
        unlike = f"This face is unlike the one already enrolled as {person.name}."
    else:
        belong = max(groups, key=lambda group: (len(group), -min(group)), default=set())
        unlike = "This face is unlike the others given for the same name."
    return [sample.reason or (None if i in belong else unlike) for i, sample in enumerate(examined)]
