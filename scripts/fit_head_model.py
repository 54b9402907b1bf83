"""Derive assets/head_model.npz, from which the simulator makes its people, from ICT-FaceKit's head.

Usage: python scripts/fit_head_model.py DATA/face_model.npz

What no camera sees is dropped, short edges are collapsed, the neck is carried on into shoulders, and the origin is put
between the eyes. ICT-FaceKit is MIT licensed, copyright 2020 USC Institute for Creative Technologies.
"""

import heapq
import sys
from pathlib import Path

import numpy as np
from scipy.sparse import coo_matrix, csgraph

from trilume.core.arrays import Array, unit
from trilume.core.devices.simulated.people.model import EYES, MOUTH, SKIN, STEP_MM, TEETH
from trilume.core.devices.simulated.raster import vertex_normals
from trilume.core.triangles import rasterise

# For each ring of the torso: how far below the model's rim it is, and how many times wider and deeper.
TORSO = (12, 1.3, 1.12), (28, 1.58, 1.25), (50, 1.74, 1.35), (90, 1.82, 1.45), (170, 1.82, 1.5), (330, 1.75, 1.5)
TORSO_AXIS_MM = -108


def graph_of(triangles: Array, count: int) -> coo_matrix:
    return coo_matrix((np.ones(triangles.size), (triangles.ravel(), triangles[:, [1, 2, 0]].ravel())), (count, count))


def rim_of(triangles: Array) -> list[tuple[int, int]]:
    """The edges that have a triangle on one side only."""
    edges = {(a, b) for t in triangles.tolist() for a, b in zip(t, t[1:] + t[:1], strict=True)}
    return sorted(edge for edge in edges if edge[::-1] not in edges)


def in_sight(mean: Array, triangles: Array, source_part: Array) -> tuple[Array, Array]:
    """The triangles that can be seen from the front or the side, and the part that each vertex belongs to."""
    part = np.array([SKIN, SKIN, MOUTH, SKIN, MOUTH, TEETH, EYES])[source_part]
    pieces = csgraph.connected_components(graph_of(triangles, len(mean)), directed=False)[1]
    eyeballs = np.flatnonzero(part == EYES)
    corneas = pieces[eyeballs[[np.argmax(mean[eyeballs, 2] * (side * mean[eyeballs, 0] > 0)) for side in (-1, 1)]]]
    y, z = mean[:, 1], mean[:, 2]
    kept = np.select(
        [source_part == 3, part == EYES, part == TEETH],
        [z > 84, np.isin(pieces, corneas) & (z > 80), (z > 72) & (y > -47) & (y < -19)],
        True,
    )
    return triangles[kept[triangles].all(1)], part


def decimated(poses: Array, triangles: Array, shortest_mm: Array) -> Array:
    """Collapse edges that are short in all `poses` (poses, vertices, 3) into one of their ends, shortest first."""
    faces = dict(enumerate(triangles.tolist()))
    around: dict[int, set[int]] = {}
    for number, face in faces.items():
        for vertex in face:
            around.setdefault(vertex, set()).add(number)
    fixed = {vertex for edge in rim_of(triangles) for vertex in edge}

    def neighbours(vertex: int) -> set[int]:
        return {other for number in around[vertex] for other in faces[number]} - {vertex}

    def normals(corners: list[list[int]]) -> Array:
        a, b, c = poses[0][np.array(corners).T]
        return unit(np.cross(b - a, c - a))

    queue = [
        (np.linalg.norm(poses[:, a] - poses[:, b], axis=1).max() / shortest_mm[a], a, b)
        for a in around.keys() - fixed
        for b in neighbours(a)
    ]
    heapq.heapify(queue)
    while queue and (edge := heapq.heappop(queue))[0] < 1:
        _, gone, kept = edge
        if not (around[gone] and around[kept]) or len(neighbours(gone) & neighbours(kept)) != 2:
            continue
        staying = sorted(around[gone] - around[kept])
        moved = [[kept if vertex == gone else vertex for vertex in faces[number]] for number in staying]
        if (normals(moved) * normals([faces[number] for number in staying])).sum(1).min() < 0.75:
            continue
        for number in around[gone] & around[kept]:
            for vertex in faces.pop(number):
                around[vertex].discard(number)
        faces.update(zip(staying, moved, strict=True))
        around[kept] |= around[gone]
        around[gone] = set()
    return np.array(list(faces.values()))


