"""The first start after installing or upgrading, when the kernels have to be compiled.

A second process does that. In this one the compiler would hold up the UI thread, could not be cancelled, and would
keep its memory for the rest of the day.
"""

import hashlib
import os
import sys
from contextlib import suppress
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from platformdirs import user_cache_path
from PySide6.QtCore import QProcess
from PySide6.QtWidgets import QDialog, QProgressBar

from trilume.app.window.widgets.controls import STRETCH, button, column, label, named, row
from trilume.app.window.widgets.notes import Sign

PARTS = 6
"""The lines that `rehearsal` prints. What it does after them, for the Gallery page, is not waited for."""


def _stamp() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("trilume", appauthor=False)) / "compiled-for"


def _installation() -> str:
    """Changes with whatever makes numba compile again."""
    sources = [(str(path), path.stat().st_mtime_ns) for path in sorted(Path(str(files("trilume.core"))).rglob("*.py"))]
    return hashlib.sha256(repr((sys.version, version("numba"), sources)).encode()).hexdigest()


class FirstStart(QDialog):
    """Shows the compiler's progress. If that fails, the window opens anyway and compiles as it goes."""

    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("Trilume")
        self.setFixedWidth(460)
        self._installation = _installation()
        self._bar = named(QProgressBar(maximum=PARTS, value=0, textVisible=False), "Progress")
        words = label(
            "Trilume is preparing itself for this computer. That takes about a minute, and only once.", wrap=True
        )
        heading = row(Sign(48, "trilume"), (label("Getting ready", "title"), 1), spacing=14)
        self.setLayout(
            column(heading, words, self._bar, row(STRETCH, button("Quit", self.reject)), margin=24, spacing=14)
        )
        self._compiler = QProcess(self)
        self._compiler.readyReadStandardOutput.connect(self._advance)
        self._compiler.finished.connect(self._finish)
        self._compiler.errorOccurred.connect(self.accept)

    def wait(self) -> bool:
        """Return once the window may open, which is at once on a later start. False if the user quits."""
        with suppress(OSError):
            if _stamp().read_bytes() == self._installation.encode():
                return True
        # -P, or a folder called trilume in the working directory would be run in place of this one.
        self._compiler.start(sys.executable, ["-P", "-m", "trilume.app.window.shell.rehearsal"])
        return self._compiler.state() == QProcess.ProcessState.NotRunning or bool(self.exec())

    def stop(self) -> None:
        """End the compiler, if it is still at work. What it has finished stays cached."""
        self._compiler.kill()
        self._compiler.waitForFinished()

    def _advance(self) -> None:
        self._bar.setValue(self._bar.value() + self._compiler.readAllStandardOutput().count(b"\n"))
        if self._bar.value() == PARTS:
            self.accept()

    def _finish(self, code: int, status: QProcess.ExitStatus) -> None:
        if code == 0 and status == QProcess.ExitStatus.NormalExit:
            with suppress(OSError):  # Then the next start checks again, which takes seconds.
                _stamp().parent.mkdir(parents=True, exist_ok=True)
                _stamp().write_text(self._installation)
        self.accept()
