"""What a camera recorded, with the calibration that it was recorded under."""

from dataclasses import dataclass, field

from trilume.core.arrays import Array
from trilume.core.captures.camera import Camera
from trilume.core.captures.lights import Lights
from trilume.core.captures.response import Response


@dataclass(frozen=True, eq=False)
class Capture:
    """One frame per light, as recorded: uint8 or uint16, (lights, rows, columns) with a last axis for RGB."""

    frames: Array
    lights: Lights
    ambient: Array | None = None
    """The frame with all lights off."""
    camera: Camera | None = None
    """Fitted to the frames' size; without it the view is orthographic."""
    response: Response = field(default_factory=Response)
    mask: Array | None = None
    """Where the subject is, for a data set that says so."""

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns of each frame."""
        return self.frames.shape[1], self.frames.shape[2]


@dataclass(frozen=True, eq=False)
class Photo:
    """A single picture under unknown light."""

    pixels: Array
    camera: Camera | None = None
    response: Response = field(default_factory=Response)


Source = Capture | Photo
