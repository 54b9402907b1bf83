"""Pictures in a grid, each with a caption."""

import math
from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from trilume.app.window.widgets.controls import Line, column, empty, panel
from trilume.app.window.widgets.picture import Picture
from trilume.core.arrays import Array


class Tiles(QWidget):
    """By default the grid is as near to square as their number allows."""

    def __init__(self, across: int | None = None) -> None:
        super().__init__()
        self._across = across
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)

    def set(self, pictures: Mapping[str, Array]) -> None:
        """Show these 8-bit pictures, by their captions."""
        empty(self._grid)
        across = self._across or math.ceil(math.sqrt(len(pictures)))
        for number, (name, pixels) in enumerate(pictures.items()):
            picture, caption = Picture(name), Line(name, "muted")
            picture.set(pixels)
            caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
            self._grid.addWidget(panel(column(picture, caption, spacing=2)), *divmod(number, across))
