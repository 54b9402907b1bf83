"""The figures that an export holds, drawn in the window's theme and at its size."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from trilume.app.window.theme import theme
from trilume.app.window.widgets.controls import choice, refill
from trilume.app.window.widgets.picture import image_of
from trilume.app.window.workers import Latest, Workers
from trilume.core.evaluation import Chart, Ink, chart_pixels

_SETTLE_MS = 60
_CHART_FONT_POINTS = 9


class ChartView(QWidget):
    """Draws off the UI thread, and only while it can be seen. `list` chooses among its charts."""

    def __init__(self, name: str, workers: Workers) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMinimumSize(320, 240)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.image: QImage | None = None
        self.charts: dict[str, Chart] = {}
        self.list = choice(f"Which {name.lower()}", {})
        self._drawing, self._timer = Latest(workers), QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._timer.timeout.connect(self._draw)
        self.list.currentIndexChanged.connect(self._start_again)
        theme.changed.connect(self._start_again)

    def set(self, charts: Sequence[Chart]) -> None:
        """Offer these, staying on the one of the same name."""
        self.charts = {chart.name: chart for chart in charts}
        refill(self.list, {chart.name: chart.title for chart in charts}, self.list.currentData())
        self._start_again()

    def showEvent(self, event: QShowEvent) -> None:
        if self.image is None:
            self._timer.start()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._timer.start()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.image is not None:
                painter.drawImage(QRectF(self.rect()), self.image)
            elif self.charts:
                painter.setPen(theme.colour("muted"))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Drawing…")

    def _start_again(self) -> None:
        self._drawing.drop()
        self._show(None)
        self._timer.start()

    def _draw(self) -> None:
        chart, scale = self.charts.get(self.list.currentData()), self.devicePixelRatioF()
        if chart and self.isVisible():
            width, height = round(scale * self.width()), round(scale * self.height())
            # Text is as large as the window's, and a little larger where there is room.
            dpi = 72 * self.fontInfo().pixelSize() / _CHART_FONT_POINTS * scale * min(max(self.width() / 1100, 1), 1.2)
            ink = Ink(theme.colours.text, theme.colours.faint, theme.colours.surface)
            self.setAccessibleDescription(chart.title)
            self._drawing.load(lambda _: image_of(chart_pixels(chart, width, height, dpi, ink)), self._show)

    def _show(self, image: QImage | None) -> None:
        self.image = image
        self.update()
