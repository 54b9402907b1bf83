"""The lights' directions on a dome."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from trilume.app.window.theme import SERIES, theme
from trilume.app.window.widgets.picture import pen
from trilume.core.captures import Lights

_RINGS_DEG = 30, 60, 90
_LAMP_RADIUS = 10


class Dome(QWidget):
    """Looking down the camera's axis, as in its picture: the lens is in the middle, and rings mark angles from it."""

    def __init__(self) -> None:
        super().__init__()
        self.lights: Lights | None = None
        self.setAccessibleName("Directions of the lights")
        self.setFixedSize(168, 168)

    def set(self, lights: Lights | None) -> None:
        """Show other lights, or none."""
        self.lights = lights
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(QRectF(self.rect()).center())
            per_degree = (self.height() / 2 - 2) / _RINGS_DEG[-1]
            font = painter.font()
            font.setPointSizeF(0.8 * font.pointSizeF())
            painter.setFont(font)
            painter.setBrush(theme.colour("raised"))
            for degrees in reversed(_RINGS_DEG):
                radius = degrees * per_degree
                painter.setPen(pen(theme.colours.edge, 1))
                painter.drawEllipse(QPointF(), radius, radius)
                painter.setPen(theme.colour("muted"))
                painter.drawText(QRectF(-20, radius - 20, 40, 18), Qt.AlignmentFlag.AlignCenter, f"{degrees}°")
            painter.setPen(pen(theme.colours.muted, 5))
            painter.drawPoint(QPointF())
            for lamp, (x, y, z) in enumerate(self.lights.directions.tolist() if self.lights else ()):
                slant = math.hypot(x, y)
                centre = QPointF(x, -y) * (min(math.degrees(math.atan2(slant, z)), 90) * per_degree / (slant or 1))
                draw_lamp(painter, centre, lamp)


def draw_lamp(painter: QPainter, centre: QPointF, lamp: int) -> None:
    """A lamp's number on a disc of its colour."""
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(SERIES[lamp % len(SERIES)]))
    painter.drawEllipse(centre, _LAMP_RADIUS, _LAMP_RADIUS)
    painter.setPen(QColor("white"))
    painter.drawText(QRectF(-12, -12, 24, 24).translated(centre), Qt.AlignmentFlag.AlignCenter, str(lamp + 1))
