"""Rows of text."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QItemSelectionModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from trilume.app.window.widgets.controls import tip

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()

_WIDEST_COLUMN = 220
_LEAST_LAST_COLUMN = 80
"""It takes whatever room is left."""


class _Rows(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.header: Sequence[str] = ()
        self.rows: Sequence[Sequence[str]] = ()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.header)

    def data(self, index: Index, role: int = 0) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            return self.rows[index.row()][index.column()]
        return tip(self.rows[index.row()][index.column()]) if role == Qt.ItemDataRole.ToolTipRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        wanted = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.header[section] if wanted else None


class Table(QTableView):
    """A table to read, not to edit. No column is wider than `widest`."""

    def __init__(self, name: str, widest: int = _WIDEST_COLUMN) -> None:
        super().__init__()
        self._widest = widest
        self.setAccessibleName(name)
        self._model = _Rows(self)
        self.setModel(self._model)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignBottom)
        header.setStretchLastSection(True)
        header.setSectionsClickable(False)
        # One of its own, which stays empty. With the table's, drawing the header would look at every selected row.
        header.setSelectionModel(QItemSelectionModel(self._model, self))
        header.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        header.setResizeContentsPrecision(20)

    @property
    def rows(self) -> Sequence[Sequence[str]]:
        """What is shown, without the header."""
        return self._model.rows

    def set(self, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        """Replace the contents, and fit the columns to them."""
        self._model.beginResetModel()
        self._model.header, self._model.rows = header, rows
        self._model.endResetModel()
        for column in range(len(header)):
            width = max(self.sizeHintForColumn(column) + 8, self.horizontalHeader().sectionSizeHint(column))
            self.setColumnWidth(column, min(width, self._widest if column < len(header) - 1 else _LEAST_LAST_COLUMN))

    def show_whole(self) -> None:
        """Be as high as the rows, for a place in a column that scrolls."""
        scroll_bar = self.horizontalScrollBar().sizeHint().height()
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + self.verticalHeader().length() + scroll_bar)
