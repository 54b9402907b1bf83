"""A quick estimate of a surface's specular lobe, with the lamps taken as given.

A highlight taken for Lambertian light shows as a patch of lighter albedo, and as curl in the normals. The lobe is taken
to be that which leaves least of both.
"""

import math
from dataclasses import dataclass

import numpy as np

from trilume.core.arrays import Array
from trilume.core.kernels import loops
from trilume.core.reconstruction.integrability import square_curl
from trilume.core.reconstruction.normals.evidence import Evidence, sampling_step
from trilume.core.reconstruction.normals.relaxation import Priors, Reflectance, relax


@dataclass(frozen=True)
class _Parameters:
    """Tuned on rendered heads p001 to p005 under eight reflectances, and on six of the Yale faces."""

    samples: int = 500
    priors: Priors = Priors(smooth=0.0, crease=1.0, even=900.0, mark=0.03, integrable=0.0, jump=1.0, outlier=7.0)  # noqa: RUF009
    sweeps: int = 8
    curl_weight: float = 2.0
    heights: tuple[float, ...] = (0, 0.08, 0.16, 0.25, 0.35, 0.47, 0.62, 0.8, 1.05, 1.4)
    """Of the lobes tried, in the typical albedo. Dark skin has the highest."""
    sharpness: float = 24.0
    sharpnesses: tuple[float, ...] = (14, 24, 38)
    """Tried once the height is known."""
    alike: float = 0.03
    """Costs this close are as good as each other."""
    faint: float = 0.07
    """A lobe much lower than this is as likely an error of the lamps, and fades out."""


PARAMETERS = _Parameters()


def reflectance_of(evidence: Evidence) -> Reflectance:
    """One Blinn-Phong lobe for the whole mask. It varies smoothly with the frames, so a face comes out alike."""
    p, (albedo, _, _), bounce = PARAMETERS, evidence.conditions, evidence.conditions.bounce
    grid, state = evidence.sample(sampling_step(evidence.mask, p.samples))
    relax(state, grid, Reflectance(0.0, p.sharpness, bounce), p.priors._replace(outlier=np.inf), 4, assess=False)

    def cost(state: Array, height: float, sharpness: float) -> float:
        """Relax `state`; then the logarithm of what is left unexplained."""
        misfit = relax(state, grid, Reflectance(height * albedo, sharpness, bounce), p.priors, p.sweeps)[0]
        uneven, curl = _uneven_and_curl(state, grid.inside, grid.ray_x, grid.ray_y, grid.stride, p.priors.mark)
        unexplained = misfit + p.priors.even * p.priors.mark**2 * uneven
        return math.log(unexplained + 1) + p.curl_weight * math.log(curl + 1e-3)

    def likeliest(values: tuple[float, ...], costs: list[float]) -> float:
        return float(np.average(values[: len(costs)], weights=np.exp((min(costs) - np.array(costs)) / p.alike)))

    # Each height starts from the last one's normals: in a strong highlight several normals fit the same values.
    costs, best = [], state
    for height in p.heights:
        costs.append(cost(state, height, p.sharpness))
        if costs[-1] == min(costs):
            best = state.copy()
        elif costs[-1] > min(costs) + 4 * p.alike:
            break
    height, sharpness = likeliest(p.heights, costs), p.sharpness
    if height > p.faint / 2:
        sharpness = likeliest(p.sharpnesses, [cost(best.copy(), height, each) for each in p.sharpnesses])
    return Reflectance(albedo * height * -math.expm1(-((height / p.faint) ** 2)), sharpness, bounce)


@loops
def _uneven_and_curl(
    state: Array, inside: Array, rx: Array, ry: Array, stride: int, mark: float
) -> tuple[float, float]:
    """Sums over the grid: a robust measure of the steps in albedo, and the size of the curl."""
    nx, ny, nz, albedo, uneven, curl = state[0], state[1], state[2], state[3], 0.0, 0.0
    for a in range(len(albedo) - stride - 1):
        if inside[a]:
            b, c, d = a + 1, a + stride, a + stride + 1
            right, down = (
                (albedo[b] - albedo[a]) / (albedo[b] + albedo[a]),
                (albedo[c] - albedo[a]) / (albedo[c] + albedo[a]),
            )
            uneven += math.log((1 + inside[b] * (2 * right / mark) ** 2) * (1 + inside[c] * (2 * down / mark) ** 2))
            za, zb = nz[a] - nx[a] * rx[a] - ny[a] * ry[a], nz[b] - nx[b] * rx[b] - ny[b] * ry[b]
            zc, zd = nz[c] - nx[c] * rx[c] - ny[c] * ry[c], nz[d] - nx[d] * rx[d] - ny[d] * ry[d]
            twist = square_curl((nx[a], nx[b], nx[c], nx[d]), (ny[a], ny[b], ny[c], ny[d]), (za, zb, zc, zd))
            curl += inside[b] * inside[c] * inside[d] * abs(twist)
    return uneven, curl
