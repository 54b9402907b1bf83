"""The pictures and figures that explain a decision."""

from dataclasses import dataclass

from trilume.app.window.identify.attendant import Answer
from trilume.app.window.widgets.colour_scale import difference_picture
from trilume.app.window.widgets.portraits import relief_of
from trilume.core import Array
from trilume.core.faces import Face
from trilume.core.recognition import Candidate, Recogniser, Settings, shape_difference_mm, threshold

CANDIDATES_SHOWN = 3


@dataclass(frozen=True, eq=False)
class Likeness:
    """A candidate, pictured. One who was enrolled from photos has no shape to show."""

    candidate: Candidate
    relief: Array | None
    difference: Array | None


@dataclass(frozen=True, eq=False)
class Grounds:
    """The probe beside its nearest candidates."""

    relief: Array
    likenesses: tuple[Likeness, ...]
    needed: float | None
    """The least score of a match, where the method's scores are on that scale."""


def grounds_of(answer: Answer, recogniser: Recogniser, settings: Settings) -> Grounds | None:
    """None where there was no face."""
    probe = answer.probe.face if answer.probe else None
    if probe is None:
        return None
    likenesses = tuple(_likeness(recogniser, each, probe) for each in answer.decision.candidates[:CANDIDATES_SHOWN])
    comparable = likenesses and settings.method == "default"
    needed = threshold(settings.false_accept_rate, recogniser.gallery.count()) if comparable else None
    return Grounds(relief_of(probe), likenesses, needed)


def _likeness(recogniser: Recogniser, candidate: Candidate, probe: Face) -> Likeness:
    face = recogniser.face_of(candidate.sample_id)
    if face is None or not face.measured:
        return Likeness(candidate, None, None)
    return Likeness(candidate, relief_of(face), difference_picture(shape_difference_mm(probe, face)))
