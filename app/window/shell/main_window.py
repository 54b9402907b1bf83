"""The window: a list of pages, the page in front, and messages over it."""

from concurrent.futures import Future
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QCloseEvent, QGuiApplication, QKeySequence, QShortcut
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from trilume.app.window.identify.desk_lock import DeskLock
from trilume.app.window.shell.pages import Pages
from trilume.app.window.shell.sidebar import Sidebar
from trilume.app.window.widgets.controls import column, panel, row
from trilume.app.window.widgets.dialogs import Question
from trilume.app.window.widgets.toast import Toast
from trilume.app.window.wording import sentence
from trilume.app.window.workspace import Workspace
from trilume.core import TrilumeError

if TYPE_CHECKING:
    from trilume.app.window.identify.page import IdentifyPage

_FIRST_SIZE = 1366, 768


class MainWindow(QMainWindow):
    """Closing it closes the workspace."""

    def __init__(self, workspace: Workspace, title: str = "Trilume") -> None:
        super().__init__()
        self.workspace = workspace
        self.setWindowTitle(title)
        self.current = ""
        self._stack = QStackedWidget()
        self.pages = Pages(workspace, self._stack)
        self.sidebar = Sidebar(workspace, self.pages)
        self.sidebar.apply_theme()
        body = panel(column(self._stack, margin=16))
        self.toast = Toast(body)
        self.setCentralWidget(panel(row(self.sidebar, (body, 1), spacing=0)))
        QShortcut(QKeySequence("Ctrl+Q"), self, self.close)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self.sidebar.apply_theme)
        workspace.told.connect(self.toast.say)
        workspace.gallery_away.connect(self._stack.setDisabled)
        workspace.page_wanted.connect(self._turn_to)
        workspace.captures_wanted.connect(self._pass_to_enrol)
        workspace.rig.prompted.connect(self._prompt)
        if not self.restoreGeometry(workspace.preferences.get("geometry", QByteArray())):
            room = self.screen().availableGeometry()
            self.resize(*_FIRST_SIZE)
            if room.width() <= _FIRST_SIZE[0] or room.height() <= _FIRST_SIZE[1]:
                self.resize(room.size())
                self.setWindowState(Qt.WindowState.WindowMaximized)
        self._resume()

    def present(self) -> None:
        """Show the window or, if the program last ended in desk mode, the desk alone."""
        lock = DeskLock.left_on(self.workspace.gallery)
        if lock is None:
            self.show()
            return
        self.open_page("Identify")
        cast("IdentifyPage", self.pages["Identify"]).open_desk(lock)

    def open_page(self, name: str) -> None:
        """Bring a page to the front."""
        if name == self.current or not self._stack.isEnabled() or self.workspace.in_desk_mode:
            self.sidebar.mark(self.current)
            return
        self.sidebar.mark(name)
        if self.current:
            self.pages[self.current].leave()
            self.toast.dismiss()
        self.workspace.rig.stand_down()
        self.current = name
        self._stack.setCurrentWidget(self.pages[name])
        self.pages[name].setFocus()
        self.workspace.preferences.set("page", name)
        self.pages[name].enter()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.shut_down()

    def shut_down(self) -> None:
        """Darken the lamps and close the gallery, once."""
        if self.current:
            self.pages[self.current].leave()
            self.current = ""
            self.workspace.preferences.set("geometry", self.saveGeometry())
            self.hide()  # Work that cannot be cancelled may take a while to end.
            self.workspace.close()

    def _resume(self) -> None:
        """Connect to the last rig, and open the last page if there is nothing to set up first."""
        workspace, profile = self.workspace, None
        try:
            profile = workspace.profiles.active()
        except TrilumeError as error:
            workspace.complain(error)
        if profile:
            workspace.rig.open(profile)
        last = workspace.preferences.get("page", "Calibrate")
        self.open_page(last if last in self.pages else "Calibrate")

    def _turn_to(self, name: str) -> None:
        self.sidebar.mark(name)
        self.pages.once_imported(name, lambda: self.open_page(name))

    def _pass_to_enrol(self, person: object) -> None:
        """A page that is not built yet has missed the signal."""
        if "Enrol" not in self.pages.built:
            self.open_page("Enrol")
            self.workspace.captures_wanted.emit(person)

    def _prompt(self, words: str, answer: Future[bool]) -> None:
        question = Question(self, "Switch the lamps", sentence(words), "Done", lambda: None)
        question.finished.connect(lambda accepted: answer.set_result(bool(accepted)))
        question.open()
