"""A surface to turn with the mouse, or a shaded still where there is no OpenGL."""

from functools import cache
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QOpenGLContext, QShowEvent
from PySide6.QtWidgets import QWidget

from trilume.app.window.gallery.scan import Scan
from trilume.app.window.theme import STAGE
from trilume.app.window.widgets.controls import column, label, named, panel
from trilume.app.window.widgets.picture import Picture
from trilume.core.reconstruction import relief

_FIELD_OF_VIEW_DEG = 28


@cache
def has_opengl() -> bool:
    """Whether this display can show the 3D view; remote desktops often cannot."""
    # Given an X server, the offscreen platform makes a context that no widget can then use.
    if QGuiApplication.platformName() == "offscreen":
        return False
    context = QOpenGLContext()
    return context.create() and not context.isOpenGLES() and context.format().version() >= (2, 1)


class Orbit(QWidget):
    """Nothing of OpenGL is loaded until it is first shown."""

    def __init__(self) -> None:
        super().__init__()
        self._scan: Scan | None = None
        self._hint = label(role="muted", wrap=True)
        self._layout = column(self._hint)
        self.setLayout(self._layout)
        self.view: Any = None
        self.still: Picture | None = None

    def set(self, scan: Scan) -> None:
        """Show another surface."""
        self._scan = scan
        if self.isVisible():
            self._draw(scan)

    def showEvent(self, event: QShowEvent) -> None:
        if self._scan:
            self._draw(self._scan)

    def _draw(self, scan: Scan) -> None:
        if has_opengl():
            self._draw_mesh(scan)
            return
        if self.still is None:
            self.still = Picture("Shaded surface")
            self._layout.insertWidget(0, self.still, 1)
            self._hint.setText("This display has no OpenGL, so the surface cannot be turned.")
        self.still.set(scan.cut_out(relief(scan.normals)))

    def _draw_mesh(self, scan: Scan) -> None:
        from pyqtgraph import opengl

        if self.view is None:
            self.view = named(opengl.GLViewWidget(), "Surface in 3D")
            self.view.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            self.view.setBackgroundColor(STAGE)
            self.view.opts["fov"] = _FIELD_OF_VIEW_DEG
            # In a native window of its own, or Qt would rebuild the main one and draw all of it through OpenGL.
            inside = column()
            holder = panel(inside)
            self._layout.insertWidget(0, holder, 1)
            holder.setAttribute(Qt.WidgetAttribute.WA_DontCreateNativeAncestors)
            holder.setAttribute(Qt.WidgetAttribute.WA_NativeWindow)
            inside.addWidget(self.view)
            self._hint.setText("Drag or use the arrow keys to turn it, and the wheel to come closer.")
        # pyqtgraph orbits about its z axis, so the face's "up" goes there and the nose points along x.
        vertices = np.ascontiguousarray((scan.vertices - scan.vertices.mean(0))[:, [2, 0, 1]])
        grey = relief(scan.surface.normals)[np.isfinite(scan.surface.depth)] / np.float32(255)
        colours = np.column_stack([grey, grey * 0.97, grey * 0.93, np.ones_like(grey)])
        mesh = opengl.MeshData(vertexes=vertices, faces=scan.triangles, vertexColors=colours)
        self.view.clear()
        self.view.addItem(opengl.GLMeshItem(meshdata=mesh, smooth=True, computeNormals=False))
        # The field of view is the horizontal one, and the face has to fit upright in a wide view too.
        reach = 0.6 * float(np.ptp(vertices[:, 2])) * max(self.width() / max(self.height(), 1), 1) + 1e-6
        self.view.setCameraPosition(
            distance=reach / np.tan(np.radians(_FIELD_OF_VIEW_DEG / 2)), elevation=4, azimuth=-28
        )
