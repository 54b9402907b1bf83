"""Starts Qt and runs the window."""

import os
import signal
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from trilume.app.window.memory import settle, tune_heap
from trilume.app.window.preferences import Preferences
from trilume.app.window.shell.first_start import compile_recognition, compile_the_rest, is_first_start
from trilume.app.window.theme import icon, theme
from trilume.core import Progress, TrilumeError
from trilume.core.devices import ENDING_SIGNALS

if TYPE_CHECKING:
    from trilume.app.window.shell.main_window import MainWindow

# Drawing one frame passes the interpreter lock back and forth many times, and each time waits this long for a worker.
_SWITCH_INTERVAL_S = 0.0005
_SIGNAL_POLL_MS = 200


def application() -> QApplication:
    """The running application, made and dressed if need be."""
    running = QApplication.instance()
    if not isinstance(running, QApplication):
        if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
            raise TrilumeError("the window needs a desktop, and there is no display; see `trilume --help` for commands")
        tune_heap()
        running = QApplication(["trilume"])
    running.setApplicationName("Trilume")
    running.setDesktopFileName("trilume")
    running.setStyle("Fusion")
    running.setWindowIcon(icon("trilume"))
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    return running


def own_window(gallery_path: Path | None) -> "MainWindow | None":
    """The window on the user's gallery and rig; None if the user gives up on a gallery that is needed.

    A passphrase is asked for at once only if the window would open on a page that needs the gallery.
    """
    from trilume.app.window.desk.attendant import RUNNING_KEY
    from trilume.app.window.desk.lock import was_in_desk_mode
    from trilume.app.window.rig.profiles import SavedProfiles
    from trilume.app.window.shell.main_window import MainWindow
    from trilume.app.window.shell.pages import GALLERY_PAGES
    from trilume.app.window.shell.unlock import ask_passphrase, offer_backup
    from trilume.app.window.workspace import Workspace
    from trilume.core.gallery import Gallery, PassphraseNeededError, default_path
    from trilume.core.workflows import release_door

    release_door()
    path, preferences, notes = gallery_path or default_path(), Preferences(), list[str]()
    gallery: Gallery | None = None
    opener = None
    try:
        gallery = Gallery.open(path, create=True)
    except PassphraseNeededError as needed:
        opener, at_desk = partial(ask_passphrase, path, needed.new), was_in_desk_mode(path)
        if at_desk or preferences.get(RUNNING_KEY, False) or preferences.get("page", "") in GALLERY_PAGES:
            gallery = opener()
        if at_desk and not gallery:  # Whoever cancelled may be a visitor.
            return None
    except (TrilumeError, OSError) as error:
        if not (gallery := offer_backup(path, error, notes.append)):
            return None
    workspace = Workspace(gallery or Gallery.in_memory(), SavedProfiles(), preferences, None if gallery else opener)
    window = MainWindow(workspace)
    if notes:
        workspace.tell("\n".join(notes), "warning")
    return window


def run(make_window: Callable[[], "MainWindow | None"]) -> None:
    """Show a window until it is closed, or the process is asked to end. The lamps are dark afterwards."""
    running = application()
    for number in signal.SIGINT, *ENDING_SIGNALS:
        # By a timer, which also holds a signal that comes before the event loop has begun.
        signal.signal(number, lambda *_: QTimer.singleShot(0, running.exit))
    # Python handles a signal only while it runs, which an idle Qt never lets it do.
    poll = QTimer(interval=_SIGNAL_POLL_MS)
    poll.timeout.connect(lambda: None)
    poll.start()
    theme.apply(Preferences().get("theme", "system"))
    if window := make_window():
        try:
            show(window, first_start=is_first_start())
            running.exec()
        finally:
            window.shut_down()


def show(window: "MainWindow", *, first_start: bool = False) -> None:
    """Show the window at once, and load behind it what its first capture will need."""
    from trilume.app.window.networks import offer_networks
    from trilume.app.window.workspace import GETTING_READY

    workspace = window.workspace

    def rehearse(progress: Progress) -> None:
        import_module("trilume.app.window.shell.rehearsal").rehearse(progress)

    def load() -> None:
        workspace.prepare()
        workspace.workers.run(rehearse, lambda _: settle(), lambda _: None)

    def compiled() -> None:
        workspace.compiling = False
        workspace.loading_changed.emit()

    def go_on(worked: bool) -> None:
        if worked:
            workspace.workers.run(compile_the_rest, lambda _: None, label="Getting ready to scan").at_end(compiled)
        else:
            compiled()

    settle()
    if first_start:
        workspace.compiling = True
        task = workspace.wait_for(GETTING_READY, compile_recognition)
        task.done, task.on_cancel = go_on, compiled
        task.at_end(load)
    else:
        load()
    window.present()
    offer_networks(window, workspace)
    workspace.unlocked.connect(lambda: QTimer.singleShot(0, window, lambda: offer_networks(window, workspace)))
