"""What the frames reveal of a surface's gloss.

A highlight taken for matte light shows as a patch of lighter albedo, and as curl in the normals. The gloss is taken
to be that which leaves least of both.
"""

import numpy as np

from trilume.core.arrays import Array
from trilume.core.kernels import kernel
from trilume.core.reconstruction.normals.evidence import Evidence, sampling_step
from trilume.core.reconstruction.normals.relaxation import Finish, Grid, Priors, assess, curl, relax

_PRIORS = Priors(smooth=0.0, crease=1.0, even=900.0, mark=0.03, integrable=0.0, jump=1.0, outlier=7.0)
_SWEEPS = 8
_CURL_WEIGHT = 2
_CONVINCING = 0.35
# A shadow's light is measured against the brightest frame, which a lamp at an angle leaves short of the albedo.
_BOUNCE_PER_SHADOW = 0.7
_MIDDLING_SHARPNESS = 24.0
_STRENGTHS = np.array([0, 0.1, 0.2, 0.32, 0.46, 0.62, 0.8])


def finish_of(evidence: Evidence, samples: int, rounds: int) -> Finish:
    """Estimated on a grid of about `samples` pixels; more `rounds` settle strength and sharpness together."""
    grid, state = evidence.sample(sampling_step(evidence.mask, samples))
    albedo, bounce = evidence.conditions.albedo, _BOUNCE_PER_SHADOW * evidence.conditions.shadow
    relax(state, grid, Finish(0.0, _MIDDLING_SHARPNESS, bounce), _PRIORS._replace(outlier=np.inf), 4)

    def cost(state: Array, gloss: float, sharpness: float) -> float:
        return _cost(state, grid, Finish(gloss, sharpness, bounce), _PRIORS)

    # Each strength starts from the last one's normals: in a strong highlight several normals fit the same values.
    costs, best = [cost(state, 0.0, _MIDDLING_SHARPNESS)], state.copy()
    for strength in _STRENGTHS[1:]:
        costs.append(cost(state, strength * albedo, _MIDDLING_SHARPNESS))
        if costs[-1] == min(costs):
            best = state.copy()
        elif costs[-1] > min(costs) + 0.03:
            break
    if costs[0] <= min(costs):
        return Finish(0.0, _MIDDLING_SHARPNESS, bounce)
    gloss = albedo * float(np.interp(_lowest(costs), range(len(_STRENGTHS)), _STRENGTHS))
    sharpness = _MIDDLING_SHARPNESS
    for turn in range(rounds):
        ratio = 1 + 1 / (turn + 1)
        sharpness *= ratio ** (_lowest([cost(best.copy(), gloss, sharpness * k) for k in (1 / ratio, 1, ratio)]) - 1)
        cost(best, gloss, sharpness)
        around = [cost(best.copy(), gloss * k, sharpness) for k in (1 / 1.15, 1, 1.15)]
        gloss *= 1.15 ** (_lowest(around) - 1)
        gain = costs[0] - min(around)
    # A lobe that explains little is probably not the surface's own, and would bend more normals than it mends.
    return Finish(gloss * float(np.clip(gain / _CONVINCING, 0, 1)) ** 4, sharpness, bounce)


def _lowest(costs: list[float]) -> float:
    """The fractional index of the minimum of a parabola through the lowest cost and its neighbours."""
    middle = min(max(int(np.argmin(costs)), 1), len(costs) - 2)
    before, at, after = costs[middle - 1 : middle + 2]
    return middle + min(max((before - after) / max(2 * (before + after - 2 * at), 1e-9), -1), 1)


@kernel
def _cost(state: Array, grid: Grid, finish: Finish, priors: Priors) -> float:
    """Relax `state` under `finish`; then the logarithm of what is left unexplained."""
    relax(state, grid, finish, priors, _SWEEPS)
    total, albedo, inside = assess(state, grid, finish, priors.outlier)[0], state[3], grid.inside
    for i in range(len(albedo) - grid.stride):
        for j in (i + 1, i + grid.stride):
            if inside[i] and inside[j]:
                lighter = 2 * (albedo[j] - albedo[i]) / (albedo[j] + albedo[i])
                total += priors.even * priors.mark**2 * np.log(1 + (lighter / priors.mark) ** 2)
    return np.log(total + 1) + _CURL_WEIGHT * np.log(np.abs(curl(state, grid)[2]).sum() + 1e-3)
