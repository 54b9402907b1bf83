"""Desk mode: a full screen that a visitor may be left alone with."""

import hmac
from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from trilume.app.window.identify.attendant import Attendant, Outcome
from trilume.app.window.identify.verdict import VerdictView
from trilume.app.window.widgets.controls import STRETCH, button, column, label, row
from trilume.app.window.widgets.dialogs import Question, passphrase_question
from trilume.app.window.widgets.face_guide import FaceGuide
from trilume.app.window.widgets.live_view import LiveView
from trilume.app.window.workspace import Workspace
from trilume.core import InputError
from trilume.core.devices import FLASH_NOTICE
from trilume.core.faces import Pose
from trilume.core.recognition import Decision

_VERDICT_MS = 6000
_QUESTION_MS = 30_000
_RECONNECT_MS = 5000


def ask_to_start(parent: QWidget, workspace: Workspace, start: Callable[[Callable[[str], bool]], object]) -> None:
    """Settle which passphrase will end desk mode, then call `start` with the test for it."""
    words = "It fills the screen and identifies whoever comes, showing nobody else's face or name. "
    gallery = workspace.gallery
    if gallery.has_passphrase:
        words += "Only the gallery's passphrase ends it."
        Question(parent, "Start desk mode", words, "Start", lambda: start(gallery.accepts)).open()
        return

    def chosen(passphrase: str) -> None:
        start(lambda typed: hmac.compare_digest(typed.encode(), passphrase.encode()))

    passphrase_question(
        parent, "Start desk mode", words + "Choose the passphrase that will end it.", "Start", chosen, new=True
    ).open()


class Desk(QWidget):
    """Shows visitors their own picture and verdict, and forgets the verdict as they go."""

    ended = Signal()

    def __init__(self, workspace: Workspace, attendant: Attendant, accepts: Callable[[str], bool]) -> None:
        super().__init__()
        self.setObjectName("desk")
        self.setWindowTitle("Trilume")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._attendant, self._accepts, self._unlocked = attendant, accepts, False
        view = LiveView(workspace, for_people=True)
        self._guide = FaceGuide(view)
        self.verdict = VerdictView(poster=True)
        foot = row((label(FLASH_NOTICE, "muted", wrap=True), 1), button("Operator…", self._ask))
        self.setLayout(column((row(STRETCH, (view, 2), STRETCH), 1), self.verdict, foot, margin=20, spacing=14))
        self._fade = QTimer(self, singleShot=True, interval=_VERDICT_MS)
        self._fade.timeout.connect(self._forget)
        # Nobody may be at hand to press Reconnect.
        retry = QTimer(self, interval=_RECONNECT_MS)
        retry.timeout.connect(lambda: workspace.rig.reconnect() if workspace.rig.state == "lost" else None)
        retry.start()
        QShortcut(QKeySequence(Qt.Key.Key_Escape), self, self._ask)
        attendant.sighted.connect(self._follow)
        attendant.changed.connect(self._show_busy)
        attendant.decided.connect(self._show)
        attendant.left.connect(self._invite)
        attendant.stopped.connect(self._apologise)
        self._invite()

    def end(self) -> None:
        """Close without asking."""
        self._unlocked = True
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._unlocked:
            event.ignore()
            self._ask()

    def _ask(self) -> None:
        if not any(question.isVisible() for question in self.findChildren(Question)):
            question = passphrase_question(
                self, "Leave desk mode", "Type the operator's passphrase.", "Leave", self._check
            )
            question.accepted.connect(self.ended)
            QTimer.singleShot(_QUESTION_MS, question, question.reject)  # A visitor may open it and walk away.
            question.open()

    def _check(self, passphrase: str) -> None:
        if not self._accepts(passphrase):
            raise InputError("that is not the passphrase")

    def _follow(self, pose: Pose | None) -> None:
        self._guide.set(pose)

    def _invite(self) -> None:
        self._fade.stop()
        self.verdict.wait("Welcome", "Look at the camera and hold still.")

    def _forget(self) -> None:
        self.verdict.wait("Next, please", "Step out of the picture to let someone else in, or to try again.")

    def _show_busy(self) -> None:
        if self._attendant.busy:
            self.verdict.wait("Hold still")
        self._fade.start()

    def _show(self, outcome: Outcome) -> None:
        self.verdict.set(outcome.decision)
        self._fade.start()

    def _apologise(self) -> None:
        # The error itself is for the operator: it may name a file or a person.
        self._show(Outcome(Decision("error", reason="please ask the operator")))
