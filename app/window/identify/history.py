"""The gallery's log of decisions and changes."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from trilume.app.window.widgets.controls import button, column, label, row
from trilume.app.window.widgets.dialogs import file_to_save
from trilume.app.window.widgets.table import Table
from trilume.app.window.wording import VERDICT_NAMES, moment, sentence
from trilume.app.window.workers import Latest
from trilume.app.window.workspace import Workspace
from trilume.core.gallery import Event, export_history

_SHOWN = 200
_SOURCES = {"rig": "Rig", "file": "File", "photo": "Photo", "manual": "By hand"}
_HEADER = "Time", "Event", "Person", "Source", "Score", "Reason"


class HistoryTab(QWidget):
    """The newest events; the export has them all."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._loads = workspace, Latest(workspace.workers)
        self.table, self._extent = Table("History"), label(role="muted", wrap=True)
        self.setLayout(column(self.table, row((self._extent, 1), button("Export CSV…", self._export)), margin=4))
        workspace.gallery_changed.connect(self._forget)

    def refresh(self) -> None:
        """Read the log again, if it is in view."""
        if self.isVisible():
            gallery = self._workspace.gallery
            self._loads.load(lambda _: list(map(_cells, gallery.history(limit=_SHOWN))), self._show)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _forget(self) -> None:
        self.table.set(_HEADER, [])
        self.refresh()

    def _show(self, rows: list[list[str]]) -> None:
        self.table.set(_HEADER, rows)
        full = f"The latest {_SHOWN} events. The export holds them all."
        self._extent.setText(full if len(rows) == _SHOWN else "" if rows else "Each decision will be listed here.")

    def _export(self) -> None:
        if path := file_to_save(self, "Export the history", "history.csv", "CSV (*.csv)"):
            gallery = self._workspace.gallery
            self._workspace.do("Exporting the history", partial(export_history, gallery, path), f"Saved {path}")


def _cells(event: Event) -> list[str]:
    score = "" if event.score is None else f"{event.score:.2f}"
    kind = VERDICT_NAMES.get(event.kind, event.kind.capitalize())
    return [
        moment(event.time),
        kind,
        event.person or "",
        _SOURCES.get(event.source or "", ""),
        score,
        sentence(event.reason or ""),
    ]
