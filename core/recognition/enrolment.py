"""Which of the samples offered for a person may be enrolled."""

from collections.abc import Sequence
from dataclasses import dataclass

from trilume.core.arrays import Array
from trilume.core.gallery.records import Person
from trilume.core.recognition.decision import Settings
from trilume.core.recognition.examination import Examination
from trilume.core.recognition.face import Face
from trilume.core.recognition.index import Index
from trilume.core.recognition.matching import matches
from trilume.core.recognition.signature import Pooled, pooled
from trilume.core.recognition.strangers import pair_threshold

# Far more lenient than a search: this is to catch a slip of the operator, and opposite profiles share little.
_SAME_PERSON = 0.003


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
    """Samples that are not in the gallery, each as a person of their own, for `matches`."""

    def __init__(self, examined: Sequence[Examination]) -> None:
        self._examined = examined

    def samples(self, person_id: int) -> Sequence[int]:
        return (person_id,)

    def pooled(self, person_id: int) -> Pooled | None:
        return pooled({person_id: self._examined[person_id].signature}) if self._examined[person_id].live else None

    def face(self, sample_id: int) -> Face | None:
        return self._examined[sample_id].face

    def marks(self, sample_id: int) -> Array | None:
        return self._examined[sample_id].marks


def objections(examined: Sequence[Examination], person: Person | None, index: Index) -> list[str | None]:
    """For each sample, what speaks against enrolling it as this person, or as a new one."""
    usable = [i for i, sample in enumerate(examined) if sample.face]
    least, offered, settings = pair_threshold(_SAME_PERSON), _Offered(examined), Settings()
    groups: list[list[int]] = []
    for i in usable:
        alike = {
            match.person_id
            for match in matches(examined[i], usable[: usable.index(i)], offered, settings)
            if match.score > least
        }
        joined = [group for group in groups if alike.intersection(group)]
        groups = [group for group in groups if group not in joined] + [[*(j for group in joined for j in group), i]]

    def is_known(i: int) -> bool:
        return bool(person) and any(match.score > least for match in matches(examined[i], [person.id], index, settings))

    if person:
        belong = {i for group in groups if any(map(is_known, group)) for i in group}
        unlike = f"This face is unlike the one already enrolled as {person.name}."
    else:
        belong = set(max(groups, key=lambda group: (len(group), -min(group)), default=[]))
        unlike = "This face is unlike the others given for the same name."
    return [sample.reason or (None if i in belong else unlike) for i, sample in enumerate(examined)]
