"""Choosing one person out of any number."""

from collections import Counter

from PySide6.QtCore import QObject, Signal

from trilume.app.window.widgets.controls import choice, field, refill
from trilume.app.window.wording import moment
from trilume.app.window.workers import Latest
from trilume.app.window.workspace import Workspace
from trilume.core.gallery import Person

_OFFERED = 50


class PersonPicker(QObject):
    """Two fields to lay out: `search` narrows the list `found`, which picks by itself only when one person is left."""

    changed = Signal()

    def __init__(self, workspace: Workspace, nobody: str) -> None:
        super().__init__()
        self._workspace, self._nobody, self._loads = workspace, nobody, Latest(workspace.workers)
        self._people: dict[int, Person] = {}
        self.search, self.found = field("Find", "Name or member number"), choice("Person", {None: nobody})
        self.setParent(self.found)
        self.search.setClearButtonEnabled(True)
        self.search.textChanged.connect(self.look_up)
        self.found.currentIndexChanged.connect(self.changed)
        self.found.destroyed.connect(self._loads.drop)
        self.look_up()

    @property
    def person(self) -> Person | None:
        """Whoever is chosen."""
        return self._people.get(self.found.currentData())

    def look_up(self) -> None:
        """Fill the list again."""
        gallery, words = self._workspace.gallery, self.search.text().strip()
        self._loads.load(lambda _: gallery.people(words, limit=_OFFERED + 1), self._offer)

    def _offer(self, people: list[Person]) -> None:
        searching, before = bool(self.search.text().strip()), self.person
        self._people = {person.id: person for person in people[:_OFFERED]}
        names = Counter(person.name for person in people)
        options = {each.id: _caption(each, names[each.name] > 1) for each in self._people.values()}
        chosen = people[0].id if searching and len(people) == 1 else before and before.id
        refill(self.found, {None: self._nobody, **options}, chosen)
        if len(people) > _OFFERED or (searching and not people):
            self.found.addItem("Type more of the name to see others" if people else "Nobody is found", None)
        if self.person != before:
            self.changed.emit()


def _caption(person: Person, namesake: bool) -> str:
    if person.membership.number:
        return f"{person.name} (no. {person.membership.number})"
    return f"{person.name} (enrolled {moment(person.enrolled)})" if namesake else person.name
