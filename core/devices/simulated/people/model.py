"""The morphable head that `scripts/fit_head_model.py` derives from ICT-FaceKit. See assets/head_model.LICENSE."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from trilume.core.arrays import Array

SKIN, MOUTH, TEETH, EYES = range(4)
STEP_MM = 0.01


@dataclass(frozen=True, eq=False)
class Part:
    """Some of the head's vertices, and the triangles between them in their own numbering."""

    vertices: Array
    triangles: Array
    mean_mm: Array
    openness: Array


@dataclass(frozen=True, eq=False)
class HeadModel:
    """A bust that faces +z, with the origin midway between the middles of the eye openings."""

    mean_mm: Array
    identities: Array
    """int16 (100, vertices, 3) in units of `STEP_MM`, for standard normal weights."""
    moves: dict[str, Array]
    """int16 (vertices, 3) in units of `STEP_MM` for each move of the face, at a weight of 1."""
    parts: tuple[Part, ...]
    """`SKIN`, `MOUTH`, `TEETH` and `EYES`."""


@cache
def head_model() -> HeadModel:
    """The model, read once."""
    with (files("trilume.assets") / "head_model.npz").open("rb") as file, np.load(file) as stored:
        mean, triangles, openness = stored["mean_mm"], stored["triangles"], stored["openness"].astype(np.float32)
        part_of_triangle, parts = stored["part"][triangles].min(1), []
        for part in SKIN, MOUTH, TEETH, EYES:
            vertices, corners = np.unique(triangles[part_of_triangle == part], return_inverse=True)
            parts.append(Part(vertices, corners.reshape(-1, 3).astype(np.uint32), mean[vertices], openness[vertices]))
        moves = dict(zip(stored["move_names"].tolist(), _unpacked(stored["moves"]), strict=True))
        return HeadModel(mean, _unpacked(stored["identity"]), moves, tuple(parts))


def _unpacked(packed: Array) -> Array:
    """Modes are stored as steps from vertex to vertex: low bytes, then high bytes, with the sign in the lowest bit."""
    folded = packed[0] | packed[1].astype(np.int16) << 8
    steps = (folded >> 1) ^ -(folded & 1)
    return np.ascontiguousarray(steps.cumsum(-1, np.int16).transpose(0, 2, 1))
