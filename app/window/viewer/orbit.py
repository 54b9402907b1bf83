"""A surface to turn with the mouse."""

from dataclasses import replace

import cv2
import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent, QResizeEvent, QShowEvent, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from trilume.app.window.viewer.map_view import ARROWS, RESET_KEYS, ZOOM_KEYS, wheel_zoom
from trilume.app.window.widgets.controls import Line, button, column, row
from trilume.app.window.widgets.picture import Picture
from trilume.app.window.wording import explained
from trilume.app.window.workers import Workers
from trilume.core import Array, Progress
from trilume.core.workflows import ScanMaps, Turn, Turntable

_DEGREES_PER_PX = 0.35
_KEY_STEP_PX = 15
_ZOOMS = 0.3, 60
_QUICK_SAMPLES, _FINE_SAMPLES = 5e5, 6e6
_HINT = "Drag or use the arrow keys to turn it. The wheel zooms, and the right button moves it."


class OrbitView(Picture):
    """Pictures are drawn off the UI thread: quick ones while it moves, and a smooth one when it rests."""

    pointed = Signal(object)
    """The column and row of the maps under the cursor, or None."""
    failed = Signal(object)

    def __init__(self, workers: Workers) -> None:
        super().__init__("Surface in 3D")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.turn, self.textured = Turn(), True
        self._workers, self._busy = workers, False
        self._maps: ScanMaps | None = None
        self._table: Turntable | None = None
        self._pixels: Array | None = None
        self._drawn: tuple[object, bool] = None, False
        self._grabbed: QPointF | None = None

    @property
    def settled(self) -> bool:
        """The smooth picture of the present turn is on the screen."""
        return self._drawn == (self._wanted(), True)

    def set_maps(self, maps: ScanMaps | None) -> None:
        """Show another surface from the same side, or none."""
        if maps is None or self._maps is None or maps.body is not self._maps.body:
            self._maps, self._table, self._pixels, self._drawn = maps, None, None, (None, False)
            self.set(None)
            self.hold(Turn(self.turn.yaw_deg, self.turn.pitch_deg))

    def hold(self, turn: Turn) -> None:
        """Show it another way."""
        self.turn = turn
        self.redraw()

    def redraw(self) -> None:
        """Start on the next picture, unless one is under way or none is needed."""
        maps, table, wanted = self._maps, self._table, self._wanted()
        fine = self._drawn[0] == wanted
        if maps is None or self._busy or not self.isVisible() or self.settled or (fine and self._grabbed is not None):
            return
        area = wanted[1][0] * wanted[1][1]
        samples = min((_FINE_SAMPLES / area) ** 0.5, 2) if fine else min((_QUICK_SAMPLES / area) ** 0.5, 1)

        def work(_: Progress) -> tuple[Turntable, QImage, Array]:
            made = table or Turntable(maps)
            pixels, places = made.picture(*wanted, samples)
            height, width = pixels.shape[:2]
            image = QImage(pixels.data, width, height, QImage.Format.Format_RGBA8888_Premultiplied)
            places = cv2.resize(places, wanted[1], interpolation=cv2.INTER_NEAREST) if samples > 1 else places
            return made, image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied), places

        def done(drawn: tuple[Turntable, QImage, Array]) -> None:
            if maps is self._maps:
                self._table, image, self._pixels = drawn
                self._drawn = wanted, fine
                self.set(image)
            self.redraw()

        def failed(error: Exception) -> None:
            if maps is self._maps:
                self.failed.emit(error)
            else:
                self.redraw()

        self._busy = True
        self._workers.run(work, done, failed).at_end(lambda: setattr(self, "_busy", False))

    def _wanted(self) -> tuple[Turn, tuple[int, int], bool]:
        size = self.size() * self.devicePixelRatioF()
        return self.turn, (size.width(), size.height()), self.textured

    def _turn_by(self, right: float, down: float) -> None:
        yaw, pitch = self.turn.yaw_deg + _DEGREES_PER_PX * right, self.turn.pitch_deg - _DEGREES_PER_PX * down
        self.hold(replace(self.turn, yaw_deg=yaw, pitch_deg=min(max(pitch, -90), 90)))

    def _zoom_by(self, factor: float, about: Array) -> None:
        zoom = float(np.clip(self.turn.zoom * factor, *_ZOOMS))
        right, down = about + (self.turn.shift - about) * zoom / self.turn.zoom
        self.hold(replace(self.turn, zoom=zoom, shift=(right, down)))

    def showEvent(self, event: QShowEvent) -> None:
        self.redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.redraw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grabbed = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grabbed is not None:
            moved, self._grabbed = event.position() - self._grabbed, event.position()
            if event.buttons() & Qt.MouseButton.LeftButton:
                self._turn_by(moved.x(), moved.y())
            else:
                (right, down), moved = self.turn.shift, moved / self.height()
                self.hold(replace(self.turn, shift=(right + moved.x(), down + moved.y())))
        elif self._pixels is not None and self.rect().contains(spot := event.position().toPoint()):
            rows, columns = self._pixels.shape[:2]
            self.pointed.emit(self._pixels[spot.y() * rows // self.height(), spot.x() * columns // self.width()])

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._grabbed = None
        self.redraw()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.hold(Turn())

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        about = (event.position() - QPointF(self.width(), self.height()) / 2) / self.height()
        self._zoom_by(wheel_zoom(event), np.array([about.x(), about.y()]))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ARROWS:
            self._turn_by(*(_KEY_STEP_PX * step for step in ARROWS[event.key()]))
        elif event.key() in ZOOM_KEYS:
            self._zoom_by(ZOOM_KEYS[event.key()], np.zeros(2))
        elif event.key() in RESET_KEYS:
            self.hold(Turn())
        else:
            super().keyPressEvent(event)


class Orbit(QWidget):
    """The 3D view with its controls."""

    def __init__(self, workers: Workers) -> None:
        super().__init__()
        self.picture, self._hint = OrbitView(workers), Line(_HINT, "muted")
        self.picture.failed.connect(lambda error: self._hint.setText(explained(error)))
        self._textured = QCheckBox("Textured")
        self._textured.setChecked(True)
        self._textured.toggled.connect(self._texture)
        reset = button("Reset view", lambda: self.picture.hold(Turn()))
        self.setLayout(column(row(reset, self._textured, (self._hint, 1), spacing=12), (self.picture, 1)))

    def set(self, maps: ScanMaps | None) -> None:
        """Show another surface."""
        self._hint.setText(_HINT)
        self._textured.setEnabled(maps is not None and maps.albedo is not None)
        self.picture.set_maps(maps)

    def _texture(self, textured: bool) -> None:
        self.picture.textured = textured
        self.picture.redraw()
