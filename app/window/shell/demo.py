"""The window on the simulated rig, with a gallery and profiles that last only as long as it does."""

from dataclasses import replace

from trilume.app.window.preferences import Preferences
from trilume.app.window.rig.profiles import PassingProfiles
from trilume.app.window.rig.simulation import CAST, NEWCOMERS
from trilume.app.window.shell.main_window import MainWindow
from trilume.app.window.workspace import Workspace
from trilume.core import Progress
from trilume.core.devices import ORDINARY, SimulatedRig, render_capture
from trilume.core.gallery import Gallery
from trilume.core.recognition import Recogniser

_YAWS_DEG = 0, 18, -18
_SIZE = 320, 320
_CONSENT = "A generated person"


def demo_window(preferences: Preferences | None = None) -> MainWindow:
    """It opens on Identify, while the regulars of the cast are being enrolled."""
    profile = replace(SimulatedRig(ORDINARY).true_profile(), name="Simulated rig")
    preferences = preferences or Preferences("demo")
    preferences.set("page", "Identify")
    workspace = Workspace(Gallery.in_memory(), PassingProfiles(profile), preferences)
    window = MainWindow(workspace, "Trilume demo: nothing here is kept")
    welcome = (
        "Press Identify. Then change who is at the simulated rig, on the left: try a grin, glasses or a mask, "
        f"a stranger, a printed photo, or {NEWCOMERS[0]}, whom you can enrol."
    )
    workspace.tell("Some generated people are being enrolled…", "info")

    def enrol() -> None:
        task = workspace.workers.run(
            lambda progress: enrol_regulars(workspace.recogniser, progress),
            lambda _: workspace.tell(welcome, "info"),
            label="Enrolling generated people",
        )
        task.at_end(workspace.gallery_changed.emit)

    workspace.after_loading(enrol)
    return window


def enrol_regulars(recogniser: Recogniser, progress: Progress) -> None:
    """Everyone of the cast but the newcomers, in three poses."""
    regulars = [name for name in CAST if name not in NEWCOMERS]
    for done, name in enumerate(regulars):
        progress(done, len(regulars))
        captures = [render_capture(CAST[name], yaw, size=_SIZE, take=take) for take, yaw in enumerate(_YAWS_DEG)]
        recogniser.enroll(name, captures, consent=_CONSENT)
