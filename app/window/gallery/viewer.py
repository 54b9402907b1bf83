"""Every view of one stored capture."""

from PySide6.QtWidgets import QTabWidget, QWidget

from trilume.app.window.gallery.comparison import Comparison
from trilume.app.window.gallery.depth_view import DepthView
from trilume.app.window.gallery.orbit import Orbit
from trilume.app.window.gallery.relight import Relight
from trilume.app.window.gallery.scan import Scan
from trilume.app.window.widgets.controls import named, panel, row
from trilume.app.window.widgets.tiles import Tiles
from trilume.core import Array
from trilume.core.reconstruction import albedo_picture, normal_picture, relief

_NOTES = {
    "Relief": "The shape alone, as a plaster cast.",
    "Albedo": "The skin, free of shading.",
    "Normals": "Red faces right, green up.",
}


class Viewer(QTabWidget):
    """A photo has only its frame."""

    def __init__(self) -> None:
        super().__init__()
        named(self, "Views of the capture")
        self.scan: Scan | None = None
        self._frames, self._relief, self._maps = Tiles(), Tiles(1, _NOTES), Tiles(1, _NOTES)
        self.depth_view, self.relight, self.orbit, self.comparison = DepthView(), Relight(), Orbit(), Comparison()
        views: dict[str, QWidget] = {
            "Surface": panel(row((self._relief, 2), (self._maps, 1), spacing=12)),
            "Frames": self._frames,
            "Depth": self.depth_view,
            "Relight": self.relight,
            "3D": self.orbit,
            "Compare": self.comparison,
        }
        for name, view in views.items():
            view.setContentsMargins(0, 10, 0, 0)
            self.addTab(view, name)

    def set(self, frames: dict[str, Array], scan: Scan | None, caption: str) -> None:
        """Show another capture, in the same view."""
        self.scan = scan
        self._frames.set(frames)
        if scan is None:
            self.setCurrentWidget(self._frames)
        for index in range(self.count()):
            self.setTabEnabled(index, scan is not None or self.widget(index) is self._frames)
        if scan:
            maps = {
                "Albedo": albedo_picture(scan.albedo),
                "Normals": normal_picture(scan.normals),
            }
            self._relief.set({"Relief": scan.cut_out(relief(scan.normals))})
            self._maps.set({name: scan.cut_out(picture) for name, picture in maps.items()})
            for view in self.depth_view, self.relight, self.orbit:
                view.set(scan)
            self.comparison.set(scan.face, caption)
