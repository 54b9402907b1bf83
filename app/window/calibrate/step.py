"""What the calibration steps have in common."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton, QWidget

from trilume.app.window.widgets.controls import STRETCH, Item, button, column, label, panel, row, scrolling
from trilume.app.window.widgets.notes import Note
from trilume.app.window.wording import explained
from trilume.app.window.workers import Task
from trilume.app.window.workspace import Workspace
from trilume.calibration import Calibration, Guide, QualityReport
from trilume.core import Progress, TrilumeError
from trilume.core.devices import Profile, Rig

T = TypeVar("T")


class Step(QWidget):
    """Some instructions and controls, the quality report under them, and a button that leads on."""

    finished = Signal()
    scanned = Signal(object)
    """The picture of a test scan, to stand in for the live one; None to go back."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.findings, self.warnings = Note(), Note()
        self._rig_buttons: dict[QPushButton, bool] = {}
        """Each, and whether what it starts is timed."""
        self._next = button("", self.finished.emit)

    def lay_out(self, instructions: str, items: list[Item], onward: str) -> None:
        """Call once, with the step's own contents."""
        self.instructions = label(instructions, wrap=True)
        self._next.setText(onward)
        content = panel(column(self.instructions, *items, self.warnings, self.findings, STRETCH, spacing=10, margin=4))
        self.setLayout(column(scrolling(content), row(STRETCH, self._next), margin=4))
        self.workspace.rig.changed.connect(self.follow_rig)
        self.workspace.loading_changed.connect(self.follow_rig)
        self.follow_rig()

    def done(self, profile: Profile) -> bool:
        """Whether the profile holds this step's result."""
        raise NotImplementedError

    def enter(self) -> None:
        """The step has come to the front."""

    def leave(self) -> None:
        """It is about to go."""

    def reset(self) -> None:
        """Forget what was shown for another rig."""
        self.scanned.emit(None)
        self.findings.say("")
        self.warnings.say("")

    def follow_rig(self) -> None:
        """Enable what the rig's state allows."""
        rig = self.workspace.rig
        for each, timed in self._rig_buttons.items():
            each.setEnabled(rig.state == "live" and not rig.busy and not (timed and self.workspace.compiling))
        self._next.setEnabled(rig.state == "live" and not rig.busy)  # Going on would cancel the measurement.

    def rig_button(
        self, text: str, pressed: Callable[[], object], role: str = "primary", timed: bool = False
    ) -> QPushButton:
        """A button that works only while the rig is connected and free; if `timed`, and nothing is being compiled."""
        self._rig_buttons[made := button(text, pressed, role)] = timed
        return made

    def on_rig(self, label: str, job: Callable[[Rig, Progress], T], done: Callable[[T], object]) -> Task[T]:
        """Start a job; if it is refused, the reason takes the report's place."""
        Step.reset(self)
        return self.workspace.rig.run(job, done, self.refuse, label)

    def guided(self, label: str, step: Callable[[Guide], T], done: Callable[[T], object]) -> Task[T]:
        """`on_rig` for a step of the calibration workflow."""
        return self.on_rig(label, lambda rig, progress: step(Guide(rig, progress=progress)), done)

    def refuse(self, error: Exception) -> None:
        """Say why there is no result."""
        self.findings.say("")
        self.warnings.say(explained(error), "bad")

    def show_report(self, *reports: QualityReport, saved: bool = False) -> None:
        """Warnings come first."""
        findings = [line for report in reports for line in report.findings]
        profile = self.workspace.rig.profile
        heading = "Saved. The test scan will find the rest." if profile and profile.unknowns else "Saved."
        self.findings.say("\n".join([heading] * saved + findings), "good" if saved else "info")
        self.warnings.say("\n".join(line for report in reports for line in report.warnings), "warning")

    def keep(self, *results: Calibration) -> bool:
        """Save results in the profile, and show their reports; False if they were refused."""
        profile = self.workspace.rig.profile
        assert profile is not None
        try:
            for result in results:
                profile = result.applied(profile)
            self.workspace.profiles.save(profile)
        except (TrilumeError, OSError) as error:
            self.refuse(error)
            return False
        self.workspace.rig.recalibrate(profile)
        self.show_report(*(result.report for result in results), saved=True)
        return True
