"""Pictures in a grid, each with a caption."""

import math
from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from trilume.app.window.widgets.controls import STRETCH, Line, column, empty, label, panel
from trilume.app.window.widgets.picture import Picture
from trilume.core import Array

_FILL = 100
"""A picture's stretch against that of the room under it."""


class Tiles(QWidget):
    """By default the grid is as near to square as their number allows."""

    def __init__(self, across: int | None = None, notes: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self._across, self._notes = across, notes or {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)

    def set(self, pictures: Mapping[str, Array]) -> None:
        """Show these 8-bit pictures by their captions, each with its note if it has one."""
        empty(self._grid)
        across = self._across or math.ceil(math.sqrt(len(pictures)))
        for number, (name, pixels) in enumerate(pictures.items()):
            picture, caption = Picture(name, pixels.shape[0] / pixels.shape[1]), Line(name)
            picture.set(pixels)
            words = [caption, *([label(self._notes[name], "muted", wrap=True)] if name in self._notes else [])]
            for each in words:
                each.setAlignment(Qt.AlignmentFlag.AlignHCenter)
            self._grid.addWidget(panel(column((picture, _FILL), *words, STRETCH, spacing=4)), *divmod(number, across))
