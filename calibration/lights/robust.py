"""Least squares that a stain, a shadow or a finger does not throw off."""

import numpy as np

from trilume.core.arrays import Array


def robust_fit(design: Array, values: Array, ridge: Array | None = None) -> Array:
    """The x for which `design @ x` is nearest to most of `values`, by reweighting with Cauchy's loss.

    `ridge` draws each unknown towards zero, with the weight of that many values.
    """
    weights, penalty = np.ones(len(values)), 0 if ridge is None else np.diag(ridge)
    for _ in range(6):
        weighted = design.T * weights
        solution = np.linalg.lstsq(weighted @ design + penalty, weighted @ values, rcond=None)[0]
        errors = np.abs(values - design @ solution)
        weights = 1 / (1 + (errors / (3.5 * np.median(errors) + 1e-12)) ** 2) if len(values) else weights
    return solution
