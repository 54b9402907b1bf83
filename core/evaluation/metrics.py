"""The standard figures of identification and verification (ISO/IEC 19795-1). Rates run from 0 to 1."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trilume.core.arrays import Array

_Z_95 = 1.959964


@dataclass(frozen=True)
class Rate:
    """`count` of `total`, with a 95% confidence interval."""

    count: int
    total: int
    low: float
    high: float

    @property
    def value(self) -> float:
        """The share observed."""
        return self.count / self.total


@dataclass(frozen=True, eq=False)
class Det:
    """The trade between the two errors as the threshold falls, starting where nobody is named."""

    fpir: Array
    """False-positive identification rate: searches for a stranger that end in a name."""
    fnir: Array
    """False-negative identification rate: searches for a member that do not end in their name."""

    def fnir_at(self, fpir: float) -> float:
        """The fewest members missed by any threshold that accepts at most `fpir` of strangers."""
        return float(self.fnir[self.fpir <= fpir].min())


@dataclass(frozen=True, eq=False)
class Roc:
    """The two errors of one-to-one comparisons as the threshold falls, at the corners of their curve."""

    fmr: Array
    """False match rate: comparisons with another person that pass."""
    fnmr: Array
    """False non-match rate: comparisons with the right person that fail."""
    eer: float
    """The equal error rate, where the two cross."""

    def fnmr_at(self, fmr: float) -> float:
        """The fewest right comparisons failed by any threshold that passes at most `fmr` of the wrong ones."""
        return float(self.fnmr[self.fmr <= fmr].min())


def rate(events: Sequence[bool], people: Sequence[str]) -> Rate:
    """How often an event happened, with Wilson's interval.

    One person's probes tend to fail together, so the sample counts for less by Kish's design effect.
    """
    count, total = int(sum(events)), len(events)
    share = count / total
    residuals = np.bincount(np.unique(people, return_inverse=True)[1], np.asarray(events) - share)
    design_effect = float(residuals @ residuals) / (total * share * (1 - share)) if 0 < count < total else 1
    pull = _Z_95**2 * max(design_effect, 1) / total
    centre, reach = share + pull / 2, (pull * share * (1 - share) + pull**2 / 4) ** 0.5
    return Rate(count, total, max((centre - reach) / (1 + pull), 0), min((centre + reach) / (1 + pull), 1))


def cmc(ranks: Sequence[int | None], length: int) -> Array:
    """The share of probes whose person is among the first 1, 2, ... `length` candidates. None is never found."""
    found = np.array([rank for rank in ranks if rank is not None], int)
    return np.bincount(found, minlength=length + 1)[1 : length + 1].cumsum() / len(ranks)


def det(members: Sequence[float] | Array, strangers: Sequence[float] | Array) -> Det:
    """From each search's best score; -inf where no threshold gives a member their name, or a stranger any."""
    mated, others = np.sort(members), np.sort(strangers)
    scores = np.unique(np.r_[mated, others, np.inf])
    thresholds = scores[scores > -np.inf][::-1]
    accepted = len(others) - np.searchsorted(others, thresholds)
    return Det(accepted / len(others), np.searchsorted(mated, thresholds) / len(mated))


def roc(genuine: Array, impostor: Array) -> Roc:
    """From the scores of right and of wrong pairs, each (pairs,); -inf passes no threshold."""
    curve = det(genuine, impostor)
    fmr, fnmr = curve.fpir, curve.fnir
    corner = np.r_[True, (fnmr[1:-1] != fnmr[:-2]) | (fnmr[1:-1] != fnmr[2:]), True][: len(fmr)]
    return Roc(fmr[corner], fnmr[corner], float(np.interp(0, fmr - fnmr, fnmr)))
