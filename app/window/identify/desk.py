"""Desk mode: a full screen that a visitor may be left alone with."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QCheckBox, QFormLayout, QWidget

from trilume.app.window.identify.attendant import Answer, Attendant
from trilume.app.window.identify.desk_lock import DeskLock
from trilume.app.window.identify.verdict import VerdictView
from trilume.app.window.shell.desktop_entry import HAS_DESKTOP_ENTRIES, autostart_path, set_autostart
from trilume.app.window.widgets.controls import STRETCH, Line, button, column, label, row
from trilume.app.window.widgets.dialogs import Question, passphrase_question
from trilume.app.window.widgets.face_guide import FaceGuide
from trilume.app.window.widgets.live_view import LiveView
from trilume.app.window.widgets.notes import Note
from trilume.app.window.workspace import Workspace
from trilume.calibration import listed
from trilume.core import InputError
from trilume.core.devices import FLASH_NOTICE
from trilume.core.faces import Pose
from trilume.core.recognition import Decision
from trilume.core.workflows import ACTION_NAMES

_VERDICT_MS = 6000
_QUESTION_MS = 30_000
_VARIABLE = "TRILUME_PASSPHRASE"


def ask_to_start(parent: QWidget, workspace: Workspace, start: Callable[[DeskLock], object]) -> None:
    """Settle which passphrase will end desk mode, and whether it starts by itself."""
    gallery, at_login = workspace.gallery, QCheckBox("Start Trilume whenever this computer logs in")
    offered = bool(gallery.path) and HAS_DESKTOP_ENTRIES
    at_login.setChecked(offered and autostart_path().exists())
    words = (
        "It fills the screen and identifies whoever comes, showing nobody else's face or name. "
        "After a restart or a power cut, Trilume opens straight into it. "
    )

    def begin(lock: DeskLock) -> None:
        if offered:
            set_autostart(at_login.isChecked(), gallery.path)
        start(lock)

    if gallery.has_passphrase:
        words += f"Only the gallery's passphrase ends it. A restart asks for that too, unless {_VARIABLE} is set."
        question = Question(parent, "Start desk mode", words, "Start", lambda: begin(DeskLock(gallery)))
    else:
        words += "Choose the passphrase that will end it."
        chosen = lambda passphrase: begin(DeskLock.chosen(gallery, passphrase))  # noqa: E731
        question = passphrase_question(parent, "Start desk mode", words, "Start", chosen, new=True)
    if offered and (fields := question.findChild(QFormLayout)):
        fields.addRow(at_login)
        question.resize(question.width(), question.height() + at_login.sizeHint().height() + fields.spacing())
    question.open()


class Desk(QWidget):
    """Shows visitors their own picture and verdict, and forgets the verdict as they go."""

    ended = Signal()

    def __init__(self, workspace: Workspace, attendant: Attendant, lock: DeskLock) -> None:
        super().__init__()
        self.setObjectName("desk")
        self.setWindowTitle("Trilume")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._workspace, self._attendant, self._lock, self._unlocked = workspace, attendant, lock, False
        self._settings, self._in_service = workspace.actions.settings, False
        site, self._trouble = Line(self._settings.site, "verdict"), Note()
        site.setAlignment(Qt.AlignmentFlag.AlignCenter)
        view = LiveView(workspace, for_people=True)
        self._guide = FaceGuide(view)
        self.verdict = VerdictView(poster=True)
        foot = row((label(FLASH_NOTICE, "muted", wrap=True), 1), button("Operator…", self._ask))
        picture = row(STRETCH, (view, 2), STRETCH)
        self.setLayout(column(site, (picture, 1), self.verdict, self._trouble, foot, margin=20, spacing=14))
        site.setVisible(bool(self._settings.site))
        self._fade = QTimer(self, singleShot=True, interval=_VERDICT_MS)
        self._fade.timeout.connect(self._forget)
        QShortcut(QKeySequence(Qt.Key.Key_Escape), self, self._ask)
        attendant.sighted.connect(self._follow)
        attendant.changed.connect(self._show_busy)
        attendant.decided.connect(self._show)
        attendant.left.connect(self._invite)
        attendant.stopped.connect(self._apologise)
        workspace.actions.changed.connect(self._show_trouble)
        workspace.rig.changed.connect(self._follow_service)
        workspace.loading_changed.connect(self._follow_service)
        self._show_trouble()
        self._follow_service()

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
        if not self._lock.accepts(passphrase):
            raise InputError("that is not the passphrase")

    def _follow(self, pose: Pose | None) -> None:
        self._guide.set(pose)

    def _invite(self) -> None:
        self._fade.stop()
        self.verdict.wait(self._settings.greeting or "Welcome", "Look at the camera and hold still.")

    def _follow_service(self) -> None:
        workspace, was_in_service = self._workspace, self._in_service
        self._in_service = workspace.rig.ready and not workspace.loading
        if not self._in_service:
            self._fade.stop()
            starting = workspace.loading or workspace.rig.state == "connecting"
            how_far = "" if workspace.loaded_percent is None else f" ({workspace.loaded_percent}%)"
            self.verdict.wait(f"One moment, please{how_far}" if starting else "Out of order", self._settings.advice)
        elif not was_in_service:
            self._invite()

    def _show_trouble(self) -> None:
        # The causes are for the operator: they name ports, programs and servers.
        failed = [
            ACTION_NAMES.get(name, "The set-up").replace("The", "the") for name in self._workspace.actions.failures
        ]
        self._trouble.say(f"Please tell the operator that {listed(failed)} failed." if failed else "", "warning")

    def _forget(self) -> None:
        self.verdict.wait("Next, please", "Step out of the picture to let someone else in, or to try again.")

    def _show_busy(self) -> None:
        if self._attendant.busy:
            self.verdict.wait("Hold still")
        if self._in_service:
            self._fade.start()

    def _show(self, answer: Answer) -> None:
        # Why someone is unknown, denied or in error is for the operator: it may name a file or a person.
        told = answer.decision.verdict in ("match", "retake")
        self.verdict.set(answer.decision, None if told else self._settings.advice)
        self._fade.start()

    def _apologise(self) -> None:
        self._show(Answer(Decision("error")))
