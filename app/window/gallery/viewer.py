"""Every view of one stored capture."""

from trilume.app.window.gallery.comparison import Comparison
from trilume.app.window.gallery.scan import FaceScan
from trilume.app.window.viewer.viewer import ScanViewer
from trilume.app.window.workers import Workers
from trilume.core import Array


class FaceViewer(ScanViewer):
    """Faces can also be compared. A photo has only its frame."""

    def __init__(self, workers: Workers) -> None:
        super().__init__(workers)
        self.comparison = Comparison()
        self.add_view("Compare", self.comparison)

    def set(self, frames: dict[str, Array], scan: FaceScan | None, caption: str) -> None:
        """Show another capture, in the same view."""
        self.set_frames(frames)
        if scan is None:
            self.tabs.setCurrentWidget(self.frames)
        self.allow(self.comparison, scan is not None)
        self.set_maps(scan.maps if scan else None)
        if scan:
            self.comparison.set(scan, caption)
