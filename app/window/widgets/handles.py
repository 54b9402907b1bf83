"""A picture with points that can be dragged, or moved with the keyboard."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent

from trilume.app.window.widgets.picture import Picture, pen
from trilume.core import Array

_REACH = 16
_ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}
KEYS = "Space picks the next handle, and the arrow keys move it: with Shift, farther."


class HandlePicture(Picture):
    """`points` are (column, row) in the picture. With only one, a press anywhere takes it there."""

    moved = Signal(int)
    """The number of the point that has just moved."""
    dropped = Signal(int)
    """The same, once the mouse or key is let go."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.points: Array = np.zeros((0, 2))
        self.colours: list[str] = []
        self._chosen, self._dragging = 0, False
        self.setAccessibleDescription(KEYS)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)

    def place(self, points: Array, colours: list[str] | None = None) -> None:
        """Replace the points, without signals."""
        self.points = np.array(points, float).reshape(-1, 2)
        self.colours = colours or ["white"] * len(self.points)
        self._chosen = min(self._chosen, max(len(self.points) - 1, 0))
        self.update()

    def spot(self, number: int) -> QPointF:
        """Where a point is in the widget."""
        return self.transform().map(QPointF(*self.points[number]))

    def _near(self, position: QPointF) -> int | None:
        gaps = [(self.spot(number) - position).manhattanLength() for number in range(len(self.points))]
        return int(np.argmin(gaps)) if len(gaps) == 1 or (gaps and min(gaps) < _REACH) else None

    def _move(self, column: float, row: float) -> None:
        if self.image is not None:
            self.points[self._chosen] = np.clip([column, row], 0, [self.image.width() - 1, self.image.height() - 1])
            self.moved.emit(self._chosen)
            self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (near := self._near(event.position())) is not None:
            self._chosen, self._dragging = near, True
            if len(self.points) == 1:
                self.mouseMoveEvent(event)
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragging:
            point = self.transform().inverted()[0].map(event.position())
            self._move(point.x(), point.y())
        elif self._near(event.position()) is None:
            self.unsetCursor()
        else:
            self.setCursor(Qt.CursorShape.OpenHandCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._dragging:
            self._dragging = False
            self.dropped.emit(self._chosen)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if len(self.points) and key == Qt.Key.Key_Space:
            self._chosen = (self._chosen + 1) % len(self.points)
            self.update()
        elif len(self.points) and key in _ARROWS:
            step = (20 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 2) / self.transform().m22()
            self._move(*(self.points[self._chosen] + np.multiply(_ARROWS[key], step)))
            self.dropped.emit(self._chosen)
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self.update()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for number, colour in enumerate(self.colours if self.image is not None else ()):
                radius = 10 if self.hasFocus() and number == self._chosen else 7
                for line in pen(QColor(0, 0, 0, 170), 4.5), pen(colour, 2.5):
                    painter.setPen(line)
                    painter.drawEllipse(self.spot(number), radius, radius)
