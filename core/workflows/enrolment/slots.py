"""The captures and photos of an enrolment that is not saved yet."""

from dataclasses import dataclass

from trilume.core.caching import cached_attribute
from trilume.core.errors import TrilumeError
from trilume.core.faces.examination import Examination
from trilume.core.workflows.enrolment.grading import Grade, grade_of
from trilume.core.workflows.enrolment.poses import Target


@dataclass(eq=False)
class Slot:
    """A place for one sample: a guided pose or, with no target, a file."""

    title: str
    target: Target | None = None
    name: str | None = None
    """For a file, what its pose is called."""
    sitting: str | None = None
    """For a file whose name gives one."""
    examination: Examination | None = None
    refusal: str | None = None
    """Why there is no usable sample, once one has been tried."""

    def fill(self, taken: Examination | TrilumeError | None) -> None:
        """Put in a sample, or the reason why there is none; None empties it."""
        vars(self).pop("grade", None)
        if isinstance(taken, Examination):
            self.examination, self.refusal = taken, taken.reason if taken.verdict else None
        else:
            self.examination, self.refusal = None, str(taken) if taken else None

    @property
    def tried(self) -> bool:
        """It holds a sample or a refusal."""
        return bool(self.examination or self.refusal)

    @property
    def usable(self) -> bool:
        """It holds a sample that would be enrolled."""
        return self.examination is not None and self.refusal is None

    @cached_attribute
    def grade(self) -> Grade | None:
        """None without a face."""
        face = self.examination and self.examination.face
        return grade_of(face, self.target) if face else None

    @property
    def pose(self) -> str | None:
        """The name that the sample is stored with. A head that was not in the pose asked for gets none."""
        if self.target is None:
            return self.name
        face = self.examination and self.examination.face
        return self.target.name if face and self.target.shown_by(face.pose) else None
