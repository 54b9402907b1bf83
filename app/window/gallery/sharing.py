"""The dialog with the server's switch, its tokens and its entrances."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QDialog, QWidget

from trilume.app.window.widgets.controls import STRETCH, button, choice, column, field, form, label, number, row, styled
from trilume.app.window.widgets.dialogs import Question, file_to_save
from trilume.app.window.widgets.notes import Note
from trilume.app.window.widgets.table import Table
from trilume.app.window.wording import explained, moment
from trilume.app.window.workers import Latest
from trilume.app.window.workspace import Workspace
from trilume.core import clean_name
from trilume.core.captures import write_atomically
from trilume.core.gallery import PAIRING_MINUTES, PROGRAM_ROLES, Token

_REFRESH_MS = 2000
_REACH = {
    "local": "Programs on this computer",
    "local tls": "Programs and entrances on this computer, with TLS",
    "network": "The whole network, with TLS",
}
_ROLES = {
    "read": "Read members and attendance",
    "identify": "Identify files",
    "manage": "Read, identify and change",
    "entrance": "An entrance",
    "pairing": "A code that is not used yet",
}


class Sharing(QDialog):
    """Everything in it takes effect at once."""

    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent)
        self.setWindowTitle("Share the gallery")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workspace, self._link, self._loads = workspace, workspace.server, Latest(workspace.workers)
        self._switch = styled(QCheckBox("Serve this gallery while Trilume is open"), "strong")
        self._reach, self._port = choice("To", _REACH, self._link.reach), number("Port", self._link.port, 0, 65535)
        self._switch.setChecked(self._link.wanted)
        self._state, self._note, self.table = Note(), Note(), Table("Tokens", 280)
        self.secret = field("Secret")
        self.secret.setReadOnly(True)
        self.secret.hide()
        tools = {
            "Pair an entrance…": self._ask_entrance,
            "New token…": self._ask_token,
            "Revoke…": self._ask_revoke,
            "Save the certificate…": self._save_certificate,
            "Close": self.accept,
        }
        *buttons, close = (button(words, call) for words, call in tools.items())
        for each in buttons:
            each.setAutoDefault(False)
        words = label(
            "Other entrances and programs can then ask this gallery. Each needs its own token.", "muted", wrap=True
        )
        parts = (
            self._switch,
            words,
            form(self._reach, self._port),
            self._state,
            (self.table, 1),
            self._note,
            self.secret,
        )
        self.setLayout(column(*parts, row(*buttons, STRETCH, close), spacing=10, margin=16))
        self.resize(720, 540)
        self._switch.toggled.connect(
            lambda on: self._link.serve(on, self._reach.currentData(), int(self._port.value()))
        )
        self._link.changed.connect(self._show_state)
        self.destroyed.connect(self._loads.drop)
        timer = QTimer(self, interval=_REFRESH_MS)
        timer.timeout.connect(self._list)
        timer.start()
        self._show_state()
        self._list()

    def _show_state(self) -> None:
        link = self._link
        for each in self._reach, self._port:
            each.setEnabled(not link.wanted)
        if link.problem:
            self._state.say(link.problem, "bad")
        else:
            self._state.say(f"Serving at {link.address}" if link.address else "Starting…" * link.wanted, "good")

    def _list(self) -> None:
        def show(tokens: list[Token]) -> None:
            rows = [[each.name, _ROLES[each.role], moment(each.made)[:16]] for each in tokens]
            if rows != self.table.rows or not self.table.model().columnCount():
                self.table.set(("Name", "May", "Since"), rows)

        gallery = self._workspace.gallery
        self._loads.load(lambda _: gallery.tokens(), show)

    def _do(self, work: Callable[[], str | None], words: str) -> None:
        """What `work` returns is a secret to show."""

        def show(secret: str | None, error: Exception | None = None) -> None:
            self.secret.setText(secret or "")
            self.secret.setVisible(bool(secret))
            self._note.say(*((explained(error), "bad") if error else (words, "info")))
            self._list()

        loads = Latest(self._workspace.workers)
        self.destroyed.connect(loads.drop)
        loads.load(lambda _: work(), show, lambda error: show(None, error))

    def _ask_entrance(self) -> None:
        from trilume.core.server import pairing_code

        gallery, name, address = self._workspace.gallery, field("Name", "Such as Back door"), self._link.address
        if not address.startswith("https"):
            words = "An entrance needs TLS. With the box at the top cleared, choose The whole network; then tick it."
            self._note.say(words, "warning")
            return

        def answer() -> None:
            called = clean_name(name.text())
            words = f"At the entrance, under Set up the desk, Owner, give {address} and this code."
            self._do(lambda: pairing_code(gallery, called), f"{words} It works once, for {PAIRING_MINUTES} minutes.")

        Question(self, "Pair an entrance", "The attendance shows this name.", "Make a code", answer, [name]).open()

    def _ask_token(self) -> None:
        gallery, name = self._workspace.gallery, field("Name", "Of the program")
        role = choice("May", {each: _ROLES[each] for each in PROGRAM_ROLES})

        def answer() -> None:
            called, chosen = clean_name(name.text()), role.currentData()
            self._do(lambda: gallery.issue_token(called, chosen), "Copy this token now. It cannot be shown again.")

        Question(
            self, "A token for a program", "Give it no more than it needs.", "Make it", answer, [name, role]
        ).open()

    def _ask_revoke(self) -> None:
        if not (chosen := self.table.selectionModel().selectedRows()):
            self._note.say("Choose a token or an entrance in the table first.", "info")
            return
        gallery, name = self._workspace.gallery, self.table.rows[chosen[0].row()][0]
        answer = lambda: self._do(lambda: gallery.revoke_token(name), f"{name} is revoked.")  # noqa: E731
        Question(self, f"Revoke {name}?", "Its next request is refused.", "Revoke", answer, dangerous=True).open()

    def _save_certificate(self) -> None:
        from trilume.core.server import served_certificate

        gallery = self._workspace.gallery
        if path := file_to_save(self, "Save the certificate", "trilume.pem", "Certificate (*.pem)"):
            self._do(lambda: write_atomically(path, served_certificate(gallery).encode()), f"Saved {path}")
