"""Weighted least squares on the differences between neighbouring pixels, by conjugate gradients with multigrid.

Each coarser graph merges the nodes of a 2x2 block, but only along strong edges. A depth jump therefore stays open on
every level, and a part that hangs by a few edges moves as one in a single cycle, where a plain pyramid would stall.
"""

from typing import NamedTuple

import numpy as np

from trilume.core.arrays import Array
from trilume.core.kernels import kernel

_STRONG = 0.24


class Graph(NamedTuple):
    """Edges as uint32 pairs of nodes, with `tails` sorted and each below its head."""

    tails: Array
    heads: Array
    places: Array
    """int32 (nodes, 2): each node's row and column."""


class _Level(NamedTuple):
    tails: Array
    heads: Array
    weights: Array
    inverse_degree: Array
    parents: Array
    """Each node's node on the next level."""
    merged: Array
    """Each edge's edge on the next level, or one past the last where it lies within a node."""


class Multigrid:
    """A solver for one graph whose weights change from solve to solve."""

    def __init__(self, graph: Graph, weights: Array) -> None:
        """Merge nodes to suit `weights`. The array is shared: each solve reads it anew."""
        self._levels: list[_Level] = []
        while len(graph.tails):
            parents, merged, coarse = _coarsened(graph, weights)
            level = _Level(graph.tails, graph.heads, weights, np.empty(len(parents), np.float32), parents, merged)
            graph, weights = coarse, np.empty(len(coarse.tails), np.float32)
            _pass_down_weights(level, weights)
            self._levels.append(level)

    def improve(self, values: Array, differences: Array, steps: int) -> None:
        """Bring `values[heads] - values[tails]` nearer to `differences`, in place."""
        if not self._levels:
            return
        below = [level.weights for level in self._levels[1:]]
        for level, weights in zip(self._levels, [*below, np.empty(0, np.float32)], strict=True):
            _pass_down_weights(level, weights)
        finest = self._levels[0]
        residual, direction, product = _residual(finest, values, differences), np.zeros_like(values), 0.0
        for _ in range(steps):
            product = _conjugate_step(finest, values, residual, direction, self._cycle(0, residual), product)

    def _cycle(self, depth: int, residual: Array) -> Array:
        if depth == len(self._levels):
            return np.zeros_like(residual)
        guess, left = _descend(self._levels[depth], residual)
        _ascend(self._levels[depth], residual, guess, self._cycle(depth + 1, left))
        return guess


@kernel
def _root(leaders: Array, node: int) -> int:
    while leaders[node] != node:
        leaders[node] = leaders[leaders[node]]
        node = leaders[node]
    return node


@kernel
def _coarsened(graph: Graph, weights: Array) -> tuple[Array, Array, Graph]:
    tails, heads, places = graph
    nodes = len(places)
    strongest, leaders = np.zeros(nodes, np.float32), np.arange(nodes, dtype=np.uint32)
    for e in range(len(tails)):
        strongest[tails[e]] = max(strongest[tails[e]], weights[e])
        strongest[heads[e]] = max(strongest[heads[e]], weights[e])
    for e in range(len(tails)):
        a, b = tails[e], heads[e]
        if (places[a, 0] ^ places[b, 0]) | (places[a, 1] ^ places[b, 1]) < 2:
            weaker, stronger = min(strongest[a], strongest[b]), max(strongest[a], strongest[b])
            # Each node joins along its strongest edge at least, so every level is smaller; NaN joins too.
            if not weights[e] < min(_STRONG * stronger, weaker):
                first, second = _root(leaders, a), _root(leaders, b)
                leaders[max(first, second)] = min(first, second)
    parents, coarse_places, count = np.empty(nodes, np.uint32), np.empty_like(places), 0
    for node in range(nodes):
        if leaders[node] == node:
            parents[node], coarse_places[count, 0], coarse_places[count, 1] = (
                count,
                places[node, 0] // 2,
                places[node, 1] // 2,
            )
            count += 1
        else:
            parents[node] = parents[leaders[node]]
    merged, coarse_tails, coarse_heads = _merged_edges(tails, heads, parents, count)
    return parents, merged, Graph(coarse_tails, coarse_heads, coarse_places[:count].copy())


