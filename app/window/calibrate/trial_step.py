"""Step 5: a test scan, which is shown and judged, and estimates what the other steps left unknown."""

from trilume.app.window.calibrate.step import Step
from trilume.app.window.workspace import Workspace
from trilume.calibration import INSTRUCTIONS, Guide, TrialScan, listed
from trilume.core.devices import Profile


class TrialStep(Step):
    """The way on opens once the lights in use have passed."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._passed: Profile | None = None
        self._start = self.rig_button("Take a test scan", self._scan)
        self.lay_out(INSTRUCTIONS["test scan"], [self._start], "Next: enrol someone")

    def done(self, profile: Profile) -> bool:
        passed = profile.baseline_deg is not None or bool(self._passed and self._passed.lights is profile.lights)
        return passed and not profile.missing

    def enter(self) -> None:
        self.reset()
        if lacking := self._lacking():
            self.warnings.say(f"First measure the {listed(lacking)}, in the steps before this one.", "warning")

    def follow_rig(self) -> None:
        super().follow_rig()
        profile = self.workspace.rig.profile
        self._start.setEnabled(self._start.isEnabled() and not self._lacking())
        self._next.setEnabled(self._next.isEnabled() and profile is not None and self.done(profile))

    def _lacking(self) -> list[str]:
        profile = self.workspace.rig.profile
        return [step for step in (profile.missing if profile else ()) if step != "test scan"]

    def _scan(self) -> None:
        self.guided("Scanning", Guide.test_scan, self._show)

    def _show(self, scan: TrialScan) -> None:
        self._passed = None if scan.fault else scan.profile
        self.scanned.emit(scan.picture)
        if self.keep(scan):
            self.findings.say("\n".join(["The scan is right, and the rig is ready.", *scan.report.findings]), "good")
