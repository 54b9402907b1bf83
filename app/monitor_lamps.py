"""The monitor as three lamps: bright patches on a black screen."""

import os
import sys
import threading
import time
from collections.abc import Collection

from PySide6.QtCore import QCoreApplication, QObject, QRectF, Qt, QThread, QTimer, Signal, Slot
from PySide6.QtGui import QCloseEvent, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QWidget

from trilume.core import CancelledError, DeviceError
from trilume.core.devices import Lamps

# Shares of the screen, as the person before it sees them: along the top, then low on their right and on their left.
# The camera faces the other way, so it sees the usual order: top, left, right.
PATCHES = (QRectF(0.2, 0, 0.6, 0.3), QRectF(0.7, 0.4, 0.3, 0.6), QRectF(0, 0.4, 0.3, 0.6))
_ANSWER_S = 5.0
# Desktops fade a new window in, and until that is over the old picture still lights the face.
_FADE_MS = 250


class _Screen(QWidget):
    def __init__(self) -> None:
        super().__init__(None, Qt.WindowType.FramelessWindowHint | Qt.WindowType.WindowStaysOnTopHint)
        self.setWindowTitle("Trilume lamps")
        self.setCursor(Qt.CursorShape.BlankCursor)
        self.lit: frozenset[int] = frozenset()
        self.dismissed = False
        self._covering = False
        self._waiting: list[threading.Event] = []
        self._fade = QTimer(self, singleShot=True, interval=_FADE_MS)
        self._fade.timeout.connect(self._cover)
        self.setGeometry(QApplication.primaryScreen().geometry())
        # On macOS, full screen would slide to a new Space for most of a second.
        if sys.platform == "darwin":
            self.show()
        else:
            self.showFullScreen()
        self.activateWindow()

    def light(self, lit: frozenset[int], done: threading.Event) -> None:
        """Set `done` once these patches are on the screen, and nothing else is."""
        self.lit = lit
        self.repaint()
        if self._covering:
            done.set()
        else:
            self._waiting.append(done)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
            painter.scale(self.width(), self.height())
            for lamp in self.lit:
                painter.fillRect(PATCHES[lamp], Qt.GlobalColor.white)
        if not self._covering and self.windowHandle().isExposed():
            self._fade.start()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.dismissed = True
        self._cover()

    def _cover(self) -> None:
        self._covering = True
        while self._waiting:
            self._waiting.pop().set()


class _Switchboard(QObject):
    """Lives on Qt's own thread, the only one that may touch a widget."""

    asked = Signal(object, object)

    def __init__(self, application: QCoreApplication) -> None:
        super().__init__()
        self.screen: _Screen | None = None
        self.moveToThread(application.thread())
        self.asked.connect(self._obey)

    @Slot(object, object)
    def _obey(self, lit: frozenset[int] | None, done: threading.Event) -> None:
        if lit is not None:
            self.screen = self.screen or _Screen()
            self.screen.light(lit, done)
        elif self.screen:
            self.screen.hide()
            self.screen.deleteLater()
            self.screen = None


class MonitorLamps(Lamps):
    """Covers the main screen from the first `show` until `rest`; Escape cancels. Any thread may call it."""

    count = len(PATCHES)

    def __init__(self) -> None:
        if not QApplication.instance():
            # Qt ends the process when it finds no display.
            if sys.platform == "linux" and not any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
                raise DeviceError("the monitor cannot serve as lamps: there is no display")
            QApplication([])
        self._application = QApplication.instance()
        assert self._application is not None
        self._switchboard = _Switchboard(self._application)

    def show(self, lit: Collection[int]) -> None:
        if (screen := self._switchboard.screen) and screen.dismissed:
            if lit:
                self.rest()
                raise CancelledError("the capture was cancelled")
        elif not self._ask(frozenset(lit), _ANSWER_S):
            raise DeviceError("the monitor cannot serve as lamps: the window does not answer")

    def rest(self) -> None:
        """Give the screen back."""
        # No waiting: Qt's thread may itself be waiting for this one to end.
        self._ask(None, 0)

    def close(self) -> None:
        self.rest()

    def _ask(self, lit: frozenset[int] | None, wait_s: float) -> bool:
        done = threading.Event()
        self._switchboard.asked.emit(lit, done)
        if QThread.currentThread() != self._switchboard.thread():
            return done.wait(wait_s)
        # No event loop runs under a command, and a window is neither exposed nor painted without one.
        until = time.monotonic() + wait_s
        QApplication.processEvents()
        while not done.wait(0.002) and time.monotonic() < until:
            QApplication.processEvents()
        return done.is_set()
