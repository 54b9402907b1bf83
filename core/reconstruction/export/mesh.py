"""Triangle meshes of a surface: an open sheet, or a solid with a flat back."""

from dataclasses import dataclass

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.errors import InputError
from trilume.core.reconstruction.depth.body import STEEPEST
from trilume.core.reconstruction.surface import Surface

MESH_VERTICES = 1_000_000
_MOST_EXAGGERATION = 1000
_BASE = 0.03
"""A solid's least thickness, as a share of its longest side."""
_TOP_LEFT, _TOP_RIGHT, _BOTTOM_LEFT, _BOTTOM_RIGHT = np.s_[:-1, :-1], np.s_[:-1, 1:], np.s_[1:, :-1], np.s_[1:, 1:]
_HALVES = (_TOP_LEFT, _BOTTOM_LEFT, _TOP_RIGHT), (_TOP_RIGHT, _BOTTOM_LEFT, _BOTTOM_RIGHT)


@dataclass(frozen=True, eq=False)
class Mesh:
    """In the surface's unit, with the middle of its bounding box at the origin: x right, y up, z towards the camera."""

    vertices: Array
    """float32 (vertices, 3)."""
    triangles: Array
    """int32 (triangles, 3), anticlockwise from outside."""
    pixels: Array
    """int32 (vertices, 2): the column and row of the surface's maps that each vertex lies on."""
    centre: Array
    """Added to the vertices, it gives `Surface.points`, unless the relief is exaggerated."""


def surface_mesh(
    surface: Surface, solid: bool = False, most_vertices: int = MESH_VERTICES, exaggeration: float = 1
) -> Mesh:
    """The surface's body, on every pixel or on every second, third or further one to stay within `most_vertices`.

    A sheet is open at depth jumps. A solid is one watertight body: the largest piece, walled down to a flat back.
    `exaggeration` multiplies the relief, but not the thickness of a solid's base.
    """
    if not 0 < exaggeration <= _MOST_EXAGGERATION:
        raise InputError(
            f"the relief is multiplied by a number above 0 and up to {_MOST_EXAGGERATION}, not {exaggeration}"
        )
    step = max(int(np.ceil(np.sqrt(np.count_nonzero(surface.body) / most_vertices))), 1)
    depth = np.where(surface.body[::step, ::step], surface.depth[::step, ::step], np.float32(np.nan))
    number = np.arange(depth.size, dtype=np.int32).reshape(depth.shape)
    if solid:
        depth, triangles = _solid(depth, number)
    else:
        width = step * (surface.pixel_size if surface.camera is None else depth / surface.camera.focal_px)
        triangles = _sheet(depth, number, np.broadcast_to(STEEPEST * width, depth.shape))
    if not len(triangles):
        raise InputError("the surface is too small or too thin for a mesh")

    used = np.zeros(2 * depth.size, bool)
    used[triangles] = True
    behind, place = np.divmod(np.flatnonzero(used), depth.size)
    rows, columns = np.divmod(place, depth.shape[1])
    pixels, depths = (step * np.stack([columns, rows], -1)).astype(np.int32), depth[rows, columns]
    vertices = surface.points(pixels[:, 0], pixels[:, 1], depths)
    if solid:
        # The back lies along the camera's rays, so that no wall can cut through the front.
        depths[behind > 0] = depths.max() + _BASE * np.ptp(vertices, axis=0).max() / exaggeration
        vertices = surface.points(pixels[:, 0], pixels[:, 1], depths)
    centre = np.array([(axis.min() + axis.max()) / 2 for axis in vertices.T])
    return Mesh(
        ((vertices - centre) * (1, 1, exaggeration)).astype(np.float32),
        (np.cumsum(used, dtype=np.int32) - 1)[triangles],
        pixels,
        centre,
    )


def _sheet(depth: Array, number: Array, jump: Array) -> Array:
    triangles = []
    for corners in _HALVES:
        a, b, c = (depth[corner] for corner in corners)
        joined = np.maximum(np.maximum(a, b), c) - np.minimum(np.minimum(a, b), c) <= jump[corners[0]]
        triangles.append(np.stack([number[corner][joined] for corner in corners], -1))
    return np.concatenate(triangles)


