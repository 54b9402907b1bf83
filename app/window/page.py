"""What the pages have in common."""

from PySide6.QtWidgets import QLayout, QWidget

from trilume.app.window.widgets.controls import Item, Line, column, label, row
from trilume.app.window.workspace import Workspace


class Page(QWidget):
    """A title, a line on what the page is for, some tools at the right, and a body."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace

    def lay_out(self, title: str, purpose: str, body: QLayout, *tools: Item) -> None:
        """Call once, with the page's contents."""
        self.setAccessibleName(title)
        heading = column(label(title, "title"), Line(purpose, "muted"), spacing=0)
        self.setLayout(column(row((heading, 1), *tools), (body, 1), spacing=12))

    def enter(self) -> None:
        """The page has come to the front."""

    def leave(self) -> None:
        """Another page is about to."""
