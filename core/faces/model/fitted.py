"""The arrays that the scripts fit to rendered people, as they ship in `assets`."""

import zlib
from functools import cache
from importlib.resources import files
from io import BytesIO
from typing import NamedTuple

import numpy as np

from trilume.core.arrays import Array


class FittedArrays(NamedTuple):
    """The contents of one file."""

    arrays: dict[str, Array]
    checksum: int


@cache
def fitted_arrays(name: str) -> FittedArrays:
    """`assets/NAME.npz`, in single precision."""
    content = (files("trilume.assets") / f"{name}.npz").read_bytes()
    with np.load(BytesIO(content)) as stored:
        return FittedArrays({key: stored[key].astype(np.float32) for key in stored.files}, zlib.crc32(content))


def log_odds(name: str, question: str, evidence: Array) -> float:
    """The answer of a logistic regression in `assets/NAME.npz`, whose last weight is its constant."""
    weights = fitted_arrays(name).arrays[question]
    return float(weights[:-1] @ evidence + weights[-1])
