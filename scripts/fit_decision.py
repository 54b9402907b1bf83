"""Fit assets/decision.npz, the log-likelihood ratio and its tail, to searches among generated people.

Usage: python scripts/fit_decision.py DATA

Each site has its own rig and its own faults, and galleries of one to twenty people. Every seventh site is held out, and
what is printed is measured on those. The first half of `york` and `yale` gives five numbers: how well real members
match on each cue, and real strangers on shape. It needs the networks, and the other assets as they will ship.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from degradation import Degradation
from fit_impostors import first_half
from scipy.optimize import minimize
from scipy.special import expit, ndtri
from sklearn.linear_model import LogisticRegression, Ridge
from training_set import PEOPLE_AT_A_SITE, SITES, save, visits_at

from trilume.core import examine, in_parallel, read_capture
from trilume.core.arrays import Array
from trilume.core.recognition.methods.default.cohort import cue_sums
from trilume.core.recognition.methods.default.comparisons import ALL_CUES, comparisons_of, marks_score, sample_for_marks
from trilume.core.recognition.methods.default.likelihood_ratio import (
    Weighing,
    ratio_terms,
    strangers_under,
    weighing_of,
)
from trilume.core.recognition.methods.default.method import cohort_of
from trilume.core.recognition.methods.default.prior import impostors
from trilume.core.recognition.methods.default.quality import CONDITIONS, Defects
from trilume.core.recognition.methods.default.template import FreshTemplate, template_of

GALLERIES = (1,) * 8 + (3, 3, 7, PEOPLE_AT_A_SITE)
CUE_SETS = {"all cues": [1, 1, 1, 1], "no networks": [1, 1, 0, 1], "shape alone": [1, 0, 0, 0]}
SKIN_CUES = [ALL_CUES.index("albedo"), ALL_CUES.index("marks")]
CHANGED_SKIN = 0.03
"""In this share of members' visits the skin says no more than a stranger's, as after a shave or under make-up."""
STRANGER_ODDS = 1000
"""The ratio is fitted to be most exact where decisions are made: at about these odds against a member."""
TAIL_CHANCE, LEAST_TAIL = 1e-4, 1.18
"""The fitted tail rests on a few look-alikes, and is 1.09 to 1.18 by the draw. Below that floor, real strangers in the
first half of `pie` are named."""
RIDGE, WORTH_RIDGE, BIAS_UNIT = 2e-3, 0.03, 5

Site = list[list[FreshTemplate | None]]
"""Each person's four visits; None for those that are refused."""


class Trials(NamedTuple):
    """One probe against one enrolled person in each row."""

    cues: Array
    conditions: Array
    genuine: Array

    def only(self, rows: Array) -> "Trials":
        return Trials(*(column[rows] for column in self))


def site_of(number: int) -> Site:
    """Most sites have one camera. At the others, each visit has its own faults."""
    rng, people = np.random.default_rng([number, 14]), []
    camera = Degradation.drawn(rng, 1.3)
    for visits in visits_at(number):
        people.append([])
        for k, sample in enumerate(visits):
            own = Degradation.drawn(rng, 1.5)
            faults = replace(camera, make_up=own.make_up, sheen=own.sheen, jolt_mm=own.jolt_mm) if number % 3 else own
            examined = examine(faults.applied(rng, sample))
            # An operator may enrol a poor capture, but one is never searched for.
            taken = examined.face and not examined.covered and (k < 2 or not examined.verdict)
            people[-1].append(template_of(examined) if taken else None)
            if taken:
                template_of(examined).vector()
    return people


def real_sites(data: Path) -> Iterator[Site]:
    for name, captures in ("york", "bba"), ("yale", "aad"):
        people = first_half(data / name / "captures")
        examined = {
            (person, k): examine(read_capture(person / k, response="linear"))
            for person in people
            for k in set(captures)
        }
        yield [[template_of(one) if (one := examined[person, k]).face else None for k in captures] for person in people]


