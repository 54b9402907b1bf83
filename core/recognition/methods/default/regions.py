"""The overlapping regions that each get their own LDA (Spreeuwers 2011), and where each lies in a signature."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from trilume.core.arrays import Array
from trilume.core.faces.model.grid import X_MM, Y_MM, mean_face
from trilume.core.faces.networks.sface import EMBEDDING_LENGTH
from trilume.core.filters import resized
from trilume.core.recognition.methods.default.features import BAND

CHANNELS = {"shape": slice(0, 2), "albedo": slice(2, 3)}


@dataclass(frozen=True)
class Region:
    """Both sides of a part of the face. Lengths and weights are tuned on `lobby`, `york` and `yale`."""

    cue: str
    name: str
    half_width_mm: float
    heights_mm: tuple[float, float]
    """From and to, up from the eyes."""
    lengths: tuple[int, int]
    """How many discriminants are kept of the symmetric and of the antisymmetric part."""
    weight: float
    """Within its cue."""
    clear_of_glasses: bool = False
    """Whether the band across the eyes is left out."""

    @property
    def key(self) -> str:
        """What its arrays are stored under."""
        return f"{self.cue}, {self.name}"


REGIONS = (
    Region("shape", "whole face", 70, (-110, 50), (234, 150), 0.42),
    Region("shape", "clear of glasses", 70, (-110, 50), (195, 120), 0.22, clear_of_glasses=True),
    Region("shape", "above the mouth", 70, (-48, 50), (165, 90), 0.18),
    Region("shape", "nose", 26, (-50, 20), (75, 30), 0.08),
    Region("shape", "eyes and brow", 70, (-14, 50), (105, 45), 0.06),
    Region("shape", "cheeks and mouth", 70, (-110, -18), (120, 60), 0.04),
    Region("albedo", "whole face", 70, (-110, 50), (80, 60), 0.6),
    Region("albedo", "above the mouth", 70, (-48, 50), (60, 40), 0.4),
)
LENGTHS = np.array([*(sum(region.lengths) for region in REGIONS), EMBEDDING_LENGTH])
"""Of the parts of a template's vector: one for each region, and last the appearance network's embedding."""
STARTS = LENGTHS.cumsum() - LENGTHS
CUES = "shape", "albedo", "appearance"
CUE_OF_PART = np.array([*(CUES.index(region.cue) for region in REGIONS), 2])
PART_WEIGHTS = np.array([*(region.weight for region in REGIONS), 1], np.float32)
_MEMBERSHIP = np.repeat(np.eye(len(LENGTHS), dtype=np.float32), LENGTHS, 0)


@cache
def cells_of(region: Region) -> Array:
    """bool (cells down, cells across / 2)."""
    x, y, face = (resized(whole, BAND)[:, : BAND[0] // 2] for whole in (X_MM, Y_MM, mean_face().region))
    glasses = region.clear_of_glasses & (-x > 6) & (y > -24) & (y < 22)
    return (
        ~glasses & (face > 0.3) & (-x < region.half_width_mm) & (y > region.heights_mm[0]) & (y < region.heights_mm[1])
    )


def values_in(region: Region, band: Array) -> Array:
    """(..., 2, values): a region's part of one `Features.band`, or of many."""
    return band.reshape(*band.shape[:-3], -1).take(_places(region), -1)


@cache
def _places(region: Region) -> Array:
    cells = cells_of(region)
    return np.arange(cells.size * 3).reshape(*cells.shape, 3)[cells, CHANNELS[region.cue]].ravel()


def part_sums(products: Array) -> Array:
    """(..., parts) from (..., a template's vector)."""
    return products @ _MEMBERSHIP


def unit_parts(vectors: Array) -> Array:
    """Each part at length one; a missing one stays zero."""
    return vectors * np.repeat(1 / np.sqrt(part_sums(vectors * vectors) + 1e-12), LENGTHS, -1)
