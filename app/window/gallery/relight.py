"""A surface under a light that follows the mouse."""

import numpy as np
from PySide6.QtWidgets import QCheckBox, QWidget

from trilume.app.window.gallery.scan import Scan
from trilume.app.window.widgets.controls import column, label, row
from trilume.app.window.widgets.handles import HandlePicture
from trilume.core.reconstruction import relief

_LAMP_COLOUR = "#ffc857"
_LOWEST_LIGHT = 0.15


class Relight(QWidget):
    """The light is overhead at the middle of the picture and grazes at its edge."""

    def __init__(self) -> None:
        super().__init__()
        self._scan: Scan | None = None
        self.picture = HandlePicture("Relit surface")
        self.picture.moved.connect(self._light)
        self._skin = QCheckBox("With albedo")
        self._skin.toggled.connect(self._light)
        hint = label("Drag over the picture to move the light.", "muted", wrap=True)
        self.setLayout(column(self.picture, row((hint, 1), self._skin)))

    def set(self, scan: Scan) -> None:
        """Show another surface, lit from its upper left."""
        self._scan = scan
        self.picture.place(np.multiply(scan.normals.shape[1::-1], 0.26), [_LAMP_COLOUR])
        self._light()

    def _light(self) -> None:
        if scan := self._scan:
            x, down = 2 * self.picture.points[0] / scan.normals.shape[1::-1] - 1
            light = x, -down, max(1 - x * x - down * down, _LOWEST_LIGHT**2) ** 0.5
            self.picture.set(scan.cut_out(relief(scan.normals, light, scan.albedo if self._skin.isChecked() else None)))
