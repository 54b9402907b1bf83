"""The full screen that a visitor may be left alone with. Every word on it comes from the desk's settings."""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QFrame, QLineEdit, QWidget

from trilume.app.window.desk.lock import DeskLock
from trilume.app.window.widgets.controls import STRETCH, Line, button, column, field, label, row, styled
from trilume.app.window.widgets.dialogs import Question, meanwhile
from trilume.app.window.widgets.face_guide import FaceGuide
from trilume.app.window.widgets.notes import Sign, set_tone
from trilume.app.window.widgets.picture import Picture
from trilume.app.window.widgets.verdict import VerdictView
from trilume.app.window.workspace import Workspace
from trilume.core import InputError
from trilume.core.workflows import DeskSettings, Visit

_VERDICT_MS = 6000
_LET_IN_MS = 4000
_QUESTION_MS = 30_000


class DeskScreen(QWidget):
    """Shows visitors their own picture and verdict, and nobody else's. What has failed is for the operator."""

    unlocked = Signal()
    """The operator has given the passphrase."""

    def __init__(self, workspace: Workspace, lock: DeskLock) -> None:
        super().__init__()
        self.setObjectName("desk")
        self.setWindowTitle("Trilume")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._workspace, self._lock, self._ending = workspace, lock, False
        self._site, self._flashes = Line(role="verdict"), label(role="notice", wrap=True)
        self._site.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._picture = Picture("Live picture")
        self._picture.mirrored = self._picture.fill = True
        self._guide = FaceGuide(self._picture)
        self.verdict = VerdictView(poster=True)
        self._warning = styled(QFrame(), "note")
        sign = Sign(round(1.5 * self._flashes.fontMetrics().height()), "warning", "warning")
        self._warning.setLayout(row(sign, (self._flashes, 1), spacing=16, margin=14))
        set_tone(self._warning, "warning")
        self.operator = button("", self._ask)
        top = row((self._site, 1), self.operator)
        picture = row(STRETCH, (self._picture, 2), STRETCH)
        self.setLayout(column(top, self._warning, (picture, 1), self.verdict, margin=20, spacing=14))
        self._fresh = QTimer(self, singleShot=True, interval=_VERDICT_MS)
        self._letting_in = QTimer(self, singleShot=True, interval=_LET_IN_MS)
        QShortcut(QKeySequence(Qt.Key.Key_Escape), self, self._ask)
        attendant, actions = workspace.attendant, workspace.actions
        workspace.rig.frame.connect(self._picture.set_frame)
        attendant.sighted.connect(self._guide.set)
        attendant.decided.connect(self._begin_verdict)
        attendant.left.connect(self._end_invitation)
        actions.opened_by_hand.connect(self._invite_in)
        for signal in attendant.changed, actions.changed, self._fresh.timeout, self._letting_in.timeout:
            signal.connect(self._show)
        self._show()

    def end(self) -> None:
        """Close without asking."""
        self._ending = True
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._ending:
            event.ignore()
            self._ask()

    def _ask(self) -> None:
        if self.operator.isHidden() or any(question.isVisible() for question in self.findChildren(Question)):
            return
        words = self._workspace.actions.settings.words
        passphrase = field(words.passphrase)
        passphrase.setEchoMode(QLineEdit.EchoMode.Password)

        def check() -> None:
            passphrase.selectAll()
            if not meanwhile(partial(self._lock.accepts, passphrase.text())):
                raise InputError(words.wrong_passphrase)

        question = Question(self, words.operator, "", words.unlock, check, [passphrase], cancel=words.cancel)
        question.accepted.connect(self.unlocked)
        QTimer.singleShot(_QUESTION_MS, question, question.reject)  # A visitor may open it and walk away.
        question.open()

    def _begin_verdict(self) -> None:
        if self._workspace.attendant.theirs:
            self._fresh.start()
            self._letting_in.stop()

    def _invite_in(self) -> None:
        self._letting_in.start()
        self._show()

    def _end_invitation(self) -> None:
        self._letting_in.stop()
        self._show()

    def _show(self) -> None:
        workspace = self._workspace
        attendant, settings, profile = workspace.attendant, workspace.actions.settings, workspace.rig.profile
        words, answer = settings.words, attendant.theirs
        self._site.setText(settings.site)
        self._flashes.setText(words.flashes)
        self._warning.setVisible(not (profile and profile.infrared))
        self.operator.setText(words.operator.replace("&", "&&"))
        if workspace.rig.state != "live":
            self._picture.set(None)
        if self._letting_in.isActive():
            self.verdict.say("match", words.let_in, "")
        elif attendant.state in ("starting", "paused"):
            how_far = "" if workspace.loaded_percent is None else f" ({workspace.loaded_percent}%)"
            self.verdict.wait(words.wait + how_far, settings.advice)
        elif attendant.state != "running":
            self.verdict.wait(words.out_of_order, settings.advice)
        elif answer and self._fresh.isActive():
            self.verdict.say(answer.decision.verdict, *_told(answer.visit, settings))
        elif answer:
            self.verdict.wait(words.next, words.next_detail)
        elif attendant.busy:
            self.verdict.wait(words.hold_still)
        else:
            self.verdict.wait(settings.greeting, words.look)


def _told(visit: Visit, settings: DeskSettings) -> tuple[str, str]:
    """A headline and a line under it. Why someone is not let in is for the operator: it may name a file or a person."""
    words, decision = settings.words, visit.decision
    if decision.match:
        name, time = decision.match.person, f"{visit.time.astimezone():%H:%M}"
        headline, detail = (
            each.replace("{time}", time).replace("{name}", name) for each in (words.match, words.match_detail)
        )
        return headline, detail
    if decision.verdict == "retake":
        return words.retake, words.retake_detail.replace("{reason}", decision.reason or "")
    return words.first_visit if visit.first_visit else getattr(words, decision.verdict), settings.advice
