"""The captures of an enrolment that is not saved yet."""

from dataclasses import dataclass

import numpy as np

from trilume.app.window.enrol.poses import Target
from trilume.app.window.widgets.portraits import relief_of
from trilume.core import Array
from trilume.core.captures import Capture
from trilume.core.faces import Examination, examine, mean_face

_WELL_SEEN = 0.25


@dataclass(frozen=True, eq=False)
class Shot:
    """An examined capture."""

    examination: Examination
    relief: Array | None
    seen: float
    """The share of the face that was measured well."""


def shot_of(capture: Capture) -> Shot:
    """Examine a capture."""
    examination = examine(capture)
    face = examination.face
    if face is None:
        return Shot(examination, None, 0)
    seen = np.average(face.confidence > _WELL_SEEN, weights=mean_face().region >= 1)
    return Shot(examination, relief_of(face), float(seen))


@dataclass(eq=False)
class Slot:
    """A place for one capture: a guided pose, or with no target a file."""

    name: str
    target: Target | None = None
    shot: Shot | None = None
    refusal: str | None = None
    """Why there is no usable capture, once one has been tried."""

    @property
    def good(self) -> bool:
        """It holds a capture that would be enrolled."""
        return self.shot is not None and self.refusal is None