def searches(site: Site, seed: int, sizes: tuple[int, ...] = GALLERIES) -> Iterator[Trials]:
    rng, marks = np.random.default_rng([seed, 15]), cache(marks_score)
    for size in sizes:
        chosen, samples = rng.permutation(len(site))[:size].tolist(), [(0,), (1,), (0, 1)][rng.integers(3)]
        people = {i: own for i in chosen if (own := {k: one for k in samples if (one := site[i][k])})}
        if not people:
            continue
        cohort, counts = cohort_of(people), np.array([len(own) for own in people.values()])
        for person, probe in ((i, one) for i, visits in enumerate(site) for one in visits[2:] if one):
            parts, _, conditions = comparisons_of(probe, people, cohort)
            cues, means = cue_sums(parts), slice(counts.sum(), None)
            singles = (np.split(rows[: means.start], counts.cumsum()[:-1]) for rows in (cues.sum(1), conditions))
            picks = map(sample_for_marks, *singles)
            nearest = [list(own.values())[pick] for own, pick in zip(people.values(), picks, strict=True)]
            scores = np.column_stack([cues[means], [marks(probe, one) for one in nearest]])
            yield Trials(scores, conditions[means], np.array(list(people)) == person)


def joined(some: list[Trials]) -> Trials:
    return Trials(*map(np.concatenate, zip(*some, strict=True)))


def as_if_real(trials: Trials, real: Trials) -> Trials:
    """With half of the members' scores moved to where real members' lie, and some members' skin changed.

    The LDA was fitted to rendered shapes, the appearance network to real faces, and only real skin has pores. Renders
    alone would therefore give shape too much weight.
    """
    rng, members, cues = np.random.default_rng(0), np.flatnonzero(trials.genuine), trials.cues.copy()
    expected = Ridge(10).fit(trials.conditions[members], cues[members]).predict
    gains = real.cues[real.genuine].mean(0) / expected(real.conditions[real.genuine]).mean(0)
    print("Real members' scores over rendered ones':", dict(zip(ALL_CUES, gains.round(2).tolist(), strict=True)))
    moved = members[rng.uniform(size=len(members)) < 0.5]
    cues[moved] += (gains - 1) * np.maximum(expected(trials.conditions[moved]), 0)
    changed = members[rng.uniform(size=len(members)) < CHANGED_SKIN]
    strangers = rng.choice(np.flatnonzero(~trials.genuine), len(changed))
    cues[np.ix_(changed, SKIN_CUES)] = cues[np.ix_(strangers, SKIN_CUES)]
    return trials._replace(cues=cues)


def stranger_model(scores: Array, conditions: Array) -> Array:
    """(2, conditions): the most likely mean and log spread of one cue. No defect may lower either."""

    def cost(flat: Array) -> tuple[float, Array]:
        mean, log_spread = flat.reshape(2, -1) @ conditions.T
        z = (scores - mean) * np.exp(-log_spread)
        gradient = np.array([-z * np.exp(-log_spread), 1 - z * z]) @ conditions / len(z)
        return np.mean(log_spread + z * z / 2) + RIDGE * flat @ flat, gradient.ravel() + 2 * RIDGE * flat

    bounds = [(None, None), *[(0, None)] * (CONDITIONS - 4), *[(None, None)] * 3] * 2
    return minimize(cost, np.zeros(2 * CONDITIONS), jac=True, method="L-BFGS-B", bounds=bounds).x.reshape(2, -1)


def log_worth_of(trials: Trials, model: dict[str, Array]) -> Array:
    """(conditions, cues): logistic regression, with the networks and without. The conditions set the weights."""
    shifts, spreads = strangers_under(trials.conditions, model)
    z, sign = (trials.cues - shifts) / spreads, np.where(trials.genuine, 1, -1)
    share = np.where(trials.genuine, 1 / trials.genuine.sum(), STRANGER_ODDS / (~trials.genuine).sum())
    usable, slopes = np.array([CUE_SETS["all cues"], CUE_SETS["no networks"]]), np.arange(CONDITIONS)[:, None] > 0

    def cost(flat: Array) -> tuple[float, Array]:
        table = flat.reshape(CONDITIONS, -1)
        log_worth, bias = np.split(trials.conditions @ table, [len(ALL_CUES)], 1)
        added = np.exp(log_worth) * z
        margins = sign[:, None] * (added @ usable.T + BIAS_UNIT * bias - np.log(STRANGER_ODDS))
        pull = -(share * sign)[:, None] * expit(-margins)
        gradient = trials.conditions.T @ np.hstack([pull @ usable * added, BIAS_UNIT * pull])
        total = share @ np.logaddexp(0, -margins).sum(1) + WORTH_RIDGE * np.sum((slopes * table) ** 2)
        return total, (gradient + 2 * WORTH_RIDGE * slopes * table).ravel()

    flat = minimize(cost, np.zeros(CONDITIONS * (len(ALL_CUES) + len(usable))), jac=True, method="L-BFGS-B").x
    return flat.reshape(CONDITIONS, -1)[:, : len(ALL_CUES)]


