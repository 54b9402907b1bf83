"""Corrections to where the lamps stand from the subject, found from the capture itself.

A lamp that is not where it is said to be shears the normals, which gives them curl, and makes the albedo vary with the
slope.
"""

from collections.abc import Callable

import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.reconstruction.normals.evidence import Evidence
from trilume.core.reconstruction.normals.relaxation import Finish, Grid, Priors, curl, relax

_PIXELS = 4000
_LEAST_SQUARES = 100
_PRIORS = Priors(smooth=0.0, crease=1.0, even=20.0, mark=0.05, integrable=0.0, jump=1.0, outlier=np.inf)
# In a lamp's gain and, in radians, in its direction. The frames tell gains apart poorly, so these are held tighter.
_LAMP_ERROR = 0.0125, 0.05, 0.05
_DISTANCE_ERROR = 0.3
_GOOD_SPREAD = 0.4
# The errors of neighbouring squares are far from independent, so all together count as only so many: curl, then albedo.
# Curl says next to nothing of distance, which mostly stretches the surface.
_WORTH_FOR_LAMPS, _WORTH_FOR_DISTANCE = np.array([[30], [80], [80]]), np.array([[0], [80], [80]])
_ROUNDS = 4
_NUDGE = 0.01


def adjusted_lamps(evidence: Evidence, finish: Finish, measured: bool) -> Array:
    """The `lighting.lamp_table` that best suits the frames, near the given one; nearer still if that was `measured`.

    With more than three lamps their errors average out, and they are left alone.
    """
    lamps, centre = evidence.lamps, np.array([0, 0, -evidence.distance_mm.mean()])
    if len(lamps) > 3:
        return lamps
    # Where the lamps lie almost in one plane, the least move of one swings the normals far.
    spread = np.linalg.svd(unit(lamps[:, :3] - centre))[1][-1]
    errors = np.tile(_LAMP_ERROR, 3) * min(spread / _GOOD_SPREAD, 1) ** 2 / (3 if measured else 1)
    best = _fitted(
        evidence,
        finish,
        errors,
        _WORTH_FOR_LAMPS,
        lambda grid, change: grid._replace(lamps=_moved(lamps, change, centre)),
    )
    return _moved(lamps, best, centre)


def distance_factor(evidence: Evidence, finish: Finish) -> float:
    """How many times farther from near lamps the subject is than `evidence` takes it to be."""
    centre = np.array([0, 0, -evidence.distance_mm.mean()])

    def farther(grid: Grid, change: Array) -> Grid:
        # The lamps are turned up to match, so that albedo and gloss keep their meaning.
        factor, lamps = float(np.exp(change[0])), grid.lamps.copy()
        lamps[:, 4] *= ((lamps[:, :3] - factor * centre) ** 2).sum() / ((lamps[:, :3] - centre) ** 2).sum()
        return grid._replace(distance=factor * grid.distance, lamps=lamps)

    return float(np.exp(_fitted(evidence, finish, np.array([_DISTANCE_ERROR]), _WORTH_FOR_DISTANCE, farther)[0]))


def _fitted(
    evidence: Evidence, finish: Finish, errors: Array, worth: Array, changed: Callable[[Grid, Array], Grid]
) -> Array:
    """By reweighted Gauss-Newton, the change that leaves least curl and the most even albedo, given its likely size."""
    while np.count_nonzero(evidence.mask) > _PIXELS:
        evidence = evidence.halved()
    grid, state = evidence.sample(1)
    inside, corners = grid.inside > 0, np.array([0, 1, grid.stride, grid.stride + 1])[:, None]
    squares = np.flatnonzero(inside)
    a, b, c, d = squares[inside[squares + corners].all(0)] + corners
    change, stiffness = np.zeros(len(errors)), errors**-2.0
    if len(a) < _LEAST_SQUARES:
        return change

    def residuals(change: Array, state: Array) -> Array:
        relax(state, changed(grid, change), finish, _PRIORS, 4)
        twist, lightness = curl(state, grid)[2], np.log(state[3])
        # Curl is taken relative to curvature, or lamps that flatten the surface would always seem better.
        bend = np.hypot(*np.linalg.norm([state[:3, a] - state[:3, d], state[:3, b] - state[:3, c]], axis=1)).mean()
        return np.stack([twist[a] / (bend + 1e-3), lightness[a] - lightness[d], lightness[b] - lightness[c]])

    residuals(change, state)
    for _ in range(_ROUNDS):
        residuals(change, state)
        misses = residuals(change, state.copy())
        nudged = [residuals(change + nudge, state.copy()) for nudge in _NUDGE * np.eye(len(change))]
        slopes = (np.stack(nudged) - misses).reshape(len(change), -1) / _NUDGE
        scatter = 1.48 * np.median(np.abs(misses), axis=1, keepdims=True) + 1e-3
        weighted = slopes * (worth / len(a) / (scatter**2 + misses**2)).ravel()
        step = np.linalg.solve(weighted @ slopes.T + np.diag(stiffness), weighted @ misses.ravel() + stiffness * change)
        change = np.clip(change - step, -3 * errors, 3 * errors)
    return change


def _moved(lamps: Array, change: Array, centre: Array) -> Array:
    """For each lamp, `change` holds the logarithm of its gain and two turns, in radians, about the subject's centre."""
    gain, first, second = change.reshape(-1, 3).T[..., None]
    offset = lamps[:, :3] - centre
    reach = np.linalg.norm(offset, axis=1, keepdims=True)
    sideways = unit(np.cross(offset, np.eye(3)[np.abs(offset).argmin(1)]))
    turned = unit(offset + first * reach * sideways + second * np.cross(offset, sideways))
    return np.hstack([centre + reach * turned, lamps[:, 3:4], lamps[:, 4:] * np.exp(gain)]).astype(np.float32)