def with_torso(mean: Array, triangles: Array) -> tuple[Array, Array, Array]:
    """The points and triangles with rings added below the neck, and the old vertex that each one moves with."""
    edges = np.array([edge for edge in rim_of(triangles) if mean[edge[0], 1] < -150])
    rim = np.unique(edges)
    points, faces, upper = [mean], [triangles], edges
    for drop, wider, deeper in TORSO:
        lower = sum(map(len, points)) + np.searchsorted(rim, edges)
        points.append((mean[rim] - (0, drop, TORSO_AXIS_MM)) * (wider, 1, deeper) + (0, 0, TORSO_AXIS_MM))
        faces += [np.c_[upper[:, ::-1], lower[:, 0]], np.c_[lower, upper[:, 1]]]
        upper = lower
    return np.concatenate(points), np.concatenate(faces), np.r_[np.arange(len(mean)), np.tile(rim, len(TORSO))]


def openness_of(points: Array, triangles: Array) -> Array:
    """Ambient occlusion: the share of the light from all round that reaches each vertex."""
    normals, reached, offered = vertex_normals(points, triangles), np.zeros(len(points)), np.zeros(len(points))
    for towards in unit(np.random.default_rng(0).standard_normal((600, 3))):
        right = unit(np.cross([0, 1, 0], towards))
        axes = np.array([right, np.cross(right, towards), -towards])
        nearest = np.full((1400, 1400), 1e9, np.float32)
        rasterise((points @ axes.T + 700).astype(np.float32), triangles, 0, nearest, np.empty(nearest.shape, np.int32))
        x, y, depth = ((points + normals) @ axes.T + 700).T
        weight = np.maximum(normals @ towards, 0)
        reached += weight * (depth < nearest[y.round().astype(int), x.round().astype(int)] + 1)
        offered += weight
    return reached / np.maximum(offered, 1e-6)


def main(source: Path) -> None:
    model = dict(np.load(source))
    mean, names = model["mean_mm"], model["expression_names"].tolist()
    identity, moves = model["identity_10um"] / 100, model["expression_10um"] / 100
    triangles, part = in_sight(mean, model["triangles"], model["part"])
    eyes = model["eyes"]
    identity -= identity[:, eyes.ravel()].mean(1, keepdims=True)
    mean = mean - mean[eyes.ravel()].mean(0)

    opened = mean + sum(moves[names.index(name)] for name in ("jawOpen", "eyeBlink_L", "eyeBlink_R"))
    shortest = np.select([part == MOUTH, part == TEETH, part == EYES, mean[:, 2] < -45], [6, 3.5, 2, 3], 1.6)
    triangles = decimated(np.array([mean, opened]), triangles, shortest)
    mean, triangles, parent = with_torso(mean, triangles)

    # A walk along the edges makes the steps from each vertex to the next small, and so the file.
    graph, order = graph_of(triangles, len(mean)).tocsr(), []
    pieces = csgraph.connected_components(graph, directed=False)[1]
    for piece in np.unique(pieces[triangles]):
        order += csgraph.depth_first_order(graph, np.argmax(pieces == piece), directed=False)[0].tolist()
    renumbered = np.zeros(len(mean), np.uint32)
    renumbered[order] = np.arange(len(order))
    mean, triangles, parent = mean[order].astype(np.float32), renumbered[triangles], parent[order]

    def packed(modes: Array) -> Array:
        steps = np.diff(np.round(modes[:, parent] / STEP_MM).transpose(0, 2, 1), prepend=0).astype(np.int32)
        folded = np.where(steps < 0, -2 * steps - 1, 2 * steps)
        return np.array([folded & 255, folded >> 8], np.uint8)

    target = Path(__file__).parents[1] / "assets" / "head_model.npz"
    np.savez_compressed(
        target,
        mean_mm=mean,
        triangles=triangles.astype(np.uint16),
        part=part[parent].astype(np.uint8),
        openness=openness_of(mean, triangles).astype(np.float16),
        identity=packed(identity),
        moves=packed(moves * (abs(moves).max(2, keepdims=True) > 0.03)),
        move_names=names,
    )
    print(f"{np.bincount(part[parent])} vertices, {len(triangles)} triangles, {target.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
