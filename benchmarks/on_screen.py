"""Opening the window and timing its event loop. Nothing heavy is imported until it is called."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from harness import PASSPHRASE

if TYPE_CHECKING:
    from trilume.app.window.shell.main_window import MainWindow

STALL_MS = 50
_TICK_MS = 2


def start_qt() -> None:
    """On the desktop if there is one, and otherwise off screen."""
    from trilume.app.window.shell.application import application

    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application()


def shown(folder: Path, page: str, first_start: bool = False, size: tuple[int, int] = (640, 480)) -> "MainWindow":
    """On the simulated rig with frames of `size`, and on the `gallery.db` in `folder`."""
    from trilume.app.window.preferences import Preferences
    from trilume.app.window.rig.profiles import PassingProfiles
    from trilume.app.window.shell.application import show
    from trilume.app.window.shell.main_window import MainWindow
    from trilume.app.window.workspace import Workspace
    from trilume.core.devices.simulated.faults import ORDINARY
    from trilume.core.devices.simulated.rig import SimulatedRig
    from trilume.core.gallery.gallery import Gallery

    gallery = Gallery.open(folder / "gallery.db", PASSPHRASE, create=True)
    profiles = PassingProfiles(SimulatedRig(ORDINARY, size=size).true_profile())
    window = MainWindow(Workspace(gallery, profiles, Preferences(folder=folder)))
    window.open_page(page)
    show(window, first_start=first_start)
    return window


def longest_stall_ms(over: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    """Run the event loop until `over()`; the longest that a short timer had to wait."""
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    loop, timer = QEventLoop(), QTimer(interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
    last, longest = clock(), 0.0

    def tick() -> None:
        nonlocal last, longest
        longest, last = max(longest, clock() - last), clock()
        if over():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    return 1000 * longest
