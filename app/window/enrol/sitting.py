"""Takes each guided pose once the person is in it and still."""

from PySide6.QtCore import QObject, Signal

from trilume.app.window.enrol.poses import Target, correction
from trilume.app.window.enrol.shots import Shot, Slot, shot_of
from trilume.app.window.widgets.face_guide import FaceGuide, face_finder
from trilume.app.window.widgets.live_view import LiveView
from trilume.app.window.wording import sentence
from trilume.app.window.workspace import Workspace
from trilume.core import RetakeError
from trilume.core.faces import Pose
from trilume.core.workflows import Stillness


class Sitting(QObject):
    """A pose is tried once: one that fails waits for its Retake, so the lamps never flash on and on."""

    changed = Signal()
    """A slot was filled, or the sitting began or ended."""

    def __init__(self, workspace: Workspace, view: LiveView) -> None:
        super().__init__()
        self._workspace, self._view, self._guide = workspace, view, FaceGuide(view)
        self._waiting: list[Slot] = []
        self._stillness = Stillness()

    @property
    def current(self) -> Slot | None:
        """The pose being asked for."""
        return self._waiting[0] if self._waiting else None

    @property
    def _target(self) -> Target | None:
        return self._waiting[0].target if self._waiting else None

    def watch(self) -> None:
        """Follow the face in the live picture."""
        rig = self._workspace.rig
        rig.watch(face_finder(lambda: rig.profile), self._see)

    def take(self, slots: list[Slot]) -> None:
        """Guide the person through these poses, after any that are waiting."""
        self._waiting += slots
        self._ask()

    def stop(self) -> None:
        """Abandon the poses that are left."""
        if self._waiting:
            self._waiting = []
            self._workspace.rig.cancel_jobs()
            self._ask()

    def take_now(self) -> None:
        """Capture the current pose without waiting for it to be right."""
        slot, rig = self.current, self._workspace.rig
        if slot is None or rig.busy or not rig.ready:
            return

        def examined(shot: Shot) -> None:
            self._fill(slot, shot, shot.examination.reason if shot.examination.verdict else None)

        def failed(error: Exception) -> None:
            if isinstance(error, RetakeError):
                self._fill(slot, None, str(error))
            else:
                self.stop()
                self._workspace.complain(error)

        self._view.prompt("Hold still")
        task = rig.run(lambda devices, progress: shot_of(devices.capture(progress)), examined, failed, "")
        task.on_cancel = self.stop  # Escape on the monitor's lamps must not set off another try.

    def _fill(self, slot: Slot, shot: Shot | None, refusal: str | None) -> None:
        if slot is self.current:
            slot.shot, slot.refusal = shot, refusal
            # What spoilt one pose, such as daylight, would spoil the rest.
            self._waiting = [] if refusal else self._waiting[1:]
            self._ask()
            self._view.prompt(sentence(refusal) if refusal else self._view.picture.caption)

    def _ask(self) -> None:
        target = self._target
        self._stillness = Stillness()
        self._view.prompt(target.request if target else "")
        self._workspace.turn_wanted.emit(*(target[2:] if target else (0, 0)))
        self.changed.emit()

    def _see(self, pose: Pose | None, time_s: float) -> None:
        target, profile = self._target, self._workspace.rig.profile
        if target is None or profile is None:
            self._guide.set(pose)
            return
        wrong = correction(pose, target, profile.size)
        self._guide.set(pose, target[2:], right=wrong is None)
        self._view.prompt(wrong or "Hold still")
        if self._stillness.see(None if wrong else pose, time_s):
            self.take_now()
