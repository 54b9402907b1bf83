"""Scores that mean the same for every kind of comparison and every size of gallery.

A raw likeness is first turned into the chance that two strangers would reach it. The score is the number of zeros in
that chance, squeezed into 0 to 1: 0.5 is one pair of strangers in 100,000.
"""

import math
from collections.abc import Sequence

from trilume.core.recognition.methods.default.prior import prior

_ZEROS_AT_HALF = 5
# A small gallery is held to the standard of this many people: a look-alike is no rarer for being the only one enrolled.
_FEWEST_PEOPLE = 100
_USUAL_COSINE = 0.03


def score_of(likeness: float, comparison: str) -> float:
    """The score for a raw likeness from `all`, `shape` or `picture` comparison."""
    centre, width = prior().strangers[comparison]
    return pair_threshold(max(math.erfc((likeness - centre) / width / math.sqrt(2)) / 2, 1e-300))


def kinship(cosines: Sequence[float]) -> float:
    """What to take off a probe's likenesses, given its cosines with some other enrolled people.

    The prior knows one kind of face under one kind of rig. Any other kind departs from it in a common direction, so
    that even strangers look a little alike. This only ever makes a match harder.
    """
    return max(sum(cosines) / (len(cosines) + 1) - _USUAL_COSINE, 0)


def threshold(false_accept_rate: float, people: int) -> float:
    """The score that a stranger reaches against any of so many people in that share of searches."""
    return pair_threshold(false_accept_rate / max(people, _FEWEST_PEOPLE))


def pair_threshold(chance: float) -> float:
    """The score that one pair of strangers reaches with this chance."""
    zeros = abs(math.log10(chance))
    return zeros / (zeros + _ZEROS_AT_HALF)
