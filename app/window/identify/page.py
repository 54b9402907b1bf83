"""The Identify page."""

from collections.abc import Callable

from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QCheckBox, QTabWidget

from trilume.app.window.identify.attendant import CANDIDATES_SHOWN, Attendant, Outcome
from trilume.app.window.identify.candidates import Candidates
from trilume.app.window.identify.desk import Desk, ask_to_start
from trilume.app.window.identify.history import History
from trilume.app.window.identify.verdict import VerdictView
from trilume.app.window.page import Page
from trilume.app.window.reading import dropped_paths
from trilume.app.window.widgets.controls import button, card, choice, column, form, label, named, row, tip
from trilume.app.window.widgets.dialogs import folder_to_use
from trilume.app.window.widgets.face_guide import FaceGuide
from trilume.app.window.widgets.live_view import LiveView
from trilume.app.window.widgets.notes import Note
from trilume.app.window.wording import METHOD_NAMES, explained
from trilume.app.window.workers import Latest
from trilume.app.window.workspace import Workspace
from trilume.core.devices import FLASH_NOTICE
from trilume.core.recognition import Decision, Settings

_STRICTNESS = {
    0.01: "Lenient: 1 stranger in 100 may pass",
    0.001: "Normal: 1 stranger in 1,000 may pass",
    0.0001: "Strict: 1 stranger in 10,000 may pass",
}


class IdentifyPage(Page):
    """The live picture on the left, the verdict and its grounds on the right."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        preferences = workspace.preferences
        self.setAcceptDrops(True)
        self.desk: Desk | None = None
        self._rig_ready = False
        self._counting = Latest(workspace.workers)
        self.attendant = Attendant(workspace, self._settings)
        self.view = LiveView(workspace, for_people=True)
        self._guide = FaceGuide(self.view)
        self._identify = button("Identify", self.attendant.capture, "primary", "F5")
        self._identify.setShortcut(QKeySequence("F5"))
        self.continuous = QCheckBox("Continuous")
        self.continuous.setToolTip(tip("Identify each person who comes. The lamps flash only while someone is there."))
        preferences.keep_checked("identify/continuous", self.continuous)
        self._method = preferences.keep_choice("identify/method", choice("Method", METHOD_NAMES))
        strictness = choice("Strictness", _STRICTNESS, Settings.false_accept_rate)
        self._strictness = preferences.keep_choice("identify/strictness", strictness)
        controls = card(
            row((self._identify, 1), self.continuous, spacing=16),
            form(self._method, self._strictness),
            label(FLASH_NOTICE, "muted", wrap=True),
            spacing=10,
        )

        self._nobody, self.verdict = Note(), VerdictView()
        self.candidates, self.history = Candidates(), History(workspace)
        tabs = named(QTabWidget(), "Details")
        tabs.addTab(self.candidates, "Nearest people")
        tabs.addTab(self.history, "History")
        self._desk_button = button("Desk mode…", lambda: ask_to_start(self, workspace, self._open_desk))
        left = column((self.view, 1), controls, spacing=12)
        right = column(self._nobody, self.verdict, (card(tabs, margin=10), 1), spacing=12)
        body = row((left, 4), (right, 5), spacing=12)
        self.lay_out(
            "Identify", "Find out who is at the rig.", body, button("From a folder…", self._browse), self._desk_button
        )

        self.continuous.toggled.connect(self._attend)
        self.attendant.sighted.connect(self._guide.set)
        self.attendant.changed.connect(self._follow_attendant)
        self.attendant.decided.connect(self._show)
        self.attendant.left.connect(self._clear)
        self.attendant.stopped.connect(self._show_error)
        workspace.rig.changed.connect(self._follow_rig)
        workspace.subject_changed.connect(self._greet_again)
        workspace.gallery_changed.connect(self._follow_gallery)
        self._follow_rig()

    def enter(self) -> None:
        self._attend()
        self._follow_gallery()

    def leave(self) -> None:
        if self.desk:
            self.desk.end()
            self.desk = None

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(len(dropped_paths(event.mimeData())) == 1 and not self.attendant.busy)

    def dropEvent(self, event: QDropEvent) -> None:
        self.attendant.judge(dropped_paths(event.mimeData())[0])

    def _browse(self) -> None:
        if folder := folder_to_use(self, "The capture to identify"):
            self.attendant.judge(folder)

    def _settings(self) -> Settings:
        method, rate = self._method.currentData(), self._strictness.currentData()
        return Settings(method=method, false_accept_rate=rate, candidates=CANDIDATES_SHOWN)

    def _attend(self) -> None:
        self.attendant.attend(self.continuous.isChecked())
        self._clear()

    def _greet_again(self) -> None:
        if self.isVisible():
            self.workspace.rig.cancel_jobs()
            self._attend()

    def _follow_rig(self) -> None:
        was_ready, self._rig_ready = self._rig_ready, self.workspace.rig.ready
        for each in self._identify, self._desk_button:
            each.setEnabled(self._rig_ready)
        if was_ready != self._rig_ready:
            self._clear()

    def _follow_gallery(self) -> None:
        self._clear()
        gallery = self.workspace.gallery
        self._counting.load(lambda _: gallery.count(), self._show_count)

    def _show_count(self, people: int) -> None:
        words = "" if people else "Nobody is enrolled yet, so everyone will be unknown."
        self._nobody.say(words, "info", self.workspace.link("Enrol someone", "Enrol"))

    def _follow_attendant(self) -> None:
        self.view.prompt("Hold still" if self.attendant.busy else "")
        if self.attendant.busy:
            self.verdict.wait("Looking…")
            self.candidates.set(None)
        else:
            self._clear()

    def _clear(self) -> None:
        if not self._rig_ready:
            self.verdict.wait("Not ready", "It needs a calibrated rig, or a capture folder dropped on this page.")
        elif self.continuous.isChecked():
            self.verdict.wait("Waiting", "Whoever holds still before the camera is identified.")
        else:
            self.verdict.wait("Ready", "Have the person look at the camera, then press Identify.")
        self.candidates.set(None)

    def _show(self, outcome: Outcome) -> None:
        self.verdict.set(outcome.decision)
        self.candidates.set(outcome)
        self.history.refresh()

    def _show_error(self, error: Exception) -> None:
        self._show(Outcome(Decision("error", reason=explained(error))))

    def _open_desk(self, accepts: Callable[[str], bool]) -> None:
        self.desk = Desk(self.workspace, self.attendant, accepts)
        self.desk.ended.connect(self._close_desk)
        self.desk.setGeometry(self.screen().geometry())
        self.desk.showFullScreen()
        self.window().hide()
        self.attendant.attend(continuous=True)

    def _close_desk(self) -> None:
        self.window().show()
        self.leave()
        self._attend()
