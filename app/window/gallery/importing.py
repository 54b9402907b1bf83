"""Importing a list of members and their photos: choose, look at what would change, and agree."""

from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QPlainTextEdit, QWidget

from trilume.app.window.widgets.controls import choice, counted, named
from trilume.app.window.widgets.dialogs import Question, file_to_open, folder_to_use
from trilume.app.window.widgets.table import Table
from trilume.app.window.wording import explained, sentence
from trilume.app.window.workspace import Workspace
from trilume.core import Progress
from trilume.core.workflows import (
    AmbiguousDatesError,
    DateOrder,
    EncodingError,
    ImportedPhotos,
    ImportPlan,
    SheetError,
    apply_import,
    plan_import,
    read_sheet,
)

_WIDE = 760
_ORDERS = {"dmy": "The day: 01/02 is 1 February", "mdy": "The month: 01/02 is January 2"}
_ENCODINGS = {
    "cp1252": "Western European (Excel's plain CSV)",
    "utf-16": "Unicode Text (UTF-16)",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1254": "Turkish",
    "mac-roman": "Macintosh",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
}


@dataclass(frozen=True)
class _Request:
    file: Path | None
    photos: Path | None
    dates: DateOrder | None = None
    encoding: str = "utf-8-sig"
    revive: bool = False


def ask_import(parent: QWidget, workspace: Workspace, *, sheet: bool, photos: bool) -> None:
    """Ask for a CSV file, a folder of photos, or both."""
    file = file_to_open(parent, "The list of members", "CSV (*.csv *.tsv *.txt);;All files (*)") if sheet else None
    if sheet and file is None:
        return
    folder = folder_to_use(parent, "The folder of photos, named by number or by name") if photos else None
    if folder or not photos:
        _plan(parent, workspace, _Request(file, folder))


def _plan(parent: QWidget, workspace: Workspace, request: _Request) -> None:
    gallery = workspace.gallery

    def work(progress: Progress) -> tuple[ImportPlan, list[tuple[str, str]], str]:
        sheet = read_sheet(request.file, request.dates, request.encoding) if request.file else None
        plan = plan_import(gallery, sheet, request.photos, revive=request.revive, progress=progress)
        return plan, plan.rows, plan.summary

    def ask(title: str, error: Exception, detail: str, caption: str, options: dict[str, str]) -> None:
        box = choice(caption, options)
        again = lambda: _plan(parent, workspace, replace(request, **{detail: box.currentData()}))  # noqa: E731
        Question(parent, title, explained(error), "Go on", again, [box]).open()

    def failed(error: Exception) -> None:
        if isinstance(error, AmbiguousDatesError):
            ask("Which comes first in these dates?", error, "dates", "First comes", _ORDERS)
        elif isinstance(error, EncodingError):
            ask("How was this file saved?", error, "encoding", "Encoding", _ENCODINGS)
        elif isinstance(error, SheetError):
            again = lambda: _plan(parent, workspace, request)  # noqa: E731
            words, problems = "Nothing was changed. Put these right, and save the file.", map(sentence, error.problems)
            Question(parent, "Some rows cannot be used", words, "Read it again", again, [_lines([*problems])]).open()
        else:
            workspace.complain(error)

    workspace.workers.run(work, lambda made: _preview(parent, workspace, request, *made), failed, "Reading the list")


def _preview(
    parent: QWidget,
    workspace: Workspace,
    request: _Request,
    plan: ImportPlan,
    rows: list[tuple[str, str]],
    summary: str,
) -> None:
    remarks = [*plan.notes, *(f"Left out: {reason}" for reason in plan.left_out)]
    table, revive = Table("Changes", 300), QCheckBox("Also add the members and photos that were deleted here")
    table.set(("Member", "Change"), rows)
    table.setMinimumHeight(280)
    revive.setChecked(request.revive)

    def answer() -> None:
        if rows:
            workspace.when_searchable(lambda: _apply(parent, workspace, plan))

    fields = [*[table] * bool(rows), *([_lines(remarks)] if remarks else []), revive]
    title, verb = ("Make these changes?", "Import") if rows else ("There is nothing to change", "Close")
    question = Question(parent, title, f"{summary}. Nobody is deleted.", verb, answer, fields)
    question.setFixedWidth(_WIDE)
    revive.toggled.connect(lambda wanted: _plan(parent, workspace, replace(request, revive=wanted)))
    revive.toggled.connect(question.reject)
    question.open()


def _apply(parent: QWidget, workspace: Workspace, plan: ImportPlan) -> None:
    gallery = workspace.gallery

    def done(photos: ImportedPhotos) -> None:
        words = f"The list is imported{', with ' + counted(photos.enrolled, 'photo') if plan.photos else ''}."
        if remarks := [*photos.refused, *photos.resemblances]:
            Question(parent, "Some photos need a look", words, "Close", lambda: None, [_lines(remarks)]).open()
        else:
            workspace.tell(words)

    task = workspace.workers.run(lambda progress: apply_import(gallery, plan, progress), done, label="Importing")
    task.on_cancel = lambda: workspace.tell("The import was stopped. Importing again adds what is missing.", "info")
    task.at_end(workspace.gallery_changed.emit)


def _lines(lines: list[str]) -> QPlainTextEdit:
    made = named(QPlainTextEdit("\n".join(lines), readOnly=True), "Remarks")
    made.setMaximumHeight(110)
    return made
