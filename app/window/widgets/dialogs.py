"""Questions that need an answer before anything else happens."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QEventLoop, QMetaObject, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QWidget

from trilume.app.window.widgets.controls import STRETCH, button, column, field, form, label, row
from trilume.app.window.widgets.notes import Note
from trilume.app.window.wording import explained
from trilume.core import InputError, TrilumeError

T = TypeVar("T")


class Question(QDialog):
    """Some words, some fields, and a button that calls `answer()`.

    If that raises a `TrilumeError`, the dialog shows it and stays open. A dangerous button is never the default.
    """

    def __init__(
        self,
        parent: QWidget | None,
        title: str,
        words: str,
        verb: str,
        answer: Callable[[], object],
        fields: Sequence[QWidget] = (),
        *,
        dangerous: bool = False,
        cancel: str = "Cancel",
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Trilume")
        self.setAccessibleName(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setFixedWidth(480)
        self._answer, self.note = answer, Note()
        yes, no = button(verb, self._try, "danger" if dangerous else "primary"), button(cancel, self.reject)
        heading, body = label(title, "heading", wrap=True), label(words, "muted", wrap=True)
        self.setLayout(column(heading, body, form(*fields), self.note, row(STRETCH, no, yes), spacing=12, margin=20))
        no.setHidden(verb == "Close")
        self._fit()
        (no if dangerous else yes).setDefault(True)
        (fields[0] if fields else no if dangerous else yes).setFocus()

    def _fit(self) -> None:
        self.ensurePolished()
        self.resize(self.width(), self.heightForWidth(self.width()))

    def _try(self) -> None:
        try:
            self._answer()
        except (TrilumeError, OSError) as error:
            self.note.say(explained(error), "bad")
            self._fit()
        else:
            self.accept()


def meanwhile(work: Callable[[], T]) -> T:
    """`work()` on another thread, for an answer that takes a moment, such as checking a passphrase.

    The window goes on drawing and serving the desk, and keeps the user's keys and clicks for afterwards.
    """
    loop = QEventLoop()
    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(work)
        outcome.add_done_callback(lambda _: QMetaObject.invokeMethod(loop, "quit", Qt.ConnectionType.QueuedConnection))
        loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    return outcome.result()


def passphrase_question(
    parent: QWidget | None,
    title: str,
    words: str,
    verb: str,
    given: Callable[[str], object],
    *,
    new: bool = False,
    also: Sequence[QWidget] = (),
) -> Question:
    """Asks for a passphrase; a new one is typed twice. `also` are further fields."""
    fields = [field(name) for name in (("Passphrase", "Once more") if new else ("Passphrase",))]
    for each in fields:
        each.setEchoMode(QLineEdit.EchoMode.Password)

    def answer() -> None:
        fields[0].selectAll()
        fields[0].setFocus()
        if not fields[0].text():
            raise InputError("type a passphrase")
        if fields[0].text() != fields[-1].text():
            raise InputError("the two passphrases differ; type them again")
        given(fields[0].text())

    return Question(parent, title, words, verb, answer, [*fields, *also])


def file_to_save(parent: QWidget, title: str, name: str, kinds: str) -> Path | None:
    """Where to write a file, or None. The suffix of the chosen kind is added if none is typed."""
    dialog = QFileDialog(parent, title, name, kinds)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(name).suffix)
    dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(kind.rpartition("*")[2].rstrip(")")))
    chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return chosen


def file_to_open(parent: QWidget | None, title: str, kinds: str) -> Path | None:
    """A file that exists, or None."""
    path, _ = QFileDialog.getOpenFileName(parent, title, "", kinds)
    return Path(path) if path else None


def folder_to_use(parent: QWidget, title: str) -> Path | None:
    """A folder that exists, or None."""
    path = QFileDialog.getExistingDirectory(parent, title)
    return Path(path) if path else None
