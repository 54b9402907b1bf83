"""Small corrections to the lamps of a three-light rig, found from the capture itself.

A lamp that is a few degrees from where it is said to be shears the normals, which gives them curl, and makes the albedo
vary with the slope. With more lights such errors average out.
"""

from collections.abc import Sequence

import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.reconstruction.evidence import Evidence
from trilume.core.reconstruction.relaxation import Finish, Priors, curl, relax

_PIXELS = 4000
_PRIORS = Priors(smooth=0.0, crease=1.0, even=20.0, mark=0.05, integrable=0.0, jump=1.0, outlier=np.inf)
_EXPECTED_ERROR = 0.0125, 0.05, 0.05
"""In a lamp's gain and, in radians, in its direction. The frames tell gains apart poorly, so these are held tighter."""
# The errors of neighbouring squares are far from independent, so all together count as only so many: curl, then albedo.
_WORTH = np.array([[30], [80], [80]])
_ROUNDS = 4
_NUDGE = 0.01
_LEAST_SQUARES = 100


def adjusted_lamps(pyramid: Sequence[Evidence], finish: Finish, measured: bool) -> Array:
    """The `lighting.lamp_table` that best suits the frames, near the given one; nearer still if that was `measured`."""
    evidence = next((level for level in pyramid if np.count_nonzero(level.mask) < _PIXELS), pyramid[-1])
    if len(evidence.lamps) > 3:
        return evidence.lamps
    grid, state = evidence.sample(1)
    stride, inside = grid.stride, grid.inside > 0
    corners = np.array([0, 1, stride, stride + 1])[:, None]
    squares = np.flatnonzero(inside)
    a, b, c, d = squares[inside[squares + corners].all(0)] + corners
    if len(a) < _LEAST_SQUARES:
        return evidence.lamps
    centre = np.array([0, 0, -grid.distance.max()])

    def residuals(change: Array, state: Array) -> Array:
        relax(state, grid._replace(lamps=_moved(grid.lamps, change, centre)), finish, _PRIORS, 4)
        cells, lightness = curl(state, grid), np.log(state[3])
        # Curl is taken relative to curvature, or lamps that flatten the surface would always seem better.
        bend = np.hypot(*np.linalg.norm([state[:3, a] - state[:3, d], state[:3, b] - state[:3, c]], axis=1)).mean()
        return np.stack([cells[2, a] / (bend + 1e-3), lightness[a] - lightness[d], lightness[b] - lightness[c]])

    stiffness = np.tile(_EXPECTED_ERROR, 3) ** -2.0 * (9 if measured else 1)
    change = np.zeros(9)
    residuals(change, state)
    for _ in range(_ROUNDS):
        residuals(change, state)
        misses = residuals(change, state.copy())
        slopes = np.stack([residuals(change + step, state.copy()) - misses for step in _NUDGE * np.eye(9)])
        slopes = slopes.reshape(9, -1) / _NUDGE
        spread = 1.48 * np.median(np.abs(misses), axis=1, keepdims=True) + 1e-3
        weighted = slopes * (_WORTH / len(a) / (spread**2 + misses**2)).ravel()
        change -= np.linalg.solve(
            weighted @ slopes.T + np.diag(stiffness), weighted @ misses.ravel() + stiffness * change
        )
    return _moved(grid.lamps, change, centre)


def _moved(lamps: Array, change: Array, centre: Array) -> Array:
    """For each lamp, `change` holds the logarithm of its gain and two turns, in radians, about the subject's centre."""
    gain, first, second = change.reshape(-1, 3).T[..., None]
    offset = lamps[:, :3] - centre
    reach = np.linalg.norm(offset, axis=1, keepdims=True)
    sideways = unit(np.cross(offset, np.eye(3)[np.abs(offset).argmin(1)]))
    turned = unit(offset + first * reach * sideways + second * np.cross(offset, sideways))
    return np.hstack([centre + reach * turned, lamps[:, 3:4], lamps[:, 4:] * np.exp(gain)]).astype(np.float32)