def calibration_of(trials: Trials, model: dict[str, Array]) -> Array:
    """The coefficients of `ratio_terms`, for every set of cues at once and for even odds beforehand."""
    terms = np.vstack([ratio_terms(*scored(trials, model, usable)) for usable in CUE_SETS.values()])
    regression = LogisticRegression(C=100, fit_intercept=False, class_weight="balanced", max_iter=500)
    return regression.fit(terms, np.tile(trials.genuine, len(CUE_SETS))).coef_[0]


def weighing_for(trials: Trials, model: dict[str, Array], usable: list[int]) -> Weighing:
    return weighing_of(trials.conditions, np.tile(usable, (len(trials.cues), 1)) > 0, model)


def scored(trials: Trials, model: dict[str, Array], usable: list[int]) -> tuple[Array, Array]:
    """Each trial's similarity and separation."""
    weights, shifts, _, separation = weighing_for(trials, model, usable)
    return (weights * (trials.cues - shifts)).sum(1), separation


def tail_of(strangers: Trials, model: dict[str, Array]) -> Array:
    """(1,): how much farther out than on a normal curve the rarest look-alikes lie, from the strangers' own middle.

    Only the better half of the comparisons counts, since noise hides a look-alike as it hides a member.
    """
    defects = strangers.conditions[:, 1 : len(Defects._fields)].sum(1)
    clear = strangers.only(defects < np.median(defects))
    centred = clear.cues - clear.conditions @ model["shift"]
    similarities = [(weighing_for(clear, model, usable).weights * centred).sum(1) for usable in CUE_SETS.values()]
    return np.maximum([np.median(np.quantile(similarities, 1 - TAIL_CHANCE, 1)) / -ndtri(TAIL_CHANCE)], LEAST_TAIL)


def fitted(rendered: Trials, real: Trials) -> dict[str, Array]:
    trials, margin = as_if_real(rendered, real), [min(real.cues[~real.genuine, 0].mean(), 0), 0, 0, 0]
    strangers = trials.only(~trials.genuine)
    shift, log_spread = np.stack([stranger_model(scores, strangers.conditions) for scores in strangers.cues.T], -1)
    model = {"shift": shift, "log spread": log_spread, "margin": np.array(margin), "tail": np.ones(1)}
    shifts, spreads = strangers_under(strangers.conditions, model)
    model["correlations"] = np.maximum(
        np.corrcoef(((strangers.cues - shifts) / spreads).T), impostors()["correlations"]
    )
    model["log worth"] = log_worth_of(trials, model)
    model["tail"] = tail_of(strangers, model)
    return model | {"calibration": calibration_of(trials, model)}


def report(trials: Trials, model: dict[str, Array]) -> None:
    genuine = trials.genuine
    print(f"{genuine.sum()} members and {(~genuine).sum()} strangers at other sites; tail {model['tail'][0]:.2f}")
    for name, usable in CUE_SETS.items():
        z, separation = scored(trials, model, usable)
        ratios = ratio_terms(z, separation) @ model["calibration"]
        passed = ", ".join(f"{np.mean(z[~genuine] > -ndtri(chance)):.1e} at {chance}" for chance in (1e-2, 1e-3, 1e-4))
        bits = (np.logaddexp(0, -ratios[genuine]).mean() + np.logaddexp(0, ratios[~genuine]).mean()) / np.log(4)
        print(f"{name}: members {np.mean(z[genuine] > -ndtri(1e-5)):.1%}; strangers {passed}; Cllr {bits:.3f}")


def main(data: Path) -> None:
    by_site = list(in_parallel(lambda number: list(searches(site_of(number), number)), SITES))
    real = joined([one for site in real_sites(data) for one in searches(site, 0, (len(site),))])
    model = fitted(joined([one for number, own in enumerate(by_site) if number % 7 for one in own]), real)
    save("decision", model)
    report(joined([one for own in by_site[::7] for one in own]), model)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
