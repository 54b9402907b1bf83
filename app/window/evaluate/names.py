"""A list of inputs' names: typed as on the command line, or ticked in a list that can be searched."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from trilume.app.window.widgets.controls import STRETCH, button, column, field, named, panel, row
from trilume.app.window.widgets.dialogs import Question
from trilume.core import InputError
from trilume.core.evaluation import Item, as_typed, item_names, items_called, names_in


class NamesField(QWidget):
    """`line` holds the text."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.items: Sequence[Item] = ()
        self.line = field(name, "Names, or patterns with *")
        self.setLayout(row((self.line, 1), named(button("Pick…", self._pick), f"Pick: {name}"), spacing=4))

    @property
    def names(self) -> tuple[str, ...]:
        """As typed."""
        return names_in(self.line.text())

    def set(self, names: Sequence[str]) -> None:
        """Replace the text."""
        self.line.setText(as_typed(names))
        self.line.setCursorPosition(0)

    def _pick(self) -> None:
        try:
            chosen = {name for item in items_called(self.names, self.items) for name in (item.name, *item.aliases[1:])}
        except InputError:
            chosen = set()
        ticks = _Ticks(item_names(self.items), chosen)

        def answer() -> None:
            self.set(["*"] if len(ticks.ticked) == ticks.list.count() else ticks.ticked)

        words = "What is enrolled is never tested, even where both lists name it."
        Question(self, self.line.accessibleName(), words, "Use these", answer, [ticks.widget]).open()


class _Ticks:
    def __init__(self, names: Sequence[str], ticked: set[str]) -> None:
        self.list, search = named(QListWidget(), "Inputs"), field("Search the inputs", "Search")
        self.list.setObjectName("ticks")
        self.list.setFixedHeight(280)
        self._rows = [QListWidgetItem(name, self.list) for name in names]
        for each in self._rows:
            each.setCheckState(Qt.CheckState.Checked if each.text() in ticked else Qt.CheckState.Unchecked)
        search.textChanged.connect(lambda text: self._filter(text))
        every = button("Tick those shown", lambda: self._tick(Qt.CheckState.Checked))
        none = button("Untick those shown", lambda: self._tick(Qt.CheckState.Unchecked))
        self.widget = panel(column(search, self.list, row(every, none, STRETCH)))
        self.widget.setFocusProxy(search)

    @property
    def ticked(self) -> list[str]:
        return [each.text() for each in self._rows if each.checkState() == Qt.CheckState.Checked]

    def _filter(self, text: str) -> None:
        for each in self._rows:
            each.setHidden(text.strip().casefold() not in each.text().casefold())

    def _tick(self, state: Qt.CheckState) -> None:
        for each in self._rows:
            if not each.isHidden():
                each.setCheckState(state)
