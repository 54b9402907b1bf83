"""The jump-preserving integrator against one direct Poisson solve on the same mask."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from harness import Row, in_turn
from scipy import sparse
from scipy.sparse.linalg import spsolve

from trilume.core.arrays import Array
from trilume.core.devices.simulated.captures import render_scene, true_surface
from trilume.core.devices.simulated.scenes import Visitor
from trilume.core.devices.simulated.sheet import Placement
from trilume.core.reconstruction.depth.integration import integrate


def rows(quick: bool) -> Iterator[Row]:
    """On a turned head. The baseline's time leaves out building its matrix; ours leaves out nothing."""
    scene = Visitor(1, Placement(25))
    for size in [(128, 128)] if quick else [(128, 128), (256, 256), (640, 480)]:
        normals, depth = true_surface(scene, size=size)
        mask, camera = np.isfinite(depth), render_scene(scene, size=size).camera
        direct = partial(spsolve, *_poisson_system(normals, mask))
        ours, baseline = in_turn(partial(integrate, normals, mask, camera), direct, repeats=5)
        yield Row(f"Integrator, {mask.sum():,} pixels", ours, baseline, "one SciPy spsolve", at_most=1)


def _poisson_system(normals: Array, mask: Array) -> tuple[sparse.csc_array, Array]:
    number = np.cumsum(mask).reshape(mask.shape) - 1
    slopes = normals[..., :2] * [1, -1] / np.maximum(normals[..., 2:], 0.1)
    pixels, differences, rises = sparse.eye_array(mask.sum(), format="csr"), [], []
    for axis, (first, second) in enumerate([(np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1], np.s_[1:])]):
        both = mask[first] & mask[second]
        differences.append(pixels[number[second][both]] - pixels[number[first][both]])
        rises.append((slopes[first] + slopes[second])[both, axis] / 2)
    gradient = sparse.vstack(differences)
    return (gradient.T @ gradient + 1e-9 * pixels).tocsc(), gradient.T @ np.concatenate(rises)
