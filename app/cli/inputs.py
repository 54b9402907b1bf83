"""Reading the captures and photos named on the command line."""

from pathlib import Path
from threading import Lock

from trilume.app.cli import output
from trilume.core.captures import Capture, Photo, Source, read_camera, read_capture, read_lamps, read_photo

_RESPONSES = {"linear": "linear", "srgb": "sRGB", "measured": "the measured curve of their rig"}


class Reader:
    """Reads inputs under one --camera, --lamps and --response, and says once which response it used. Thread-safe."""

    def __init__(self, camera: Path | None, lamps: Path | None, response: str | None) -> None:
        self.camera = read_camera(camera) if camera else None
        self.lamps_mm = read_lamps(lamps) if lamps else None
        self.response = response
        self._announced: set[str] = set()
        self._lock = Lock()

    def capture(self, path: Path) -> Capture:
        """A folder of frames, or its .lp file."""
        capture = read_capture(path, response=self.response, camera=self.camera, lamps_mm=self.lamps_mm)
        self._announce(capture)
        return capture

    def photo(self, path: Path) -> Photo:
        """One image."""
        photo = read_photo(path, response=self.response, camera=self.camera)
        self._announce(photo)
        return photo

    def _announce(self, source: Source) -> None:
        with self._lock:
            if source.response.name not in self._announced:
                self._announced.add(source.response.name)
                output.note(f"Response: frames read as {_RESPONSES[source.response.name]}.")
