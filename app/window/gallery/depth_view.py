"""Depth in colour, and its profile along a line."""

import cv2
import numpy as np
from PySide6.QtGui import QPainter, QTransform
from PySide6.QtWidgets import QWidget

from trilume.app.window.gallery.scan import Scan
from trilume.app.window.widgets.colour_scale import DEPTH, ColourBar, coloured
from trilume.app.window.widgets.controls import column, label, row
from trilume.app.window.widgets.handles import HandlePicture
from trilume.app.window.widgets.picture import pen
from trilume.app.window.widgets.plots import Plot

_PROFILE_POINTS = 200


class DepthView(QWidget):
    """The ends of the line can be dragged."""

    def __init__(self) -> None:
        super().__init__()
        self._scan: Scan | None = None
        self.picture = HandlePicture("Depth map with the profile's line")
        self.picture.overlay = self._draw_line
        self.picture.moved.connect(self._plot)
        self._bar = ColourBar(coloured(np.linspace(0, 1, 64)[None], 0, 1, DEPTH))
        plot = Plot("Profile along the line", "Along the line (mm)", "Height (mm)")
        self.profile = plot.curve(np.zeros(0), np.zeros(0), marked=False)
        hint = label("Drag the ends of the line. Millimetres assume a face of average size.", "muted", wrap=True)
        self.setLayout(column((row((column(self.picture, self._bar), 1), (plot, 1), spacing=12), 1), hint))

    def set(self, scan: Scan) -> None:
        """Show another surface, with the line down through its nearest point."""
        self._scan, height = scan, scan.height_mm
        top = float(np.nanmax(height))
        self.picture.set(scan.cut_out(coloured(height, 0, top, DEPTH)[..., :3]))
        self._bar.set("0", f"{top:.0f} mm nearer")
        nose = np.nanargmax(height) % height.shape[1]
        rows = np.flatnonzero(np.isfinite(height[:, nose]))
        self.picture.place(np.array([[nose, rows[0]], [nose, rows[-1]]]))
        self._plot()

    def _plot(self) -> None:
        assert self._scan is not None
        start, end = self.picture.points
        line = np.linspace(start, end, _PROFILE_POINTS, dtype=np.float32)[None]
        heights = cv2.remap(self._scan.height_mm, line, None, cv2.INTER_LINEAR)[0]
        length_mm = float(np.linalg.norm(end - start)) / self._scan.pixels_per_mm
        self.profile.setData(np.linspace(0, length_mm, _PROFILE_POINTS), heights)

    def _draw_line(self, painter: QPainter, _: QTransform) -> None:
        painter.setPen(pen("white", 1.5))
        painter.drawLine(self.picture.spot(0), self.picture.spot(1))
