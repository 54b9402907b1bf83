"""The members as a table, with filters, and changes to many at once."""

from collections.abc import Callable
from datetime import date, timedelta
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from trilume.app.window.gallery import bulk
from trilume.app.window.widgets.controls import Line, button, choice, column, counted, field, row
from trilume.app.window.widgets.table import Table
from trilume.app.window.workers import Latest
from trilume.app.window.workspace import Workspace
from trilume.core.gallery import Person

_Ask = Callable[[QWidget, Workspace, list[Person]], None]

_SOON = timedelta(days=30)
_HEADER = "Name", "Number", "Status", "Last day", "Samples", "Consent"
_FILTERS: dict[str, Callable[[Person], bool]] = {
    "Everyone": lambda _: True,
    "Active": lambda person: person.status == "active",
    "Suspended": lambda person: person.membership.suspended,
    "Ended": lambda person: (person.membership.ends or date.max) < date.today(),
    "Ending within 30 days": lambda person: (
        date.today() <= (person.membership.ends or date.min) <= date.today() + _SOON
    ),
    "No face yet": lambda person: not person.samples,
    "No consent recorded": lambda person: not person.consent,
}


class MemberTable(QWidget):
    """Rows are chosen with Shift and Ctrl, or all at once."""

    opened = Signal(object)
    """A `Person` was double-clicked."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._loads, self._people = workspace, Latest(workspace.workers), list[Person]()
        self.search = field("Search", "Search by name or member number")
        self.search.setClearButtonEnabled(True)
        self._filter = choice("Show", {name: name for name in _FILTERS})
        self.table, self._count = Table("Members", 280), Line(role="muted")
        asks: dict[str, _Ask] = {
            "Suspend": partial(bulk.ask_suspend, suspended=True),
            "Reinstate": partial(bulk.ask_suspend, suspended=False),
            "Last day…": bulk.ask_last_day,
            "Merge…": bulk.ask_merge,
            "Delete…": bulk.ask_remove,
        }
        self._buttons = {words: button(words, partial(self._ask, ask)) for words, ask in asks.items()}
        top = row((self.search, 3), (self._filter, 1), button("Add a member…", lambda: bulk.ask_add(self, workspace)))
        foot = row((self._count, 1), button("Select all", self.table.selectAll), *self._buttons.values())
        self.setLayout(column(top, (self.table, 1), foot))
        self.search.textChanged.connect(self.refresh)
        self._filter.currentIndexChanged.connect(self.refresh)
        self.table.selectionModel().selectionChanged.connect(self._follow_choice)
        self.table.doubleClicked.connect(lambda index: self.opened.emit(self._people[index.row()]))
        self._show([], [])

    @property
    def chosen(self) -> list[Person]:
        """In the table's order."""
        parts = self.table.selectionModel().selection().toList()
        rows = {place for part in parts for place in range(part.top(), part.bottom() + 1)}
        return [self._people[place] for place in sorted(rows)]

    def refresh(self) -> None:
        """Read the list again."""
        gallery, words, wanted = self._workspace.gallery, self.search.text(), _FILTERS[self._filter.currentData()]

        def work(_: object) -> tuple[list[Person], list[list[str]]]:
            people = list(filter(wanted, gallery.people(words)))
            return people, list(map(_cells, people))

        self.table.clearSelection()  # Or a button would act on rows that are about to go.
        self._loads.load(work, lambda found: self._show(*found))

    def forget(self) -> None:
        """Show nobody until the next `refresh`."""
        self._loads.drop()
        self._show([], [])

    def _show(self, people: list[Person], rows: list[list[str]]) -> None:
        self.table.clearSelection()
        self._people = people
        self.table.set(_HEADER, rows)
        self._follow_choice()

    def _follow_choice(self) -> None:
        chosen = len(self.chosen)
        self._count.setText(counted(len(self._people), "member") + f", {chosen:,} selected" * bool(chosen))
        for words, each in self._buttons.items():
            each.setEnabled(chosen == 2 if words == "Merge…" else chosen > 0)

    def _ask(self, ask: _Ask) -> None:
        ask(self, self._workspace, self.chosen)


def _cells(person: Person) -> list[str]:
    number, ends = person.membership.number, person.membership.ends
    return [person.name, number or "", person.status.capitalize(), str(ends or ""), str(person.samples), person.consent]
