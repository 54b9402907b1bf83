"""pyqtgraph plots in the window's theme."""

import html

import pyqtgraph as pg
from PySide6.QtGui import QColor

from trilume.app.window.theme import SERIES, theme
from trilume.core import Array

_SYMBOLS = "o", "s", "t1", "d", "t", "p", "star"


class Plot(pg.PlotWidget):  # type: ignore[misc]
    """Curves that differ in their symbols as well as their colours."""

    def __init__(self, name: str, across: str, up: str, legend_at: tuple[int, int] | None = None) -> None:
        super().__init__(background=None, enableMenu=False)
        self.setAccessibleName(name)
        self.setStyleSheet("background: transparent")
        self.setAntialiasing(True)
        self._labels = {"bottom": across, "left": up}
        self._legend = legend_at and self.addLegend(offset=legend_at)
        self.showGrid(True, True, 0.12)
        self._recolour()
        theme.changed.connect(self._recolour)

    def curve(self, x: Array, y: Array, name: str | None = None, *, marked: bool = True) -> pg.PlotDataItem:
        """Add one more."""
        number = len(self.listDataItems())
        colour = QColor(SERIES[number % len(SERIES)])
        symbol = _SYMBOLS[number % len(_SYMBOLS)] if marked else None
        marks = {"symbol": symbol, "symbolSize": 7, "symbolBrush": colour, "symbolPen": None}
        line = pg.mkPen(colour, width=2)
        return self.plot(x, y, name=name and html.escape(name), pen=line, connect="finite", antialias=True, **marks)

    def _recolour(self) -> None:
        for side, text in self._labels.items():
            axis = self.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setPen(theme.colours.edge)
            axis.setTextPen(theme.colours.muted)
            axis.setLabel(text, color=theme.colours.muted)
        if self._legend is not None:
            self._legend.setBrush(theme.colours.surface)
            self._legend.setLabelTextColor(theme.colours.text)
            for _, caption in self._legend.items:
                caption.setText(caption.text)
