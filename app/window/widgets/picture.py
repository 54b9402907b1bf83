"""An array shown as a picture."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPaintEvent, QPen, QTransform
from PySide6.QtWidgets import QSizePolicy, QWidget

from trilume.app.window.theme import STAGE
from trilume.core.arrays import Array

_FORMATS = {1: QImage.Format.Format_Grayscale8, 3: QImage.Format.Format_RGB888, 4: QImage.Format.Format_RGBA8888}
_CORNER = 8


def image_of(pixels: Array) -> QImage:
    """8-bit grey, RGB or RGBA pixels as an image that owns its memory and is quick to draw."""
    pixels = np.ascontiguousarray(pixels)
    kind = _FORMATS[1 if pixels.ndim == 2 else pixels.shape[2]]
    borrowed = QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], kind)
    return borrowed.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


def pen(colour: QColor | str, width: float = 2, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    """A line with round ends."""
    return QPen(QColor(colour), width, style, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


def draw_picture(painter: QPainter, area: QRectF, image: QImage | None, mirrored: bool = False) -> None:
    """`image`, whole and centred, on a dark ground with round corners."""
    painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
    outline = QPainterPath()
    outline.addRoundedRect(area, _CORNER, _CORNER)
    painter.fillPath(outline, QColor(STAGE))
    if image is not None and not image.isNull():
        painter.save()
        painter.setClipPath(outline)
        painter.setTransform(placing(image.size(), area, mirrored), True)
        painter.drawImage(QPointF(-0.5, -0.5), image)
        painter.restore()


def placing(size: QSize, area: QRectF, mirrored: bool = False) -> QTransform:
    """From the pixel centres of an image to where they are drawn in `area`."""
    scale = min(area.width() / size.width(), area.height() / size.height())
    moved = QTransform.fromTranslate(area.center().x(), area.center().y()).scale(-scale if mirrored else scale, scale)
    return moved.translate(0.5 - size.width() / 2, 0.5 - size.height() / 2)


class Picture(QWidget):
    """A picture that fills the room it is given, with marks drawn over it by `overlay`."""

    def __init__(self, name: str, size: tuple[int, int] | None = None) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.image: QImage | None = None
        self.mirrored = False
        self.overlay: Callable[[QPainter, QTransform], None] | None = None
        """Called with a painter in the widget's coordinates, and the transform from the picture's."""
        if size:
            self.setFixedSize(*size)
        else:
            self.setMinimumSize(60, 60)
            self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def set(self, picture: Array | QImage | None) -> None:
        """Show another picture, or none."""
        self.image = image_of(picture) if isinstance(picture, np.ndarray) else picture
        self.update()

    def transform(self) -> QTransform:
        """From the picture's pixels to the widget's."""
        return QTransform() if self.image is None else placing(self.image.size(), QRectF(self.rect()), self.mirrored)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_picture(painter, QRectF(self.rect()), self.image, self.mirrored)
            if self.overlay and self.image is not None:
                self.overlay(painter, self.transform())
