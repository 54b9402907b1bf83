"""The one kind of surface that the simulator draws: a grid of points."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from trilume.core.arrays import Array

DISTANCE_MM = 560.0
"""How far from the lens things stand unless they are put elsewhere."""


@dataclass(frozen=True)
class Placement:
    """Where a thing stands, in mm from the lens (x right, y up, z towards the camera), and how it is turned."""

    yaw_deg: float = 0
    """Positive: facing the image's right."""
    pitch_deg: float = 0
    """Positive: facing up."""
    roll_deg: float = 0
    """Positive: anticlockwise in the image."""
    position_mm: tuple[float, float, float] = (0, 0, -DISTANCE_MM)

    @property
    def rotation(self) -> Array:
        """From the thing's own axes to the camera's."""
        turns = np.radians(np.diag([-self.pitch_deg, self.yaw_deg, self.roll_deg]))
        pitch, yaw, roll = (cv2.Rodrigues(turn)[0] for turn in turns)
        return roll @ yaw @ pitch


@dataclass(frozen=True, eq=False)
class Sheet:
    """float32 maps of (rows, columns, 3). Seen from its outside, rows run down and columns to the right."""

    points_mm: Array
    colour: Array
    """Linear RGB albedo or, for a sheet that glows, the light that it gives off."""
    gloss: float = 0
    """The height of a highlight, where matte white is 1."""
    shininess: float = 30
    """The Blinn-Phong exponent."""
    glows: bool = False
    casts_shadows: bool = False
    oversampling: int = 1
    """Samples across a pixel, for targets whose edges are measured."""

    def placed(self, placement: Placement) -> "Sheet":
        """The sheet turned about its origin, which is then moved to the placement's position."""
        return replace(self, points_mm=cv2.transform(self.points_mm, np.c_[placement.rotation, placement.position_mm]))
