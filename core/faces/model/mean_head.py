"""The average of ten rendered heads: the shape that faces are laid on."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from trilume.core.arrays import Array


@dataclass(frozen=True, eq=False)
class MeanHead:
    """An orthographic front view on a 1 mm grid; NaN outside the head."""

    height_mm: Array
    """Towards the camera, from the point between the eyes."""
    albedo: Array
    """Relative to the cheeks."""
    origin: tuple[int, int]
    """Column and row of the point between the eyes."""


@cache
def mean_head() -> MeanHead:
    """The head that `scripts/fit_mean_head.py` made."""
    with (files("trilume.assets") / "mean_head.npz").open("rb") as file, np.load(file) as stored:
        column, row = stored["origin"].tolist()
        return MeanHead(stored["height_mm"], stored["albedo"], (column, row))
