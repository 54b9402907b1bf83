"""The default method: shortlist by key, compare signatures, then look closely at the best few."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple, Protocol

import numpy as np

from trilume.core.arrays import Array
from trilume.core.faces.alignment.frontalise import Face, levelled
from trilume.core.faces.examination import Examination
from trilume.core.recognition.impostor_calibration import kinship, pair_threshold, score_of
from trilume.core.recognition.index import Index
from trilume.core.recognition.methods.default.marks import shared_marks
from trilume.core.recognition.methods.default.overlay import View
from trilume.core.recognition.methods.default.picture import Picture, picture_key
from trilume.core.recognition.methods.default.signature import CUES, Pooled, key_of
from trilume.core.recognition.settings import Settings

_WEIGHTS = {"normals": 0.75, "depth": 0.1, "albedo": 0.15}
_MARKS_WEIGHT, _MARKS_AT_MOST = 0.7, 0.45
_SHORTLIST, _CLOSE_LOOKS = 32, 3
_PICTURE_SHORTLIST, _PICTURES_AT_LEAST = 64, 5
_BEYOND_DOUBT = 1e-9


class Match(NamedTuple):
    """One person's score, and their sample that came closest."""

    score: float
    person_id: int
    sample_id: int


class Samples(Protocol):
    """Where the templates of the people being compared come from."""

    @property
    def samples(self) -> Callable[[int], Sequence[int]]: ...
    @property
    def pooled(self) -> Callable[[int], Pooled | None]: ...
    @property
    def face(self) -> Callable[[int], Face | None]: ...
    @property
    def marks(self) -> Callable[[int], Array | None]: ...


def shortlist(probe: Examination, index: Index, settings: Settings) -> list[int]:
    """The people worth comparing in full, the likeliest first."""
    assert probe.face
    people = []
    if probe.live:
        people = index.keys("key").nearest(key_of(probe.signature), max(settings.candidates, _CLOSE_LOOKS), _SHORTLIST)
    if not probe.live or index.keys("key").photos:
        people += index.keys("picture key").nearest(
            picture_key(probe.face), max(settings.candidates, _PICTURE_SHORTLIST)
        )
    return list(dict.fromkeys(people))


def matches(
    probe: Examination, people: Iterable[int], held: Samples, settings: Settings, cohort: Sequence[int]
) -> list[Match]:
    """These people, best first, but for any who cannot be compared or need not be.

    `cohort` is a few people who were not chosen for their likeness to the probe.
    """
    measured, pictured = {}, []
    for person in people:
        if probe.live and (captures := held.pooled(person)):
            measured[person] = captures
        elif settings.cues != "shape":
            pictured.append(person)
    found = _by_shape(probe, measured, held, settings, cohort) if measured else []
    found += _by_picture(probe.picture, pictured, held, settings) if pictured else []
    return sorted(found, reverse=True)


def weighted_cues(signature: Array, settings: Settings) -> Array:
    """The vector whose dot product with another signature is the weighted mean of their cues' cosines."""
    weights = {cue: weight * (cue not in _left_out(settings)) for cue, weight in _WEIGHTS.items()}
    return np.concatenate([signature[CUES[cue]] * (weight / sum(weights.values())) for cue, weight in weights.items()])


def likeness(cues: Array, person: Pooled, settings: Settings) -> tuple[float, int]:
    """The best cosine with one person's samples or their mean, and the nearest sample."""
    *single, mean = (person.signatures @ cues).tolist()
    best = max(single)
    return best if "pooling" in settings.without else max(best, mean), person.sample_ids[single.index(best)]


def with_marks(cosine: float, probe: Array, enrolled: Array) -> float:
    """A likeness raised by the fine marks that two faces share."""
    return cosine + _MARKS_WEIGHT * max(shared_marks(probe, enrolled), 0)


def shape_difference_mm(a: Face, b: Face) -> Array:
    """How far `a` stands out from `b` at each point of the grid, less any overall tilt; NaN where either is unseen."""
    seen = (a.confidence > 0.05) & (b.confidence > 0.05)
    return np.where(seen, levelled(b.depth_mm - a.depth_mm), np.nan)


def _left_out(settings: Settings) -> frozenset[str]:
    return settings.without | {"albedo", "marks"} if settings.cues == "shape" else settings.without


def _by_shape(
    probe: Examination, people: dict[int, Pooled], held: Samples, settings: Settings, cohort: Sequence[int]
) -> list[Match]:
    cues, found = weighted_cues(probe.signature, settings), []
    for person, captures in people.items():
        cosine, nearest = likeness(cues, captures, settings)
        found.append(Match(cosine, person, nearest))
    found.sort(reverse=True)
    others = filter(None, (held.pooled(person) for person in cohort if person != found[0].person_id))
    common = kinship([float(other.signatures[-1] @ cues) for other in others])
    for i, match in enumerate(found[: 0 if "marks" in _left_out(settings) else _CLOSE_LOOKS]):
        if match.score + _MARKS_AT_MOST > found[0].score and (marks := held.marks(match.sample_id)) is not None:
            found[i] = match._replace(score=with_marks(match.score, probe.marks, marks))
    comparison = "shape" if settings.cues == "shape" else "all"
    return [match._replace(score=score_of(match.score - common, comparison)) for match in found]


def _by_picture(picture: Picture, people: Sequence[int], held: Samples, settings: Settings) -> list[Match]:
    """Each comparison takes milliseconds, so they stop once someone is beyond doubt."""
    best: dict[int, Match] = {}
    faces: dict[int, Face] = {}
    chance = cache(lambda sample: picture.chance(faces[sample]))

    def compare(person: int, sample: int, view: View | None) -> None:
        match = Match(picture.resemblance(faces[sample], view), person, sample)
        best[person] = max(match, best.get(person, match))

    def score(match: Match) -> float:
        leader, *others = sorted(best.values(), reverse=True)
        # One mirror image can be unlucky; the middling candidate is a second measure of chance.
        middling = others[len(others) // 2].score if len(others) > 2 else 0
        return score_of(match.score - max(chance(leader.sample_id), middling), "picture")

    def is_settled() -> bool:
        if len(best) < min(max(_PICTURES_AT_LEAST, settings.candidates), len(people)):
            return False
        # Chance seldom adds to a resemblance, so the first test spares measuring it.
        leader, certain = max(best.values()), pair_threshold(_BEYOND_DOUBT)
        return score_of(leader.score, "picture") > certain and score(leader) > certain

    for view, person in product(picture.views, people):
        if is_settled():
            break
        for sample, face in _faces_for(picture, person, held):
            faces[sample] = face
            compare(person, sample, view)
    for match in sorted(best.values(), reverse=True)[:_CLOSE_LOOKS]:
        if not is_settled():
            compare(match.person_id, match.sample_id, None)
    return [match._replace(score=score(match)) for match in best.values()]


def _faces_for(picture: Picture, person: int, held: Samples) -> list[tuple[int, Face]]:
    """A person's one capture nearest in pose, which can be relit; failing that, a few of their photos."""
    faces = [(sample, face) for sample in held.samples(person) if (face := held.face(sample))]
    faces.sort(key=lambda pair: picture.turn_from(pair[1]))
    return [pair for pair in faces if pair[1].measured][:1] or faces[:_CLOSE_LOOKS]
