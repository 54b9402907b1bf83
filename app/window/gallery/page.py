"""The Gallery page."""

from functools import partial

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedWidget

from trilume.app.window.gallery import upkeep
from trilume.app.window.gallery.importing import ask_import
from trilume.app.window.gallery.member_table import MemberTable
from trilume.app.window.gallery.people import PeopleGrid, PeopleModel
from trilume.app.window.gallery.person_panel import PersonPanel
from trilume.app.window.gallery.sharing import Sharing
from trilume.app.window.page import Page
from trilume.app.window.widgets.controls import (
    Line,
    button,
    card,
    choice,
    column,
    counted,
    field,
    menu_button,
    panel,
    row,
)
from trilume.app.window.widgets.notes import Placeholder
from trilume.app.window.workspace import Workspace
from trilume.core.gallery import Person


class GalleryPage(Page):
    """Everyone on the left and the chosen person on the right, or everyone in a table."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.people = PeopleModel(workspace)
        self.grid, self.panel, self._count = PeopleGrid(self.people), PersonPanel(workspace), Line(role="muted")
        self._search = field("Search", "Search by name or member number")
        self._search.setClearButtonEnabled(True)
        self._unchosen, self._right = Placeholder("gallery"), QStackedWidget()
        self._right.addWidget(self._unchosen)
        self._right.addWidget(self.panel)
        left = card(self._search, self.grid, self._count, margin=10)
        left.setFixedWidth(self.grid.width() + 22)
        advice = "People appear here once they are enrolled or imported. On a new computer, restore a backup."
        self._shown = QStackedWidget()
        self._shown.addWidget(panel(row(left, (card(self._right), 1), spacing=12)))
        self._shown.addWidget(
            card(Placeholder("gallery", "Nobody is enrolled yet", advice, workspace.link("Enrol someone", "Enrol")))
        )

        self.members = MemberTable(workspace)
        self._shown.addWidget(card(self.members))
        self._view = choice("View", {False: "Portraits", True: "Table"})
        self._view.setMinimumContentsLength(10)
        workspace.preferences.keep_choice("gallery/table", self._view)
        imports = {
            "A list of members…": partial(ask_import, self, workspace, sheet=True, photos=False),
            "A list, and a folder of photos…": partial(ask_import, self, workspace, sheet=True, photos=True),
            "A folder of photos…": partial(ask_import, self, workspace, sheet=False, photos=True),
        }
        share = button("Share…", lambda: Sharing(self, workspace).open(), hint="With other entrances and programs")
        restore = button("Restore…", partial(upkeep.ask_restore, self, workspace))
        more = menu_button(
            "More",
            {
                "Change the passphrase…": partial(upkeep.ask_passphrase, self, workspace),
                "Export everyone…": partial(upkeep.ask_export, self, workspace),
                "Delete earlier galleries…": partial(upkeep.ask_tidy, self, workspace),
                "How long the history is kept…": partial(upkeep.ask_retention, self, workspace),
                "Check for damage": partial(upkeep.check, workspace),
            },
        )
        for needs_a_file in restore, more.menu().actions()[0]:
            needs_a_file.setEnabled(workspace.gallery.path is not None)
        back_up = button("Back up…", partial(upkeep.ask_backup, self, workspace))
        tools = self._view, menu_button("Import", imports), share, back_up, restore, more
        self.lay_out("Gallery", "The members, and their scans.", column(self._shown), *tools)

        QShortcut(
            QKeySequence.StandardKey.Find,
            self,
            lambda: (self.members.search if self._in_table else self._search).setFocus(),
        )
        self._search.textChanged.connect(self.people.search)
        self.people.listed.connect(self._show_list)
        self._view.currentIndexChanged.connect(self.enter)
        self.members.opened.connect(self._open)
        self.grid.chosen.connect(self._show_person)
        workspace.gallery_changed.connect(self._follow_gallery)

    @property
    def _in_table(self) -> bool:
        return self._view.currentData()

    def enter(self) -> None:
        if self._in_table:
            self._shown.setCurrentIndex(2)
            self.members.refresh()
        else:
            self.people.search(self._search.text())

    def _open(self, person: Person) -> None:
        self.grid.prefer(person)
        self._search.setText(person.name)
        self._view.setCurrentIndex(0)

    def _follow_gallery(self) -> None:
        # Nothing of someone who was deleted may stay on the screen.
        self.panel.forget()
        self._show_person(None)
        self.members.forget()
        if self.isVisible():
            self.enter()

    def _show_list(self) -> None:
        if self._in_table:
            return
        found, searching = self.people.rowCount(), bool(self._search.text())
        self._shown.setCurrentIndex(int(not (found or searching)))
        self._count.setText(counted(found, "person", "people") + " found" * searching)
        if found:
            self.grid.choose_again()
        else:
            self._show_person(None)
            self._unchosen.say(
                "Nobody has that name or number", "Try a part of the name. Capitals and accents do not matter."
            )

    def _show_person(self, person: Person | None) -> None:
        self.panel.set(person)
        self._unchosen.say("")
        self._right.setCurrentWidget(self.panel if person else self._unchosen)
