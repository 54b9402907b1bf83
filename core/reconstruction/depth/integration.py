"""Depth from normals, keeping the jumps where one part of a surface stands before another.

Each two neighbouring pixels say how much deeper one is than the other. Least squares would smear a jump over the whole
surface, so, as in bilateral normal integration (Cao et al. 2022), the pairs are reweighted until those that span a jump
let go. The weights here are one-sided: a surface can hide only what lies beyond the edge that it slopes away to, so a
pair gives way easily if the gap opens in that direction, and holds if it does not.
"""

from typing import NamedTuple

import cv2
import numpy as np

from trilume.core.arrays import Array, Box
from trilume.core.captures.camera import Camera, ray_slopes
from trilume.core.kernels import kernel
from trilume.core.progress import Progress, silent
from trilume.core.reconstruction.depth.multigrid import Graph, Multigrid

# The misfit, in pixels, at which a pair starts to let go, round by round.
_TOLERANCES = np.geomspace(2.4, 0.16, 8)
_FIRST_STEPS, _STEPS = 5, 3
_LEAST_FACING, _LEAST_CONFIDENCE, _LEAST_WEIGHT = np.array([0.02, 0.03, 1e-7], np.float32)
# A pair counts half where its normals are this far apart, or where the squares beside it have this much curl.
_CREASE, _CURL = np.array([0.3, 0.1], np.float32)
# How strongly a jump is favoured by the lean of the nearer pixel, of the farther one, and by the slope between them.
_NEAR_LEAN, _FAR_LEAN, _SLOPE = np.array([4, 2, 1.8], np.float32)
_ONE, _HUGE = np.array([1, 1e30], np.float32)


class _Pairs(NamedTuple):
    """For each edge of the graph."""

    rises: Array
    """How much deeper its head is than its tail, in pixels."""
    trust: Array
    yields_deeper: Array
    """The factor on its squared misfit where the head lies deeper still."""
    yields_nearer: Array


def integrate(
    normals: Array,
    mask: Array,
    camera: Camera | None = None,
    confidence: Array | None = None,
    progress: Progress = silent,
) -> Array:
    """Distance from the camera, NaN outside `mask`: up to a scale with a camera, else in pixels up to an offset.

    Normals that are NaN are bridged. Parts of the mask that do not touch are given the same mean depth.
    """
    depth = np.full(mask.shape, np.nan, np.float32)
    if not mask.any():
        return depth
    box = Box(*cv2.boundingRect(mask.astype(np.uint8))).slices
    inside, (ray_x, ray_y) = np.ascontiguousarray(mask[box], bool), ray_slopes(camera, mask.shape)
    aspect = np.ones(2) if camera is None else camera.focal_px / camera.matrix.diagonal()[:2]
    graph, pairs = _pairs(
        np.ascontiguousarray(normals[box], np.float32),
        inside,
        np.ones(inside.shape, np.float32) if confidence is None else np.ascontiguousarray(confidence[box], np.float32),
        ray_x[box[1]],
        ray_y[box[0]],
        aspect.astype(np.float32),
    )

    # In perspective the unknown is the focal length times the logarithm of depth, which rises in pixels likewise.
    levels, weights = np.zeros(len(graph.places), np.float32), pairs.trust + _LEAST_WEIGHT
    Multigrid(graph, weights).improve(levels, pairs.rises, _FIRST_STEPS)
    for done, tolerance in enumerate(_TOLERANCES, 1):
        _reweigh(graph, pairs, levels, tolerance, weights)
        Multigrid(graph, weights).improve(levels, pairs.rises, _STEPS)
        progress(done, len(_TOLERANCES))

    parts = cv2.connectedComponents(inside.view(np.uint8), connectivity=4)[1][inside] - 1
    levels -= (np.bincount(parts, levels) / np.bincount(parts)).astype(np.float32)[parts]
    depth[box][inside] = levels - levels.min() if camera is None else camera.focal_px * np.exp(levels / camera.focal_px)
    return depth


