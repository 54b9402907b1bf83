"""From the searches of one trial to its figures."""

import math
import statistics
from collections.abc import Collection, Mapping, Sequence

from trilume.core.evaluation.metrics import cmc, det, rate
from trilume.core.evaluation.protocol import Trial
from trilume.core.evaluation.report import Confusion, Errors, OpenSet, Result
from trilume.core.evaluation.searches import RANKS, Outcome


def result_of(trial: Trial, people: int, outcomes: Sequence[Outcome], albedos: Mapping[str, float]) -> Result:
    """The figures of a trial with `people` enrolled; `albedos` has each one's lightness, where it is known."""
    ranks = [
        o.closed.ranking.index(o.probe.person) + 1 if o.probe.person in o.closed.ranking else None for o in outcomes
    ]
    too_few = people < 2 or any(o.member.failure or o.stranger.failure for o in outcomes if o.closed.ranking)
    return Result(
        trial,
        people,
        rate([rank == 1 for rank in ranks], [o.probe.person for o in outcomes]),
        cmc(ranks, min(people, RANKS)),
        _open_set(outcomes, albedos) if trial.open_set and not too_few else None,
        _confusions([o for o, rank in zip(outcomes, ranks, strict=True) if rank != 1]),
        statistics.median([o.closed.ms for o in outcomes if o.closed.ms is not None] or [0]),
    )


def _open_set(outcomes: Sequence[Outcome], albedos: Mapping[str, float]) -> OpenSet:
    tested = {o.probe.person for o in outcomes}
    dark_to_light = sorted((person for person in albedos if person in tested), key=albedos.__getitem__)
    third = len(dark_to_light) // 3
    members = [o.member.score if o.member.ranking[:1] == (o.probe.person,) else -math.inf for o in outcomes]
    return OpenSet(
        _errors(outcomes, tested),
        _errors(outcomes, set(dark_to_light[:third])) if third else None,
        _errors(outcomes, set(dark_to_light[-third:])) if third else None,
        det(members, [o.stranger.score for o in outcomes]),
    )


def _errors(outcomes: Sequence[Outcome], people: Collection[str]) -> Errors:
    theirs = [o for o in outcomes if o.probe.person in people]
    persons = [o.probe.person for o in theirs]
    return Errors(
        rate([o.stranger.named is not None for o in theirs], persons),
        rate([o.member.named != o.probe.person for o in theirs], persons),
    )


def _confusions(misses: Sequence[Outcome]) -> tuple[Confusion, ...]:
    probes: dict[tuple[str, str | None], list[str]] = {}
    for miss in misses:
        probes.setdefault((miss.probe.person, next(iter(miss.closed.ranking), None)), []).append(miss.probe.name)
    confusions = [Confusion(person, other, tuple(names)) for (person, other), names in probes.items()]
    return tuple(sorted(confusions, key=lambda confusion: -len(confusion.probes)))
