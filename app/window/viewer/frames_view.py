"""The pictures that were recorded."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider, QStackedWidget

from trilume.app.window.widgets.controls import column, label, named, panel, row
from trilume.app.window.widgets.picture import Picture
from trilume.app.window.widgets.tiles import Tiles
from trilume.core import Array

_MOST_TILES = 6


class FramesView(QStackedWidget):
    """A few are shown side by side, and more than that one at a time."""

    def __init__(self) -> None:
        super().__init__()
        self._frames: list[tuple[str, Array]] = []
        self._tiles, self._picture, self._caption = Tiles(), Picture("Frame"), label()
        self._caption.setMinimumWidth(16 * self.fontMetrics().averageCharWidth())
        self._slider = named(QSlider(Qt.Orientation.Horizontal), "Which frame")
        self._slider.valueChanged.connect(self._show)
        self.addWidget(self._tiles)
        self.addWidget(panel(column(row(self._caption, (self._slider, 1)), (self._picture, 1))))

    def set(self, frames: dict[str, Array]) -> None:
        """Show these by their captions."""
        many = len(frames) > _MOST_TILES
        self._frames = list(frames.items()) if many else []
        self._tiles.set({} if many else frames)
        self._slider.setRange(0, max(len(self._frames) - 1, 0))
        self.setCurrentIndex(many)
        self._show()

    def _show(self) -> None:
        caption, pixels = self._frames[self._slider.value()] if self._frames else ("", None)
        self._caption.setText(caption)
        self._picture.set(pixels)
