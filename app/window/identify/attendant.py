"""Drives the check-in from the window: captures on the rig's thread, and decides on a worker."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from trilume.app.window.widgets.face_guide import face_finder
from trilume.app.window.workers import Task
from trilume.app.window.workspace import Workspace
from trilume.core.captures import Capture
from trilume.core.faces import Examination, Pose, examine
from trilume.core.recognition import Decision, Settings
from trilume.core.workflows import CheckIn, Identifier, Taken


@dataclass(frozen=True, eq=False)
class Answer:
    """A decision, and the capture that it is about if there was one."""

    decision: Decision
    probe: Examination | None = None


class Attendant(QObject):
    """In continuous mode the lamps flash once for each visitor, and stay dark while nobody is there."""

    sighted = Signal(object)
    """The `Pose` of the face in view, or None."""
    changed = Signal()
    """`busy` has changed."""
    decided = Signal(object)
    """With the `Answer`."""
    left = Signal()
    """The visitor has gone."""
    stopped = Signal(object)
    """With an error that another try would only repeat."""

    def __init__(self, workspace: Workspace, settings: Callable[[], Settings]) -> None:
        super().__init__()
        self._workspace, self._settings = workspace, settings
        self._check_in = CheckIn(workspace.actions.fire)
        self._continuous = False
        self.busy = False
        workspace.rig.changed.connect(self._follow_rig)

    def attend(self, continuous: bool) -> None:
        """Follow the face in view and, if `continuous`, identify whoever comes."""
        self._continuous, self._check_in = continuous, CheckIn(self._workspace.actions.fire)
        rig = self._workspace.rig
        rig.watch(face_finder(lambda: rig.profile), self._see, lambda: self._check_in.look_every_s)

    def capture(self) -> None:
        """Identify whoever is at the rig now."""
        workspace, check_in, identifier = self._workspace, self._check_in, self._identifier()
        if not workspace.rig.ready or workspace.loading or self.busy:
            return

        def failed(error: Exception) -> None:
            check_in.abandon()
            self.stopped.emit(error)

        def conclude(taken: Taken) -> None:
            probe = taken if isinstance(taken, Examination) else None
            work = lambda _: Answer(check_in.conclude(taken, identifier).decision, probe)  # noqa: E731
            self._await(workspace.workers.run(work, self.decided.emit, failed))

        task = workspace.rig.run(partial(check_in.take, identifier), conclude, failed, "")
        task.on_cancel = check_in.abandon  # Or Escape on the monitor's lamps would start another.
        self._await(task)

    def judge(self, capture: Capture | Path) -> None:
        """Identify a saved capture. That is logged as a file, and sets nothing off."""
        self._workspace.when_searchable(lambda: self._judge(capture))

    def _judge(self, capture: Capture | Path) -> None:
        identifier, read = self._identifier(), self._workspace.reading.capture

        def work(_: object) -> Answer:
            probe = examine(read(capture) if isinstance(capture, Path) else capture)
            return Answer(identifier.log(identifier.decide(probe), "file").decision, probe)

        self._await(self._workspace.workers.run(work, self.decided.emit, self.stopped.emit))

    def _identifier(self) -> Identifier:
        return Identifier(self._workspace.recogniser, self._settings())

    def _await(self, task: Task[Any]) -> None:
        task.at_end(lambda: self._set_busy(False))
        self._set_busy(True)

    def _set_busy(self, busy: bool) -> None:
        self.busy = busy
        self.changed.emit()

    def _follow_rig(self) -> None:
        if self._workspace.rig.state != "live":  # Whoever is there when it is back may be someone else.
            self._check_in = CheckIn(self._workspace.actions.fire)

    def _see(self, pose: Pose | None, time_s: float) -> None:
        self.sighted.emit(pose)
        event = None if self.busy or not self._continuous else self._check_in.see(pose, time_s)
        if event == "capture":
            self.capture()
        elif event == "coming" and pose:
            self._workspace.rig.expect(pose)
        elif event == "left":
            self.left.emit()
