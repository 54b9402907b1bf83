"""The window: a list of pages, the page in front, and messages and the desk under it."""

from concurrent.futures import Future

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QCloseEvent, QGuiApplication, QKeySequence, QShortcut
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from trilume.app.window.desk.bar import DeskBar
from trilume.app.window.desk.lock import DeskLock
from trilume.app.window.desk.mode import DeskMode
from trilume.app.window.shell.pages import GALLERY_PAGES, Pages
from trilume.app.window.shell.sidebar import Sidebar
from trilume.app.window.widgets.controls import column, panel, row
from trilume.app.window.widgets.dialogs import Question
from trilume.app.window.widgets.toast import Toast
from trilume.app.window.wording import sentence
from trilume.app.window.workspace import Workspace
from trilume.core import TrilumeError

_FIRST_SIZE = 1366, 768
_LEAST_PAGE_HEIGHT = 420
"""Pages give way to messages down to this, so that none pushes the window past the edge of a small screen."""


class MainWindow(QMainWindow):
    """Closing it closes the workspace."""

    def __init__(self, workspace: Workspace, title: str = "Trilume") -> None:
        super().__init__()
        self.workspace = workspace
        self.setWindowTitle(title)
        self.current = ""
        self._stack = QStackedWidget()
        self._stack.setMinimumHeight(_LEAST_PAGE_HEIGHT)
        self.pages = Pages(workspace, self._stack)
        self.sidebar = Sidebar(workspace, self.pages)
        self.sidebar.apply_theme()
        self.toast, self.desk_mode = Toast(), DeskMode(self, workspace)
        self.desk_bar = DeskBar(workspace, self.desk_mode)
        body = panel(column((self._stack, 1), self.toast, self.desk_bar, margin=14))
        self.setCentralWidget(panel(row(self.sidebar, (body, 1), spacing=0)))
        QShortcut(QKeySequence("Ctrl+Q"), self, self._quit)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self.sidebar.apply_theme)
        workspace.told.connect(self.toast.say)
        workspace.gallery_away.connect(self._stack.setDisabled)
        workspace.gallery_away.connect(self.desk_bar.setDisabled)
        workspace.desk_mode_wanted.connect(self._start_desk_mode)
        self.desk_mode.changed.connect(self._follow_desk_mode)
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
        """Show the window or, if the program last ended in desk mode, whatever that shows."""
        lock = DeskLock.left_on(self.workspace.gallery)
        if lock is None:
            self.show()
            return
        self.desk_mode.start(lock)

    def open_page(self, name: str) -> None:
        """Bring a page to the front."""
        if name == self.current or not self._stack.isEnabled() or self.workspace.in_desk_mode:
            self.sidebar.mark(self.current)
        elif name in GALLERY_PAGES and self.workspace.locked:
            self.sidebar.mark(self.current)
            self.workspace.unlock(lambda: self.open_page(name))
        else:
            self._bring_forward(name)

    def _bring_forward(self, name: str) -> None:
        self.sidebar.mark(name)
        if self.current:
            self.pages[self.current].leave()
            self.toast.dismiss()
        self.desk_bar.follow_page(name)
        self.workspace.rig.stand_down()
        self.current = name
        self._stack.setCurrentWidget(self.pages[name])
        self.pages[name].setFocus()
        self.workspace.preferences.set("page", name)
        self.pages[name].enter()

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and self.workspace.attendant.running:
            event.ignore()
            self._quit()
        else:
            self.shut_down()

    def shut_down(self) -> None:
        """Darken the lamps and close the gallery, once."""
        if self.current:
            self.pages[self.current].leave()
            self.current = ""
            self.desk_mode.close()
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
        wanted = workspace.preferences.get("page", "Calibrate")
        if wanted in GALLERY_PAGES and workspace.locked:
            wanted = "Scan"
        elif wanted == "Calibrate" and workspace.attendant.running:  # Which would pause a desk that nobody attends.
            wanted = "Identify"
        usable = [name for name in self.pages if not (name in GALLERY_PAGES and workspace.locked)]
        listed = [name for name in usable if name not in self.sidebar.hidden] or usable
        self.open_page(wanted if wanted in listed else listed[0])

    def _quit(self) -> None:
        if self.workspace.attendant.running:
            words = "The desk is running. Nobody is let in until Trilume is started again."
            question = Question(self, "Quit Trilume?", words, "Quit", lambda: None, dangerous=True)
            question.accepted.connect(self.close)
            question.open()
        else:
            self.close()

    def _start_desk_mode(self) -> None:
        if self.desk_mode.on:
            self.desk_mode.show_to_visitors()
        else:
            self.desk_mode.ask_to_start()

    def _follow_desk_mode(self) -> None:
        """A page that is hidden from its operator must not keep the desk paused."""
        if self.workspace.in_desk_mode and self.current not in ("", "Identify"):
            self._bring_forward("Identify")

    def _turn_to(self, name: str) -> None:
        self.sidebar.mark(name)
        self.pages.once_built(name, lambda: self.open_page(name))

    def _pass_to_enrol(self, person: object) -> None:
        """A page that is not built yet has missed the signal."""
        if "Enrol" not in self.pages.built:
            self.open_page("Enrol")
            self.workspace.captures_wanted.emit(person)

    def _prompt(self, words: str, answer: Future[bool]) -> None:
        question = Question(self, "Switch the lamps", sentence(words), "Done", lambda: None)
        question.finished.connect(lambda accepted: answer.set_result(bool(accepted)))
        question.open()
