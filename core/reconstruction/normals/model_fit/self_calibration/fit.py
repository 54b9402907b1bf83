"""The lamps and the gloss that best suit a capture under a few lights, found from the capture itself.

Three frames fit any lamps and any gloss exactly. But wrong ones give the normals curl, and make the albedo vary with
the slope. Integrability fixes all but the bas-relief transformations (Belhumeur, Kriegman and Yuille 1999), and an even
albedo fixes those (Alldrin, Mallick and Kriegman 2007). Lamps and gloss are fitted together, by reweighted Gauss-Newton
on a small copy of the frames, since either can pass for the other.
"""

from dataclasses import replace

import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.reconstruction.normals.model_fit.evidence import Evidence
from trilume.core.reconstruction.normals.model_fit.relaxation import Reflectance
from trilume.core.reconstruction.normals.model_fit.self_calibration.model import PixelModel
from trilume.core.reconstruction.normals.model_fit.self_calibration.parameters import PARAMETERS


def self_calibrated(evidence: Evidence, measured: bool, curved: float) -> tuple[Evidence, Reflectance]:
    """The evidence with its lamps moved and a map of gloss, and the reflectance.

    `measured` lamps are held nearer to what was given, and their strengths are not estimated afresh.
    `curved` is the subject's `flatness.curvedness`; on a plane everything stays as given.
    """
    p, small = PARAMETERS, evidence
    while np.count_nonzero(small.mask) > p.pixels:
        small = small.halved()
    fit = PixelModel(small)
    count = len(small.lamps)
    spread = np.linalg.svd(unit(small.lamps[:, :3] - fit.centre))[1][-1]
    apart = min(spread / p.lobes_apart, 1)
    held = min(spread / p.good_spread, 1) ** 2 * (p.measured if measured else 1)
    errors = np.concatenate(
        [
            np.tile(held * np.array([p.gain_error, p.turn_error, p.turn_error]), count),
            [p.bounce_error],
            np.array(p.lobe_errors) * apart**8,
            np.full(len(fit.regions), p.region_error),
        ]
    )
    errors *= max(curved, 1e-3)
    values, gains = np.zeros(len(errors)), slice(0, 3 * count, 3)
    positive = np.zeros(len(errors), bool)
    fit.split(positive).lobes[:] = True
    usual, turn, common = errors[0], 0, len(values) - len(fit.regions)
    coarse = PixelModel(small.halved())
    stages = [(coarse if coarse.usable.sum() >= 4 * p.fewest_pixels else fit, p.coarse_rounds), (fit, p.rounds)]
    for model, rounds in stages if curved and fit.usable.sum() >= p.fewest_pixels else ():
        for _ in range(rounds):
            # Lamps are mostly alike, and otherwise far from it: the prior has long tails.
            if not measured:
                errors[gains] = curved * p.unknown_gain_error if turn < 2 else np.hypot(usual, values[gains].std())
            free, turn = len(values) if turn >= 3 else common, turn + 1
            stiffness, pull = model.normal_equations(fit.split(values), free, apart**2)
            stiffness += np.diag(errors[:free] ** -2.0)
            pull += values[:free] / errors[:free] ** 2
            step = _least(stiffness, pull - stiffness @ values[:free], positive[:free]) - values[:free]
            values[:free] += step / max(np.abs(step[:common]).max() / p.longest_step, 1)
            values = np.clip(values, -4 * errors, 8 * errors)
            if np.abs(step).max() < p.settled:
                break
        if fit.split(values).lobes.sum() < p.settled:
            break
    found = fit.split(values)
    lobes = found.lobes
    reflectance = Reflectance(
        fit.albedo, p.sharpness, fit.bounce(found), (lobes[0], lobes[1], lobes[2], lobes[3], lobes[4])
    )
    return replace(evidence, lamps=fit.lamps(found), gloss=fit.gloss_over_frames(found)), reflectance


def _least(stiffness: Array, pull: Array, positive: Array) -> Array:
    """The minimum of x.stiffness.x / 2 + pull.x, holding at 0 those of the `positive` that would fall below it."""
    free = np.ones(len(pull), bool)
    while True:
        x = np.zeros(len(pull))
        x[free] = -np.linalg.solve(stiffness[np.ix_(free, free)], pull[free])
        below = np.where(positive, x * np.sqrt(stiffness.diagonal()), 0)
        if not below.min() < 0:
            return x
        free[below.argmin()] = False
