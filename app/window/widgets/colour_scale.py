"""Maps of a quantity in colour, and the bar that explains them."""

import cv2
import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from trilume.app.window.theme import theme
from trilume.app.window.widgets.picture import image_of
from trilume.core import Array

DEPTH, DIFFERENCE = cv2.COLORMAP_VIRIDIS, cv2.COLORMAP_INFERNO
DIFFERENCE_MM = 5.0
"""The top of the scale for the difference between two shapes. It is fixed, so that any two maps can be compared."""

_BAR = 8


def coloured(values: Array, low: float, high: float, colours: int) -> Array:
    """8-bit RGBA, clear where `values` is NaN."""
    levels = np.nan_to_num((values - low) * (255 / (high - low or 1))).clip(0, 255).astype(np.uint8)
    return masked(cv2.applyColorMap(levels, colours)[..., ::-1], np.isfinite(values))


def masked(picture: Array, opacity: Array) -> Array:
    """An 8-bit grey or RGB picture as RGBA, with an opacity from 0 to 1."""
    colour = picture if picture.ndim == 3 else np.dstack([picture] * 3)
    return np.dstack([colour, (np.clip(opacity, 0, 1) * 255).astype(np.uint8)])


def difference_picture(difference_mm: Array) -> Array:
    """Dark where two shapes agree, bright where they do not."""
    # The scale starts above black, which would vanish into the ground.
    return coloured(np.abs(difference_mm), -0.15 * DIFFERENCE_MM, DIFFERENCE_MM, DIFFERENCE)


class ColourBar(QWidget):
    """A strip of colours with words for its two ends."""

    def __init__(self, strip: Array, left: str = "", right: str = "") -> None:
        super().__init__()
        self._strip = image_of(strip)
        self.setFixedHeight(_BAR + 4 + self.fontMetrics().height())
        self.set(left, right)

    @staticmethod
    def of_differences() -> "ColourBar":
        """The bar for `difference_picture`."""
        return ColourBar(difference_picture(np.linspace(0, DIFFERENCE_MM, 64)[None]), "0", f"{DIFFERENCE_MM:g}+ mm")

    def set(self, left: str, right: str) -> None:
        """Name the ends."""
        self._ends = left, right
        self.setAccessibleName(f"Colour scale from {left} to {right}")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(QRectF(0, 0, self.width(), _BAR), self._strip)
            painter.setPen(theme.colour("muted"))
            for text, side in zip(self._ends, (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight), strict=True):
                painter.drawText(self.rect(), side | Qt.AlignmentFlag.AlignBottom, text)
