"""An array shown as a picture."""

from collections.abc import Callable

import cv2
import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPaintEvent, QPen, QResizeEvent, QTransform
from PySide6.QtWidgets import QSizePolicy, QWidget

from trilume.app.window.theme import STAGE, theme
from trilume.core import Array

_FORMATS = {1: QImage.Format.Format_Grayscale8, 3: QImage.Format.Format_RGB888, 4: QImage.Format.Format_RGBA8888}
_CORNER = 9
_MOST_ENLARGED = 1.45
"""Past this, filling would cut so much off that people could not find themselves in the picture."""


def image_of(pixels: Array) -> QImage:
    """8-bit grey, RGB or RGBA pixels as an image that owns its memory and is quick to draw."""
    pixels = np.ascontiguousarray(pixels)
    kind = _FORMATS[1 if pixels.ndim == 2 else pixels.shape[2]]
    borrowed = QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], kind)
    return borrowed.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


def pen(colour: QColor | str, width: float = 2, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    """A line with round ends."""
    return QPen(QColor(colour), width, style, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


def placing(part: QRectF, area: QRectF, *, mirrored: bool = False, fill: bool = False) -> QTransform:
    """From the pixel centres of an image to where they are drawn, when `part` of it fits `area` or fills it."""
    fitting, filling = sorted([area.width() / part.width(), area.height() / part.height()])
    scale = min(filling, _MOST_ENLARGED * fitting) if fill else fitting
    moved = QTransform.fromTranslate(area.center().x(), area.center().y()).scale(-scale if mirrored else scale, scale)
    return moved.translate(0.5 - part.center().x(), 0.5 - part.center().y())


def draw_picture(painter: QPainter, area: QRectF, image: QImage | None, placed: QTransform | None = None) -> None:
    """`image` on a dark ground with round corners; by default it fills `area`."""
    painter.save()
    painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.colour("raised") if image is None else QColor(STAGE))
    painter.drawRoundedRect(area, _CORNER, _CORNER)
    if image is not None and not image.isNull():
        onto = QTransform.fromTranslate(-0.5, -0.5) * (placed or placing(QRectF(image.rect()), area, fill=True))
        whole = onto.mapRect(QRectF(image.rect()))
        if max((area.size() - whole.intersected(area).size()).toTuple()) >= _CORNER:
            painter.setClipRect(area)
            painter.setTransform(onto, True)
            painter.drawImage(0, 0, image)
        else:
            # As a brush, since a clip would leave the corners ragged. A brush repeats, so its edges stay outside.
            if not whole.contains(area.adjusted(-_CORNER, -_CORNER, _CORNER, _CORNER)):
                width, height = image.size().toTuple()
                onto = QTransform(1 + 1 / width, 0, 0, 1 + 1 / height, -0.5, -0.5) * onto
            brush = QBrush(image)
            brush.setTransform(onto)
            painter.setBrush(brush)
            painter.drawRoundedRect(whole.intersected(area), _CORNER, _CORNER)
    painter.restore()


class Picture(QWidget):
    """A picture that takes the room it is given, with marks drawn over it by `overlay`.

    With `aspect` it is no higher than that many times its width.
    """

    def __init__(self, name: str, aspect: float | None = None) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMinimumSize(60, 60)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._aspect = aspect
        self.image: QImage | None = None
        self.mirrored = False
        self.fill = False
        """Cut the picture's edges off rather than leave bars beside it."""
        self.close_up: QRectF | None = None
        """The part to show, if not the whole."""
        self.overlay: Callable[[QPainter, QTransform], None] | None = None
        """Called with a painter in the widget's coordinates, and the transform from the picture's."""

    def set(self, picture: Array | QImage | None) -> None:
        """Show another picture, or none."""
        self.image = image_of(picture) if isinstance(picture, np.ndarray) else picture
        self.update()

    def set_frame(self, frame: Array) -> None:
        """Show a camera's next frame, grey or RGB, in the memory of the last one.

        Fresh memory for each would cost the UI thread several times as much as the conversion does.
        """
        rows, columns = frame.shape[:2]
        if self.image is None or self.image.size() != QSize(columns, rows):
            self.image = QImage(columns, rows, QImage.Format.Format_RGB32)
        pixels = np.frombuffer(self.image.bits(), np.uint8).reshape(rows, columns, 4)
        cv2.cvtColor(frame, cv2.COLOR_RGB2BGRA if frame.ndim == 3 else cv2.COLOR_GRAY2BGRA, pixels)
        self.update()

    def transform(self) -> QTransform:
        """From the picture's pixels to the widget's."""
        if self.image is None:
            return QTransform()
        part = self.close_up or QRectF(self.image.rect())
        return placing(part, QRectF(self.rect()), mirrored=self.mirrored, fill=self.fill)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._aspect:
            self.setMaximumHeight(round(self._aspect * self.width()))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_picture(painter, QRectF(self.rect()), self.image, self.transform())
            if self.overlay and self.image is not None:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self.overlay(painter, self.transform())
