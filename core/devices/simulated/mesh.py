"""The one kind of surface that the simulator draws: painted triangles."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from trilume.core.arrays import Array
from trilume.core.devices.simulated.raster import vertex_normals
from trilume.core.devices.simulated.sheet import Placement


class Material(IntEnum):
    """What a pixel shows."""

    WALL = 0
    FACE = 1
    """Bare skin anywhere, with the brows, eyes and mouth."""
    HAIR = 2
    CLOTHES = 3
    CLEAR_LENS = 4
    GLASSES = 5
    DARK_LENS = 6
    MASK = 7
    FRINGE = 8
    BEARD = 9
    PROP = 10


@dataclass(frozen=True, eq=False)
class PaintedMesh:
    """Arrays are float32, but for the uint32 triangles, which run anticlockwise as seen from outside."""

    points_mm: Array
    normals: Array
    triangles: Array
    texels: Array
    """(vertices, 2): the column and row of `paint`."""
    paint: Array
    """(rows, columns, 6), as `coat` makes it."""
    openness: Array
    """(vertices,): the share of the room that each one sees."""
    slopes: Array = field(default_factory=lambda: np.zeros((0, 0, 2), np.float32))
    """Relief too fine for the triangles: its slope along the columns and the rows of `paint`."""
    shininess: float = 30
    """The Blinn-Phong exponent."""
    sheen: float = 0
    """The share of the highlight that is twice as broad."""
    glows: bool = False
    """Its colour is the light that it gives off."""
    transparent: bool = False
    """Its colour is the share of light that it lets in and out again."""
    casts_shadows: bool = False
    oversampling: int = 1
    """Samples across a pixel, for targets whose edges are measured."""

    def placed(self, placement: Placement) -> "PaintedMesh":
        """The mesh turned about its origin, which is then moved to the placement's position."""
        rotation = placement.rotation
        points = transformed(self.points_mm, np.c_[rotation, placement.position_mm])
        return replace(self, points_mm=points, normals=transformed(self.normals, rotation))


def transformed(vectors: Array, matrix: Array) -> Array:
    """(count, 3) vectors through a 3x3 or 3x4 matrix."""
    return cv2.transform(vectors[None], matrix)[0]


def coat(colour: ArrayLike, gloss: float = 0, translucency: float = 0, material: Material = Material.PROP) -> Array:
    """Paint from one linear RGB albedo, or from a picture of them.

    `gloss` is the height of a highlight, where matte white is 1; `translucency` is the share of red light that comes
    out a little way from where it went in.
    """
    colour = np.asarray(colour)
    paint = np.empty((*(colour.shape[:2] if colour.ndim == 3 else (2, 2)), 6), np.float32)
    paint[..., :3], paint[..., 3:] = colour, (gloss, translucency, material)
    return paint


def grid_mesh(points_mm: Array, paint: Array, **properties: Any) -> PaintedMesh:
    """A mesh through (rows, columns, 3) points, with the paint stretched over it.

    Seen from outside, rows run down and columns to the right.
    """
    triangles, shares = _grid(*points_mm.shape[:2])
    points = np.ascontiguousarray(points_mm, np.float32).reshape(-1, 3)
    texels = shares * np.array([paint.shape[1] - 1, paint.shape[0] - 1], np.float32)
    openness = np.ones(len(points), np.float32)
    return PaintedMesh(points, vertex_normals(points, triangles), triangles, texels, paint, openness, **properties)


def joined(meshes: list[PaintedMesh]) -> PaintedMesh:
    """Meshes that share their paint, as one."""
    starts = np.cumsum([0] + [len(mesh.points_mm) for mesh in meshes[:-1]]).tolist()
    return replace(
        meshes[0],
        points_mm=np.concatenate([mesh.points_mm for mesh in meshes]),
        normals=np.concatenate([mesh.normals for mesh in meshes]),
        triangles=np.concatenate([mesh.triangles + start for mesh, start in zip(meshes, starts, strict=True)]),
        texels=np.concatenate([mesh.texels for mesh in meshes]),
        openness=np.concatenate([mesh.openness for mesh in meshes]),
    )


@cache
def _grid(rows: int, columns: int) -> tuple[Array, Array]:
    corners = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1, 1)
    triangles = corners + np.array([(0, columns, 1), (1, columns, columns + 1)])
    shares = np.dstack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)))
    return triangles.reshape(-1, 3).astype(np.uint32), shares.reshape(-1, 2).astype(np.float32)