@kernel
def _merged_edges(tails: Array, heads: Array, parents: Array, nodes: int) -> tuple[Array, Array, Array]:
    """Sort the edges between parents by counting, and give those between the same two parents one number."""
    starts = np.zeros(nodes + 1, np.uint32)
    for e in range(len(tails)):
        a, b = parents[tails[e]], parents[heads[e]]
        starts[min(a, b) + 1] += a != b
    for node in range(nodes):
        starts[node + 1] += starts[node]
    order = np.empty(starts[nodes], np.uint32)
    for e in range(len(tails)):
        a, b = parents[tails[e]], parents[heads[e]]
        if a != b:
            order[starts[min(a, b)]] = e
            starts[min(a, b)] += 1
    merged, latest = np.full(len(tails), len(order), np.uint32), np.zeros(nodes, np.uint32)
    new_tails, new_heads, count = np.empty_like(order), np.empty_like(order), 0
    for e in order:
        a, b = parents[tails[e]], parents[heads[e]]
        a, b = min(a, b), max(a, b)
        if latest[b] >= count or new_tails[latest[b]] != a or new_heads[latest[b]] != b:
            new_tails[count], new_heads[count], latest[b] = a, b, count
            count += 1
        merged[e] = latest[b]
    for e in range(len(merged)):
        merged[e] = min(merged[e], count)
    return merged, new_tails[:count].copy(), new_heads[:count].copy()


@kernel
def _pass_down_weights(level: _Level, coarse: Array) -> None:
    """Fill in the level's degrees, and the next level's weights."""
    tails, heads, weights, degree, _, merged = level
    degree[:] = 0
    for e in range(len(tails)):
        degree[tails[e]] += weights[e]
        degree[heads[e]] += weights[e]
    for node in range(len(degree)):
        degree[node] = 1 / degree[node] if degree[node] > 0 else 0
    coarse[:] = 0
    for e in range(len(tails)):
        if merged[e] < len(coarse):
            # An edge as strong as its neighbours counts about half, as on a grid of twice the spacing.
            # A weak one is all that holds two parts together, and counts whole.
            share = weights[e] * min(degree[tails[e]], degree[heads[e]])
            coarse[merged[e]] += weights[e] / (np.float32(1) + np.float32(3.5) * share)


@kernel
def _residual(level: _Level, values: Array, differences: Array) -> Array:
    residual = np.zeros_like(values)
    for e in range(len(level.tails)):
        a, b = level.tails[e], level.heads[e]
        flow = level.weights[e] * (differences[e] - (values[b] - values[a]))
        residual[b] += flow
        residual[a] -= flow
    return residual


@kernel
def _descend(level: _Level, residual: Array) -> tuple[Array, Array]:
    """A forward Gauss-Seidel sweep from zero, and what it leaves of the residual, summed for the next level."""
    tails, heads, weights, inverse, parents, _ = level
    guess, left = residual.copy(), np.zeros(parents.max() + 1, np.float32)
    for e in range(len(tails)):
        guess[heads[e]] += weights[e] * inverse[tails[e]] * guess[tails[e]]
    for node in range(len(guess)):
        guess[node] *= inverse[node]
    for e in range(len(tails)):
        left[parents[tails[e]]] += weights[e] * guess[heads[e]]
    return guess, left


@kernel
def _ascend(level: _Level, residual: Array, guess: Array, correction: Array) -> None:
    """Add the next level's correction, and sweep backwards."""
    tails, heads, weights, inverse, parents, _ = level
    total = residual.copy()
    for node in range(len(guess)):
        guess[node] += correction[parents[node]]
    for e in range(len(tails)):
        total[heads[e]] += weights[e] * guess[tails[e]]
    for node in range(len(guess)):
        guess[node] = total[node] * inverse[node]
    tails, heads, weights = tails[::-1], heads[::-1], weights[::-1]
    for e in range(len(tails)):
        guess[tails[e]] += weights[e] * inverse[tails[e]] * guess[heads[e]]


@kernel
def _conjugate_step(
    level: _Level, values: Array, residual: Array, direction: Array, guess: Array, last: float
) -> float:
    """One step along `guess` made conjugate to the last direction; `guess` is used up."""
    product = 0.0
    for node in range(len(values)):
        product += residual[node] * guess[node]
    keep = np.float32(product / last if last > 0 else 0)
    for node in range(len(values)):
        direction[node], guess[node] = guess[node] + keep * direction[node], 0
    energy = 0.0
    for e in range(len(level.tails)):
        a, b = level.tails[e], level.heads[e]
        rise = direction[b] - direction[a]
        guess[b] += level.weights[e] * rise
        guess[a] -= level.weights[e] * rise
        energy += level.weights[e] * rise * rise
    step = np.float32(product / energy if energy > 0 and product > 0 else 0)
    for node in range(len(values)):
        values[node] += step * direction[node]
        residual[node] -= step * guess[node]
    return product
