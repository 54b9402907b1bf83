"""Search by laying enrolled faces over a picture, relit to suit it: for harsh light, and for want of the networks."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import NamedTuple

from trilume.core.faces.alignment.frontalise import Face
from trilume.core.recognition.methods.default.comparisons import People
from trilume.core.recognition.methods.default.overlay import FacePatch
from trilume.core.recognition.methods.default.picture import ProbePicture
from trilume.core.recognition.methods.default.prior import impostors
from trilume.core.recognition.methods.default.template import Template


@dataclass(frozen=True)
class RelitParameters:
    """Each comparison takes milliseconds. Chosen for speed, with no loss of rank-1 on the yale photos."""

    at_least: int = 5
    """People who are compared before the search may stop."""
    beyond_doubt: float = 6
    thorough_tries: int = 3


RELIT = RelitParameters()


class Overlaid(NamedTuple):
    """One person against one picture."""

    z: float
    person_id: int
    sample_id: int


class _Try(NamedTuple):
    resemblance: float
    person_id: int
    sample_id: int


def overlaid(picture: ProbePicture, people: People, at_least: int) -> list[Overlaid]:
    """The people in the order given, until someone is beyond doubt; in standard deviations of strangers' scores."""
    best: dict[int, _Try] = {}
    faces: dict[int, Face] = {}
    chance = cache(lambda sample: picture.chance(faces[sample]))

    def compare(person: int, sample: int, patch: FacePatch | None) -> None:
        one = _Try(picture.resemblance(faces[sample], patch), person, sample)
        best[person] = max(one, best.get(person, one))

    def z(one: _Try, common: float) -> float:
        # A photo keeps its own shading, which cannot be relit away, so strangers' resemblances to it spread wider.
        centre, spread = impostors()["picture" if faces[one.sample_id].measured else "enrolled_photo"].tolist()
        return float((one.resemblance - common - centre) / spread)

    def by_chance() -> float:
        leader, *others = sorted(best.values(), reverse=True)
        # One mirror image can be unlucky; the middling candidate is a second measure of chance.
        return max(chance(leader.sample_id), others[len(others) // 2].resemblance if len(others) > 2 else 0)

    def is_settled() -> bool:
        if not best or len(best) < min(max(RELIT.at_least, at_least), len(people)):
            return False
        # Chance seldom adds to a resemblance, so the first test spares measuring it.
        leader = max(best.values())
        return z(leader, 0) > RELIT.beyond_doubt and z(leader, by_chance()) > RELIT.beyond_doubt

    for patch, person in product(picture.patches, people):
        if is_settled():
            break
        for sample, face in _faces_for(picture, people[person]):
            faces[sample] = face
            compare(person, sample, patch)
    for one in sorted(best.values(), reverse=True)[: RELIT.thorough_tries]:
        if not is_settled():
            compare(one.person_id, one.sample_id, None)
    common = by_chance() if best else 0
    return [Overlaid(z(one, common), one.person_id, one.sample_id) for one in best.values()]


def _faces_for(picture: ProbePicture, samples: Mapping[int, Template]) -> list[tuple[int, Face]]:
    """A person's one capture nearest in pose, which can be relit; failing that, a few of their photos."""
    faces = [(sample, face) for sample, template in samples.items() if (face := template.face)]
    faces.sort(key=lambda pair: picture.turn_from(pair[1]))
    return [pair for pair in faces if pair[1].measured][:1] or faces[: RELIT.thorough_tries]