@kernel
def _pairs(
    normals: Array, inside: Array, confidence: Array, ray_x: Array, ray_y: Array, aspect: Array
) -> tuple[Graph, _Pairs]:
    rows, columns = inside.shape
    number, places = np.empty((rows, columns), np.uint32), np.empty((np.count_nonzero(inside), 2), np.int32)
    # Per pixel: the normal's lean to the right and downwards, how squarely it faces its ray, and its confidence.
    pixels, nodes = np.empty((len(places), 4), np.float32), 0
    for r in range(rows):
        for q in range(columns):
            if inside[r, q]:
                x, y, z = normals[r, q, 0], normals[r, q, 1], normals[r, q, 2]
                sure = confidence[r, q] + _LEAST_CONFIDENCE
                # Fast maths folds `isfinite` away; a comparison still fails for NaN.
                if not abs(x + y + z + sure) < _HUGE:
                    x, y, z, sure = np.float32(0), np.float32(0), _ONE, _LEAST_CONFIDENCE**2
                pixels[nodes, 0], pixels[nodes, 1] = x * aspect[0], -y * aspect[1]
                pixels[nodes, 2], pixels[nodes, 3] = max(z - x * ray_x[q] - y * ray_y[r], _LEAST_FACING), sure
                number[r, q], places[nodes, 0], places[nodes, 1] = nodes, r, q
                nodes += 1
    curl = _curl(pixels, number, inside)

    tails, heads = np.empty(2 * nodes, np.uint32), np.empty(2 * nodes, np.uint32)
    values, edges = np.empty((4, 2 * nodes), np.float32), 0
    for a in range(nodes):
        r, q = places[a, 0], places[a, 1]
        for axis in range(2):
            if r + axis < rows and q + 1 - axis < columns and inside[r + axis, q + 1 - axis]:
                b = number[r + axis, q + 1 - axis]
                rise, lean_a, lean_b = _rise(pixels, a, b, axis), pixels[a, axis], pixels[b, axis]
                dx, dy, dz = pixels[a, 0] - pixels[b, 0], pixels[a, 1] - pixels[b, 1], pixels[a, 2] - pixels[b, 2]
                # The mean of the two, leaning towards the more grazing one.
                facing = (pixels[a, 2] + pixels[b, 2]) / np.float32(2) - abs(dz) / np.float32(8)
                crease = _ONE + (dx * dx + dy * dy + dz * dz) / _CREASE**2
                twist = _ONE + ((curl[r + 1, q + 1] + curl[r + axis, q + 1 - axis]) * facing / _CURL) ** 2
                slope = _SLOPE * rise / np.sqrt(_ONE + rise * rise)
                tails[edges], heads[edges], values[0, edges] = a, b, rise
                values[1, edges] = facing**2 * min(pixels[a, 3], pixels[b, 3]) / (crease * twist)
                values[2, edges] = facing**2 * np.exp(_NEAR_LEAN * lean_a + _FAR_LEAN * lean_b + slope)
                values[3, edges] = facing**2 * np.exp(-_NEAR_LEAN * lean_b - _FAR_LEAN * lean_a - slope)
                edges += 1
    pairs = _Pairs(values[0][:edges], values[1][:edges], values[2][:edges], values[3][:edges])
    return Graph(tails[:edges], heads[:edges], places), pairs


@kernel
def _rise(pixels: Array, a: int, b: int, axis: int) -> float:
    """The chord between two points lies square to the sum of their normals: exactly so on a sphere."""
    return (pixels[a, axis] + pixels[b, axis]) / (pixels[a, 2] + pixels[b, 2])


@kernel
def _curl(pixels: Array, number: Array, inside: Array) -> Array:
    """By how much the rises fail to close around the square above and to the left of each pixel."""
    rows, columns = inside.shape
    curl = np.zeros((rows + 1, columns + 1), np.float32)
    for r in range(1, rows):
        for q in range(1, columns):
            if inside[r - 1, q - 1] and inside[r - 1, q] and inside[r, q - 1] and inside[r, q]:
                a, b, c, d = number[r - 1, q - 1], number[r - 1, q], number[r, q - 1], number[r, q]
                curl[r, q] = abs(
                    _rise(pixels, a, b, 0) + _rise(pixels, b, d, 1) - _rise(pixels, c, d, 0) - _rise(pixels, a, c, 1)
                )
    return curl


@kernel
def _reweigh(graph: Graph, pairs: _Pairs, levels: Array, tolerance: float, weights: Array) -> None:
    softness = np.float32(tolerance**-2)
    for e in range(len(weights)):
        weights[e] = levels[graph.heads[e]] - levels[graph.tails[e]] - pairs.rises[e]
    for e in range(len(weights)):
        misfit, deeper, nearer = weights[e], pairs.yields_deeper[e], pairs.yields_nearer[e]
        strain = _ONE + misfit * misfit * softness * (deeper if misfit > 0 else nearer)
        weights[e] = pairs.trust[e] / (strain * np.sqrt(strain)) + _LEAST_WEIGHT
