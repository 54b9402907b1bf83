"""Every view of one scan."""

from PySide6.QtWidgets import QTabWidget, QWidget

from trilume.app.window.viewer.depth_view import DepthView
from trilume.app.window.viewer.frames_view import FramesView
from trilume.app.window.viewer.orbit import Orbit
from trilume.app.window.viewer.relight import Relight
from trilume.app.window.viewer.surface_view import SurfaceView
from trilume.app.window.widgets.controls import Line, column, named
from trilume.app.window.workers import Workers
from trilume.core import Array
from trilume.core.workflows import ScanMaps


class ScanViewer(QWidget):
    """Tabs, over a line that gives the values under the cursor."""

    def __init__(self, workers: Workers) -> None:
        super().__init__()
        self.maps: ScanMaps | None = None
        self.tabs, self.readout = named(QTabWidget(), "Views of the scan"), Line(role="muted")
        self.surface_view, self.depth_view, self.relight = SurfaceView(), DepthView(), Relight()
        self.orbit, self.frames = Orbit(workers), FramesView()
        self._views = self.surface_view, self.depth_view, self.relight, self.orbit
        for name, view in zip(("Surface", "Depth", "Relight", "3D"), self._views, strict=True):
            self.add_view(name, view)
        for picture in self.surface_view.picture, self.depth_view.picture, self.relight.picture, self.orbit.picture:
            picture.pointed.connect(self._read)
        self.add_view("Frames", self.frames)
        self.setLayout(column((self.tabs, 1), self.readout, spacing=4))

    def add_view(self, name: str, view: QWidget) -> None:
        """One more tab."""
        view.setContentsMargins(0, 10, 0, 0)
        self.tabs.addTab(view, name)

    def allow(self, view: QWidget, allowed: bool) -> None:
        """Enable or disable a tab."""
        self.tabs.setTabEnabled(self.tabs.indexOf(view), allowed)

    def set_frames(self, frames: dict[str, Array]) -> None:
        """Show what was recorded; a normal map has no frames."""
        self.frames.set(frames)
        self.allow(self.frames, bool(frames))

    def set_maps(self, maps: ScanMaps | None) -> None:
        """Show another surface in the same tab, or none. In another unit, a surface keeps its zoom."""
        same = maps is not None and self.maps is not None and maps.body is self.maps.body
        self.maps = maps
        self.readout.clear()
        for view in self._views:
            view.set(maps)
        for view in self._views[::-1]:
            self.allow(view, maps is not None)
        if not same:
            for flat in self.surface_view, self.depth_view, self.relight:
                flat.picture.frame(*((maps.box, maps.body.shape) if maps else (None,)))

    def _read(self, place: Array | None) -> None:
        self.readout.setText("" if place is None or self.maps is None else self.maps.value_at(*place.tolist()))
