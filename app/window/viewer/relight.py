"""A surface under a light that follows the mouse."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QTransform
from PySide6.QtWidgets import QCheckBox, QWidget

from trilume.app.window.viewer.map_view import ARROWS, MapView, cut_out
from trilume.app.window.widgets.controls import Line, column, row
from trilume.app.window.widgets.picture import pen
from trilume.core import Array
from trilume.core.workflows import ScanMaps, Viewport, lit

_LAMP_COLOUR = "#ffc857"
_LOWEST_LIGHT = 0.15
_KEY_STEP = 0.08


class _LampView(MapView):
    """The lamp belongs to the screen, and stays put while the map moves under it."""

    lamp: Array = np.array([-0.5, -0.5])
    """Right and down from the middle, where 1 grazes."""

    def _put_lamp(self, lamp: Array) -> None:
        self.lamp = lamp / max(float(np.linalg.norm(lamp)), 1)
        self.redraw()

    def _radius(self) -> float:
        return 0.47 * min(self.width(), self.height())

    def draw_lamp(self, painter: QPainter, _: QTransform) -> None:
        middle = QPointF(self.width(), self.height()) / 2
        painter.setPen(pen(QColor(0, 0, 0, 170), 2))
        painter.setBrush(QColor(_LAMP_COLOUR))
        painter.drawEllipse(middle + QPointF(*self.lamp) * self._radius(), 8, 8)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.mouseMoveEvent(event)
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            offset = event.position() - QPointF(self.width(), self.height()) / 2
            self._put_lamp(np.array([offset.x(), offset.y()]) / self._radius())
        super().mouseMoveEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ARROWS:
            self._put_lamp(self.lamp + _KEY_STEP * np.array(ARROWS[event.key()]))
        else:
            super().keyPressEvent(event)


class Relight(QWidget):
    """The light is overhead at the middle of the picture and grazes towards its edge."""

    def __init__(self) -> None:
        super().__init__()
        self._maps: ScanMaps | None = None
        self.picture = _LampView("Relit surface", self._draw)
        self.picture.overlay = self.picture.draw_lamp
        self._albedo = QCheckBox("With albedo")
        self._albedo.toggled.connect(self.picture.redraw)
        hint = Line("Drag to move the light. The wheel zooms, and the right button moves the picture.", "muted")
        self.setLayout(column(row(self._albedo, (hint, 1), spacing=12), (self.picture, 1)))

    def set(self, maps: ScanMaps | None) -> None:
        """Show another surface."""
        self._maps = maps
        self._albedo.setEnabled(maps is not None and maps.albedo is not None)

    def _draw(self, viewport: Viewport) -> Array:
        maps, (x, down) = self._maps, self.picture.lamp
        assert maps is not None
        light = x, -down, max(1 - x * x - down * down, _LOWEST_LIGHT**2) ** 0.5
        albedo = maps.albedo.seen(viewport) if maps.albedo and self._albedo.isChecked() else None
        return cut_out(lit(maps.normals.seen(viewport), light, albedo), maps.opacity(viewport))
