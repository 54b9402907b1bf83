"""The mean head, closed into a bust that can be seen from the side."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.faces.model.mean_head import mean_head
from trilume.core.filters import blurred

X_MM = np.arange(-100, 101, dtype=np.float32)
Y_MM = np.arange(120, -151, -1, dtype=np.float32)[:, None]
"""The front view on which faces are sculpted and painted; the origin is between the eyes."""

CROWN_MM = 108
# Height, then the half width of the bust there, the depth at which it is widest, and the depth of its front.
_OUTLINE_MM = np.array(
    [
        (-420, 215, -110, 25),
        (-260, 222, -110, 10),
        (-215, 205, -110, -12),
        (-188, 165, -110, -32),
        (-168, 108, -108, -45),
        (-150, 70, -102, -50),
        (-132, 57, -98, -45),
        (-100, 56, -88, 0),
        (-75, 63, -80, 0),
        (-50, 70, -76, 0),
        (-10, 75, -76, 0),
        (30, 77, -78, 10),
        (CROWN_MM, 77, -82, 8),
    ]
)


@dataclass(frozen=True, eq=False)
class Bust:
    """Rings of points from the crown down, each running from the back, across the face, to the back again."""

    points_mm: Array
    frontal: Array
    """1 where a point takes its shape and colour from the front view, fading to 0 at the sides."""

    def wrapped(self, front_view: Array) -> Array:
        """A map over `X_MM` and `Y_MM` at each point."""
        columns, rows = self.points_mm[..., 0] - X_MM[0], Y_MM[0] - self.points_mm[..., 1]
        return cv2.remap(front_view, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def ramp(values: Array, start: float, end: float) -> Array:
    """A smooth step from 0 at `start` to 1 at `end`."""
    share = np.clip((values - start) / (end - start), 0, 1)
    return share * share * (3 - 2 * share)


def spot(x_mm: float, y_mm: float, width_mm: float, height_mm: float) -> Array:
    """A Gaussian on the front view, with its mirror image."""
    across = np.exp(-0.5 * ((X_MM - x_mm) / width_mm) ** 2)
    return (across + across[::-1] if x_mm else across) * np.exp(-0.5 * ((Y_MM - y_mm) / height_mm) ** 2)


@cache
def mean_bust() -> Bust:
    """The mean face, blended at its rim into a plain skull, neck and shoulders."""
    dome = 30 + (CROWN_MM - 30) * np.sin(np.linspace(np.pi / 2, 0, 50, endpoint=False))
    y = np.r_[dome, np.arange(30, -125, -1.0), np.arange(-125, -220, -2.5), np.arange(-220, -421, -20.0)][:, None]
    back = np.linspace(105, 180, 13)[1:]
    angle = np.radians(np.r_[-back[::-1], -105:-45:2.0, -45:45:0.75, 45:105.1:2.0, back])
    half_width, middle, front = (
        np.mean([np.interp(y + shift, _OUTLINE_MM[:, 0], column) for shift in range(-10, 11)], 0)
        for column in _OUTLINE_MM.T[1:]
    )
    rounding = np.sqrt(np.maximum(1 - (np.maximum(y - 30, 0) / (CROWN_MM - 30)) ** 2, 0))
    reach = np.where(np.cos(angle) > 0, front - middle, np.interp(y, (-110, -50, 10), (55, 70, 100)))
    x, z = half_width * rounding * np.sin(angle), middle + reach * rounding * np.cos(angle)

    frontal = ramp(np.degrees(abs(angle)), 88, 58) * ramp(y, 92, 62) * ramp(y, -150, -130)
    plain = Bust(np.dstack(np.broadcast_arrays(x, y, z)).astype(np.float32), frontal.astype(np.float32))
    z += frontal * (plain.wrapped(_mean_height()) - z)

    # An ear is a ridge that stands out most along its back edge, around a hollow.
    ear_z = (z + 90 + 0.2 * (y + 20)) / 15
    ring = np.hypot(ear_z, (y + 19) / 29)
    x += np.sign(x) * ramp(ring, 1.1, 0.8) * (9 - 7 * ear_z - 6 * ramp(ring, 0.8, 0.3))
    return Bust(np.dstack(np.broadcast_arrays(x, y, z)).astype(np.float32), plain.frontal)


def _mean_height() -> Array:
    """The mean head on the front view, without the specks that averaging leaves on the lips and the rim."""
    head = mean_head()
    height = np.nan_to_num(
        head.height_mm[head.origin[1] - Y_MM.astype(int), head.origin[0] + X_MM.astype(int)], nan=-90
    )
    rim = ramp(np.hypot(X_MM / 62, (Y_MM + 10) / 92), 0.92, 1.1)
    lips = np.minimum(2 * spot(0, -69, 26, 6), 1)
    height += lips * (blurred(cv2.medianBlur(height, 5), 1.2) - height)
    return height + rim * (blurred(height, 2.5) - height)
