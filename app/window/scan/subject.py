"""What is being scanned: a capture or a normal map, with its mask."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from trilume.app.window.reading import Reading
from trilume.core import Array, InputError, Progress
from trilume.core.captures import IMAGE_SUFFIXES, Capture, fitted, read_camera
from trilume.core.faces import examine
from trilume.core.reconstruction import (
    Surface,
    interpret_normal_map,
    normal_picture,
    reconstruct,
    subject_mask,
    surface_of_normals,
)
from trilume.core.workflows import Pyramid, backdrop_of, face_mask, frames_of, in_millimetres


@dataclass(frozen=True, eq=False)
class ScanSubject:
    """Everything here is made off the UI thread."""

    name: str
    capture: Capture | None
    frames: dict[str, Array]
    backdrop: Pyramid
    """The picture that the mask is drawn on."""
    found_mask: Array
    surface: Callable[[Array | None, Progress], Surface]
    """Inside a mask or, with none, as the command line would have it."""
    notes: tuple[str, ...] = ()
    """What had to be inferred about the file."""

    def face_mask(self) -> Array:
        """The face alone."""
        examined = examine(self.capture) if self.capture else None
        if examined is None or examined.face is None:
            raise InputError("no face was found in this capture; draw the mask by hand")
        return face_mask(examined.face.pose, self.found_mask.shape)


def subject_of(capture: Capture, name: str) -> ScanSubject:
    """A capture, ready to be scanned."""

    def surface(mask: Array | None, progress: Progress) -> Surface:
        return in_millimetres(reconstruct(capture, mask, progress))

    return ScanSubject(name, capture, frames_of(capture), Pyramid(backdrop_of(capture)), subject_mask(capture), surface)


def read_subject(path: Path, reading: Reading, lights: Path | None = None) -> ScanSubject:
    """A capture's folder or `.lp` file, or else a single picture or array of normals."""
    if path.is_dir() or path.suffix.lower() not in {*IMAGE_SUFFIXES, ".npy"}:
        return subject_of(reading.capture(path, lights), (path if path.is_dir() else path.parent).name)
    normals, notes = interpret_normal_map(path)
    camera = fitted(read_camera(reading.camera), normals.shape) if reading.camera else None

    def surface(mask: Array | None, progress: Progress) -> Surface:
        return surface_of_normals(normals, mask, camera, progress)

    return ScanSubject(
        path.stem, None, {}, Pyramid(normal_picture(normals)), np.isfinite(normals[..., 2]), surface, notes
    )
