"""Where things stand before the simulated camera."""

from dataclasses import dataclass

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
