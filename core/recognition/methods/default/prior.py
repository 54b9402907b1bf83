"""What the package knows of faces before anyone is enrolled; `scripts/fit_prior.py` makes it from rendered heads."""

import zlib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from io import BytesIO

import numpy as np

from trilume.core.arrays import Array, unit


@dataclass(frozen=True, eq=False)
class Whitener:
    """Takes the mean from a feature vector, and shrinks the directions in which it varies for no good reason."""

    mean: Array
    directions: Array
    """Orthonormal rows."""
    shrink: Array
    """The share taken off along each."""

    def __call__(self, features: Array) -> Array:
        """Unit vectors, one for each along the last axis."""
        centred = features - self.mean
        return unit(centred - (centred @ self.directions.T * self.shrink) @ self.directions)


@dataclass(frozen=True, eq=False)
class Prior:
    """The fitted face model."""

    whiteners: dict[str, Whitener]
    """By cue."""
    strangers: dict[str, Array]
    """By kind of comparison: the centre and width of the normal curve that fits the upper tail of strangers' scores."""
    fingerprint: str


@cache
def prior() -> Prior:
    """The model that ships with the package."""
    content = (files("trilume.assets") / "prior.npz").read_bytes()
    with np.load(BytesIO(content)) as stored:
        arrays = {name: stored[name].astype(np.float32) for name in stored.files}
    cues = [name.removesuffix("_mean") for name in arrays if name.endswith("_mean")]
    return Prior(
        {cue: Whitener(*(arrays[f"{cue}_{part}"] for part in ("mean", "directions", "shrink"))) for cue in cues},
        {name.removeprefix("strangers_"): tail for name, tail in arrays.items() if name.startswith("strangers_")},
        f"{zlib.crc32(content):08x}",
    )
