"""Which of the samples offered for a person may be enrolled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from trilume.core.faces.examination import Examination
from trilume.core.gallery.records import Person
from trilume.core.gallery.samples import fingerprint
from trilume.core.recognition.decision import Match, passing
from trilume.core.recognition.impostor_calibration import pair_threshold
from trilume.core.recognition.methods.default.cohort import Cohort
from trilume.core.recognition.methods.default.method import DefaultMethod
from trilume.core.recognition.methods.default.template import Template, template_of
from trilume.core.recognition.snapshot import Snapshot

# More lenient than a search, since the operator says who this is; but a stranger let in here would be named later.
_SAME_PERSON = 3e-4
# How many of a group a further sample is compared with, so that a long batch does not take quadratic time.
_LINKS = 6


@dataclass(frozen=True)
class Enrolment:
    """What came of enrolling some samples."""

    person: Person | None
    """None if nothing was stored."""
    refusals: tuple[str | None, ...]
    """For each sample, every reason why it was left out, or None."""
    resembles: tuple[str, ...] = ()
    """Other enrolled people whom one of the samples matches."""
    unlike: tuple[bool, ...] = ()
    """For each sample, whether it seems to show someone else."""


class _Offered:
    """The gallery, and beside it each offered sample `i` as a person and a sample with the id `~i`."""

    def __init__(self, examined: Sequence[Examination], snapshot: Snapshot, usable: Sequence[int]) -> None:
        self._examined, self._snapshot = examined, snapshot
        # With nobody enrolled, one of these faces is all that shows what the rig adds to each of them.
        first = [template_of(examined[i]) for i in usable[:1]]
        self.cohort = snapshot.cohort if snapshot.people else Cohort(first)

    def templates(self, person_id: int) -> Mapping[int, Template]:
        if person_id >= 0:
            return self._snapshot.templates(person_id)
        return {person_id: template_of(self._examined[~person_id])}

    def alike(self, i: int, people: Sequence[int]) -> list[Match]:
        """By all cues or by shape alone: views that are turned opposite ways have little skin in common."""
        probe, least = template_of(self._examined[i]), pair_threshold(_SAME_PERSON)
        methods = (DefaultMethod(cues, candidates=len(people)) for cues in ("all", "shape"))
        return [match for method in methods for match in passing(method.compare(probe, people, self), least)]


class Objection(NamedTuple):
    """Why a sample may not belong to the person."""

    reason: str
    unlike: bool = True
    """False where the samples merely cannot be compared well, which makes them poor ones."""


def objections(examined: Sequence[Examination], person: Person | None, snapshot: Snapshot) -> list[Objection | None]:
    """For each sample, why it seems not to show this person, or whom the others show. Order plays no part."""
    # Sound samples first: a poor one may join a group, but does not say who the person is or link two groups.
    usable = [i for i, sample in enumerate(examined) if sample.face and not sample.covered]
    usable.sort(key=lambda i: fingerprint(examined[i].source) if len(usable) > 1 else b"")
    usable.sort(key=lambda i: (bool(examined[i].verdict), not examined[i].live))
    offered, groups = _Offered(examined, snapshot, usable), list[list[int]]()

    def by_shape(group: list[int]) -> list[int]:
        """Shape is compared where it can be, or a photo would vouch for a live look-alike."""
        return [j for j in group if examined[j].live] or group

    for i in usable:
        # A sample belongs with any that it is like: a left profile joins a right one through the front view.
        others = [~j for group in groups for j in (by_shape(group) if examined[i].live else group)[:_LINKS]]
        like = [~match.person_id for match in offered.alike(i, others)]
        weak = examined[i].verdict or (not examined[i].live and any(examined[j].live for j in usable))
        joined = [group for group in groups if set(like[:1] if weak else like) & set(group)]
        groups = [group for group in groups if group not in joined] + [[*(j for group in joined for j in group), i]]

    if person and (enrolled := snapshot.templates(person.id)):
        shaped = any(one.signature for one in enrolled.values())
        own = [g for g in groups if any(offered.alike(i, [person.id]) for i in (by_shape(g) if shaped else g))]
        if not shaped:  # Photos cannot tell two live look-alikes apart, so at most one of them is taken.
            live = [group for group in own if any(examined[i].live for i in group)]
            own = [group for group in own if group not in live or _majority(live, examined)[0] >= set(group)]
        belong = {i for group in own for i in group}
        objection = Objection(f"This face is unlike the one already enrolled as {person.name}.")
    elif person and person.samples:
        belong = set()
        objection = Objection(f"What is enrolled as {person.name} shows too little of a face to compare this one with.")
    else:
        belong, objection = _majority(groups, examined)
    return [objection if i in usable and i not in belong else None for i in range(len(examined))]


def _majority(groups: list[list[int]], examined: Sequence[Examination]) -> tuple[set[int], Objection]:
    def size(group: list[int]) -> tuple[int, int]:
        return sum(not examined[i].verdict for i in group), len(group)

    first, second, *_ = sorted([*groups, [], []], key=size, reverse=True)
    belong = set() if second and size(first) == size(second) else set(first)
    clear = [group for group in groups if any(examined[i].live or template_of(examined[i]).is_clear for i in group)]
    # Two photos that are lit from opposite sides have little in common, whoever they show.
    if len(clear) < 2 and not any(examined[i].live for group in groups for i in group):
        return belong, Objection("These photos are too unevenly lit to tell whether they show one person.", False)
    if not belong:
        return belong, Objection("The faces given for this name are unlike each other, and none has a majority.")
    return belong, Objection("This face is unlike the others given for the same name.")
