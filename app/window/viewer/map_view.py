"""A map to zoom into and move about."""

from collections.abc import Callable

import cv2
import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPaintEvent, QResizeEvent, QWheelEvent

from trilume.app.window.widgets.handles import HandlePicture
from trilume.core import Array, Box
from trilume.core.workflows import Viewport

ZOOM_KEYS: dict[int, float] = {Qt.Key.Key_Plus: 1.25, Qt.Key.Key_Equal: 1.25, Qt.Key.Key_Minus: 0.8}
ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
RESET_KEYS = Qt.Key.Key_0, Qt.Key.Key_Home
ZOOMING = "The wheel zooms, and a double click shows all."
_FILL = 0.94
_LARGEST_SCALE = 32
_PAN_STEP = 40


def wheel_zoom(event: QWheelEvent) -> float:
    """The factor by which a turn of the wheel enlarges."""
    return float(1.25 ** (event.angleDelta().y() / 120))


class MapView(HandlePicture):
    """`draw` makes the picture anew, at the screen's resolution, for the part that is in view.

    `pins` are handles that stay on their places in the map. Dragging anywhere else moves the map, as does the right
    button.
    """

    pointed = Signal(object)
    """The column and row under the cursor or the pin that has moved; None once the cursor has left."""

    def __init__(self, name: str, draw: Callable[[Viewport], Array]) -> None:
        super().__init__(name)
        self.pins: Array = np.zeros((0, 2))
        self._draw, self._stale = draw, False
        self._box: Box | None = None
        self._limits = np.zeros(2)
        self._centre, self._zoom = np.zeros(2), 1.0
        self._grabbed: Array | None = None
        self.moved.connect(self._follow_pin)

    def frame(self, box: Box | None, shape: tuple[int, ...] = (1, 1)) -> None:
        """Show this part of a map of `shape`, or nothing."""
        self._box, self._limits = box, np.array(shape[1::-1]) - 1
        self.image = None
        self.reset()

    def reset(self) -> None:
        """Show the whole part again."""
        if box := self._box:
            self._centre, self._zoom = np.array(box[:2]) + (np.array(box[2:]) - 1) / 2, 1.0
        self.redraw()

    def redraw(self) -> None:
        """What `draw` gives has changed."""
        self._stale = True
        self.update()

    @property
    def viewport(self) -> Viewport:
        """In the screen's own pixels."""
        size = self.size() * self.devicePixelRatioF()
        width, height = self._box[2:] if self._box else (1, 1)
        scale = self._zoom * _FILL * min(size.width() / width, size.height() / height)
        return Viewport((size.width(), size.height()), (self._centre[0], self._centre[1]), scale)

    def place_at(self, position: QPointF) -> Array:
        """The column and row of the map at a position in the widget."""
        return self.viewport.to_map(np.array([position.x(), position.y()]) * self.devicePixelRatioF() - 0.5)

    def position_of(self, place: Array) -> QPointF:
        """The reverse."""
        return QPointF(*(self.viewport.to_screen(np.asarray(place)) + 0.5) / self.devicePixelRatioF())

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """What is at `about` stays there."""
        about = about or QRectF(self.rect()).center()
        before, largest = self.place_at(about), _LARGEST_SCALE * self._zoom / self.viewport.scale
        self._zoom = max(min(self._zoom * factor, largest), 0.25)
        self._shift(before - self.place_at(about))

    def _shift(self, pixels: Array) -> None:
        self._centre = np.clip(self._centre + pixels, 0, self._limits)
        self.redraw()

    def _follow_pin(self, number: int) -> None:
        self.pins[number] = np.clip(self.viewport.to_map(self.points[number]), 0, self._limits)
        self.points[number] = self.viewport.to_screen(self.pins[number])
        self.pointed.emit(self.pins[number])

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._stale and self._box:
            self._stale = False
            self.set(self._draw(self.viewport))
            self.place(
                self.viewport.to_screen(self.pins), self.colours if len(self.colours) == len(self.pins) else None
            )
        super().paintEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.redraw()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(wheel_zoom(event), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._near(event.position()) is not None:
            super().mousePressEvent(event)
        else:
            self._grabbed = self.place_at(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grabbed is None:
            super().mouseMoveEvent(event)
        else:
            self._shift(self._grabbed - self.place_at(event.position()))
        self.pointed.emit(self.place_at(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._grabbed = None
        super().mouseReleaseEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.reset()

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ZOOM_KEYS:
            self.zoom_by(ZOOM_KEYS[event.key()])
        elif event.key() in RESET_KEYS:
            self.reset()
        elif event.key() in ARROWS and not len(self.pins):
            self._shift(np.array(ARROWS[event.key()]) * _PAN_STEP / self.viewport.scale)
            self.pointed.emit(self._centre)
        else:
            super().keyPressEvent(event)


def cut_out(picture: Array, opacity: Array) -> Array:
    """An 8-bit RGB picture as RGBA."""
    return cv2.merge([picture, opacity])