def _solid(depth: Array, number: Array) -> tuple[Array, Array]:
    """The depths with pinholes closed, and the triangles. A vertex of the back has its front's number plus the size."""
    depth = _without_pinholes(depth)
    known = np.isfinite(depth)
    squares = _one_piece(known[_TOP_LEFT] & known[_TOP_RIGHT] & known[_BOTTOM_LEFT] & known[_BOTTOM_RIGHT])
    front = np.concatenate([np.stack([number[corner][squares] for corner in half], -1) for half in _HALVES])
    triangles, around, back = [front, _back(squares, number) + depth.size], np.pad(squares, 1), depth.size
    for beside, start, end in (
        (around[1:-1, :-2], _TOP_LEFT, _BOTTOM_LEFT),
        (around[2:, 1:-1], _BOTTOM_LEFT, _BOTTOM_RIGHT),
        (around[1:-1, 2:], _BOTTOM_RIGHT, _TOP_RIGHT),
        (around[:-2, 1:-1], _TOP_RIGHT, _TOP_LEFT),
    ):
        a, b = number[start][squares & ~beside], number[end][squares & ~beside]
        triangles += [np.stack([b, a, a + back], -1), np.stack([b, a + back, b + back], -1)]
    return depth, np.concatenate(triangles)


def _back(squares: Array, number: Array) -> Array:
    """Triangles that face away and cover the squares. The back is flat, so it needs only the vertices on their rim.

    Each run of squares along a row is two fans: over its upper edge from the lower left, and the reverse.
    """
    around = np.pad(squares, 1)
    rim = ~(around[_TOP_LEFT] & around[_TOP_RIGHT] & around[_BOTTOM_LEFT] & around[_BOTTOM_RIGHT])
    begins, ends = squares & ~around[1:-1, :-2], squares & ~around[1:-1, 2:]
    run = np.cumsum(begins, dtype=np.int32).reshape(squares.shape) - 1
    fans = []
    for left, right, apexes, order in (
        (_TOP_LEFT, _TOP_RIGHT, number[_BOTTOM_LEFT][begins], 1),
        (_BOTTOM_LEFT, _BOTTOM_RIGHT, number[_TOP_RIGHT][ends], -1),
    ):
        first, last = squares & rim[left], squares & rim[right]
        fans.append(np.stack([number[left][first], number[right][last], apexes[run[first]]], -1)[:, ::order])
    return np.concatenate(fans)


def _without_pinholes(depth: Array) -> Array:
    """Holes of under a hundredth of the area are filled from their rims; the handle of a cup stays open."""
    missing = np.pad(np.isnan(depth), 1, constant_values=True)
    _, holes, stats, _ = cv2.connectedComponentsWithStats(missing.view(np.uint8), connectivity=4)
    small = stats[:, cv2.CC_STAT_AREA] < 0.01 * np.count_nonzero(~missing)
    small[[0, holes[0, 0]]] = False
    depth = np.pad(depth, 1, constant_values=np.nan)
    rows, columns = np.nonzero(np.take(small, holes.astype(np.intp)))
    while len(rows):
        rim = np.stack([depth[rows + down, columns + right] for down, right in ((0, 1), (1, 0), (0, -1), (-1, 0))])
        reached = np.isfinite(rim).any(0)
        depth[rows[reached], columns[reached]] = np.nanmean(rim[:, reached], 0)
        rows, columns = rows[~reached], columns[~reached]
    return depth[1:-1, 1:-1]


def _one_piece(squares: Array) -> Array:
    """The largest piece, with no two squares that touch at a corner alone: four walls would share that edge."""
    while squares.any():
        _, pieces, stats, _ = cv2.connectedComponentsWithStats(squares.view(np.uint8), connectivity=4)
        squares = pieces == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
        a, b, c, d = squares[_TOP_LEFT], squares[_TOP_RIGHT], squares[_BOTTOM_LEFT], squares[_BOTTOM_RIGHT]
        pinched = (a == d) & (b == c) & (a != b)
        if not pinched.any():
            break
        a[pinched] = False
        b[pinched] = False
    return squares
