"""Watches the rig, takes a capture when asked or when someone arrives, and has it identified."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from trilume.app.window.widgets.colour_scale import difference_picture
from trilume.app.window.widgets.face_guide import face_finder
from trilume.app.window.widgets.portraits import relief_of
from trilume.app.window.workers import Task
from trilume.app.window.workspace import Workspace
from trilume.core import Array, RetakeError
from trilume.core.captures import Capture
from trilume.core.faces import Face, Pose, examine
from trilume.core.recognition import Candidate, Decision, Recogniser, Settings, shape_difference_mm, threshold
from trilume.core.workflows import Visitors

CANDIDATES_SHOWN = 3


@dataclass(frozen=True, eq=False)
class Likeness:
    """A candidate, pictured. One who was enrolled from photos has no shape to show."""

    candidate: Candidate
    relief: Array | None
    difference: Array | None


@dataclass(frozen=True, eq=False)
class Outcome:
    """A decision, with the pictures that explain it."""

    decision: Decision
    relief: Array | None = None
    likenesses: tuple[Likeness, ...] = ()
    needed: float | None = None
    """The least score of a match, where the method's scores are on that scale."""


def identified(recogniser: Recogniser, capture: Capture, settings: Settings) -> Outcome:
    """Identify a capture, and picture it beside its nearest candidates."""
    examination = examine(capture)
    decision, probe = recogniser.identify(examination, settings), examination.face
    if probe is None:
        return Outcome(decision)
    likenesses = tuple(_likeness(recogniser, each, probe) for each in decision.candidates[:CANDIDATES_SHOWN])
    comparable = likenesses and settings.method == "default"
    needed = threshold(settings.false_accept_rate, recogniser.gallery.count()) if comparable else None
    return Outcome(decision, relief_of(probe), likenesses, needed)


def _likeness(recogniser: Recogniser, candidate: Candidate, probe: Face) -> Likeness:
    face = recogniser.face_of(candidate.sample_id)
    if face is None or not face.measured:
        return Likeness(candidate, None, None)
    return Likeness(candidate, relief_of(face), difference_picture(shape_difference_mm(probe, face)))


class Attendant(QObject):
    """In continuous mode the lamps flash once for each visitor, and stay dark while nobody is there."""

    sighted = Signal(object)
    """The `Pose` of the face in view, or None."""
    changed = Signal()
    """`busy` has changed."""
    decided = Signal(object)
    left = Signal()
    """The visitor has gone."""
    stopped = Signal(object)
    """With an error that another try would only repeat."""

    def __init__(self, workspace: Workspace, settings: Callable[[], Settings]) -> None:
        super().__init__()
        self._workspace, self._settings = workspace, settings
        self._visitors = Visitors()
        self._serving: Visitors | None = None
        self._continuous = False
        self.busy = False

    def attend(self, continuous: bool) -> None:
        """Follow the face in view and, if `continuous`, identify whoever comes."""
        self._continuous, self._visitors = continuous, Visitors()
        rig = self._workspace.rig
        rig.watch(face_finder(lambda: rig.profile), self._see)

    def capture(self) -> None:
        """Identify whoever is at the rig now."""
        rig = self._workspace.rig
        if rig.ready and not self.busy:
            self._serving = self._visitors
            task = rig.run(lambda devices, progress: devices.capture(progress), self.judge, self._fail, "")
            task.on_cancel = lambda: self._serve(retake=False)  # Or Escape on the monitor's lamps would start another.
            self._await(task)

    def judge(self, capture: Capture | Path) -> None:
        """Identify a capture, or the one in a folder."""
        recogniser, settings, read = self._workspace.recogniser, self._settings(), self._workspace.reading.capture

        def work(_: object) -> Outcome:
            return identified(recogniser, read(capture) if isinstance(capture, Path) else capture, settings)

        self._await(self._workspace.workers.run(work, self._decide, self._fail))

    def _await(self, task: Task[Any]) -> None:
        task.at_end(lambda: self._set_busy(False))
        self._set_busy(True)

    def _set_busy(self, busy: bool) -> None:
        self.busy = busy
        self.changed.emit()

    def _see(self, pose: Pose | None, time_s: float) -> None:
        self.sighted.emit(pose)
        if self.busy or not self._continuous:
            return
        was_present = self._visitors.present
        if self._visitors.see(pose, time_s):
            self.capture()
        elif was_present and not self._visitors.present:
            self.left.emit()

    def _serve(self, retake: bool) -> None:
        if self._serving:
            self._serving.served(retake)
            self._serving = None

    def _decide(self, outcome: Outcome) -> None:
        self._serve(retake=outcome.decision.verdict == "retake")
        self.decided.emit(outcome)

    def _fail(self, error: Exception) -> None:
        if not isinstance(error, RetakeError):
            self._serve(retake=False)
            self.stopped.emit(error)
            return
        gallery, outcome = self._workspace.gallery, Outcome(Decision("retake", reason=str(error)))
        workers = self._workspace.workers
        self._await(
            workers.run(lambda _: gallery.record(outcome.decision), lambda _: self._decide(outcome), self._fail)
        )
