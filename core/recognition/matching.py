"""The default method: shortlist by key, compare signatures, then look closely at the best few."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.recognition.decision import Settings
from trilume.core.recognition.examination import Examination
from trilume.core.recognition.face import Face, levelled
from trilume.core.recognition.index import Index
from trilume.core.recognition.marks import shared_marks
from trilume.core.recognition.picture import picture_key, resemblance
from trilume.core.recognition.signature import CUES, key_of
from trilume.core.recognition.strangers import score_of

_WEIGHTS = {"normals": 0.6, "depth": 0.15, "albedo": 0.25}
_MARKS_WEIGHT = 0.5
_SHORTLIST, _PICTURE_SHORTLIST, _CLOSE_LOOKS = 32, 64, 3
_NEWEST_SAMPLES = 12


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
    def signature(self) -> Callable[[int], Array | None]: ...
    @property
    def face(self) -> Callable[[int], Face | None]: ...
    @property
    def marks(self) -> Callable[[int], Array | None]: ...


def shortlist(probe: Examination, index: Index, settings: Settings) -> list[int]:
    """The people worth comparing in full."""
    assert probe.face
    people = []
    if probe.live:
        people = index.keys("key").nearest(key_of(probe.signature), max(_SHORTLIST, 3 * settings.candidates))
    if not probe.live or index.keys("key").photos:
        length = max(_PICTURE_SHORTLIST, 3 * settings.candidates)
        people += index.keys("picture key").nearest(picture_key(probe.face), length)
    return list(dict.fromkeys(people))


def matches(probe: Examination, people: Iterable[int], held: Samples, settings: Settings) -> list[Match]:
    """Each of these people who can be compared with the probe, best first."""
    measured: dict[int, list[int]] = {}
    pictured: dict[int, Sequence[int]] = {}
    for person in people:
        samples = held.samples(person)
        if probe.live and (captures := [sample for sample in samples if held.signature(sample) is not None]):
            measured[person] = captures[-_NEWEST_SAMPLES:]
        elif settings.cues != "shape":
            pictured[person] = samples[-_NEWEST_SAMPLES:]
    return sorted([*_by_shape(probe, measured, held, settings), *_by_picture(probe, pictured, held)], reverse=True)


def likeness(probe: Array, signatures: Array, settings: Settings) -> tuple[float, int]:
    """The weighted cosine of a signature with one person's, pooled or singly, and which of them is nearest."""
    weights = {cue: weight for cue, weight in _WEIGHTS.items() if cue not in _left_out(settings)}
    rows = np.vstack([signatures, signatures.sum(0)])
    cosines = sum(weight * (unit(rows[:, CUES[cue]]) @ probe[CUES[cue]]) for cue, weight in weights.items())
    cosines = np.asarray(cosines) / sum(weights.values())
    return float(cosines[: -1 if "pooling" in settings.without else None].max()), int(cosines[:-1].argmax())


def with_marks(cosine: float, probe: Array, enrolled: Array) -> float:
    """A likeness raised by the fine marks that two faces share."""
    return cosine + _MARKS_WEIGHT * max(shared_marks(probe, enrolled), 0)


def _left_out(settings: Settings) -> frozenset[str]:
    return settings.without | {"albedo", "marks"} if settings.cues == "shape" else settings.without


def _by_shape(probe: Examination, people: dict[int, list[int]], held: Samples, settings: Settings) -> list[Match]:
    found = []
    for person, samples in people.items():
        cosine, nearest = likeness(probe.signature, np.array([held.signature(sample) for sample in samples]), settings)
        found.append(Match(cosine, person, samples[nearest]))
    found.sort(reverse=True)
    for i, match in enumerate(found[: 0 if "marks" in _left_out(settings) else _CLOSE_LOOKS]):
        if (marks := held.marks(match.sample_id)) is not None:
            found[i] = match._replace(score=with_marks(match.score, probe.marks, marks))
    comparison = "shape" if settings.cues == "shape" else "all"
    return [match._replace(score=score_of(match.score, comparison)) for match in found]


def _by_picture(probe: Examination, people: dict[int, Sequence[int]], held: Samples) -> list[Match]:
    def compared(person: int, sample: int, thorough: bool) -> Match:
        face = held.face(sample)
        return Match(resemblance(probe.views, face, thorough) if face else -1, person, sample)

    found = sorted(
        (max(compared(person, sample, False) for sample in samples) for person, samples in people.items() if samples),
        reverse=True,
    )
    # Where nobody stands out, the first pose may have been wrong, and everyone gets another look.
    clear = len(found) > 1 and found[0].score > 2 * found[1].score + 0.05
    looks = 1 if clear else len(found)
    found[:looks] = [compared(match.person_id, match.sample_id, True) for match in found[:looks]]
    return [match._replace(score=score_of(match.score, "picture")) for match in found]


def shape_difference_mm(a: Face, b: Face) -> Array:
    """How far `a` stands out from `b` at each point of the grid, less any overall tilt; NaN where either is unseen."""
    seen = (a.confidence > 0.05) & (b.confidence > 0.05)
    return np.where(seen, levelled(b.depth_mm - a.depth_mm), np.nan)
