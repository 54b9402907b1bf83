"""Two captures side by side."""

import numpy as np
from PySide6.QtWidgets import QWidget

from trilume.app.window.gallery.scan import FaceScan
from trilume.app.window.viewer.map_view import cut_out
from trilume.app.window.widgets.colour_scale import ColourBar, difference_picture
from trilume.app.window.widgets.controls import Line, button, column, label, row
from trilume.app.window.widgets.picture import Picture
from trilume.core.faces import Face, shape_difference_mm
from trilume.core.reconstruction import RAKING_LIGHT
from trilume.core.workflows import Viewport, lit

_HEIGHT_PX = 480


class Comparison(QWidget):
    """One capture is pinned, and whichever is chosen next is set against it."""

    def __init__(self) -> None:
        super().__init__()
        self._pinned: Face | None = None
        self._current: Face | None = None
        self.captions = Line(role="heading"), Line(role="heading")
        self._pictures = [Picture(name) for name in ("Pinned shape", "Chosen shape", "Difference in shape")]
        self.summary = label(role="muted", wrap=True)
        pinned, current, difference = self._pictures
        both = column(self.captions[0], pinned, self.captions[1], current, spacing=4)
        apart = column(Line("Where they differ", "heading"), difference, ColourBar.of_differences(), spacing=4)
        foot = row((self.summary, 1), button("Pin this capture", self._pin))
        self.setLayout(column((row((both, 1), (apart, 2), spacing=12), 1), foot))
        self.unpin()

    def set(self, scan: FaceScan, caption: str) -> None:
        """Show the chosen capture."""
        self._current, maps, box = scan.face, scan.maps, scan.maps.box
        self.captions[1].setText(caption)
        middle, scale = (box.left + box.width / 2, box.top + box.height / 2), 0.94 * _HEIGHT_PX / max(box[2:])
        viewport = Viewport((_HEIGHT_PX, _HEIGHT_PX), middle, scale)
        self._pictures[1].set(cut_out(lit(maps.normals.seen(viewport), RAKING_LIGHT), maps.opacity(viewport)))
        self._compare()

    def unpin(self) -> None:
        """Forget the pinned capture."""
        self._pinned = None
        self.captions[0].setText("Nothing pinned")
        self._pictures[0].set(None)
        self._compare()

    def _pin(self) -> None:
        self._pinned = self._current
        self.captions[0].setText(self.captions[1].text())
        self._pictures[0].set(self._pictures[1].image)
        self._compare()

    def _compare(self) -> None:
        if self._pinned is None or self._current is None or self._pinned is self._current:
            self._pictures[2].set(None)
            self.summary.setText(
                "Now choose another person or capture." if self._pinned else "Pin one capture, then choose another."
            )
            return
        difference_mm = np.abs(shape_difference_mm(self._pinned, self._current))
        self._pictures[2].set(difference_picture(difference_mm))
        shared = difference_mm[np.isfinite(difference_mm)]
        self.summary.setText(
            f"The shapes differ by {shared.mean():.1f} mm on average." if shared.size else "No part shows in both."
        )
