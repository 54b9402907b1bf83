"""From the searches of one trial to its figures."""

import statistics
from collections.abc import Collection, Mapping, Sequence

from trilume.core.evaluation.metrics import cmc, det, rate
from trilume.core.evaluation.protocol import Trial
from trilume.core.evaluation.report import Confusion, Errors, OpenSet, Result
from trilume.core.evaluation.searches import RANKS, Answer, Outcome


def result_of(trial: Trial, people: int, outcomes: Sequence[Outcome], albedos: Mapping[str, float]) -> Result:
    """The figures of a trial with `people` enrolled; `albedos` has each one's lightness, where it is known."""
    ranks = [
        o.ranking.people.index(o.probe.person) + 1 if o.probe.person in o.ranking.people else None for o in outcomes
    ]
    too_few = people < 2 or any(None in (o.member, o.stranger) for o in outcomes if o.ranking.people)
    return Result(
        trial,
        people,
        rate([rank == 1 for rank in ranks], [o.probe.person for o in outcomes]),
        cmc(ranks, min(people, RANKS)),
        _open_set(outcomes, albedos) if trial.open_set and not too_few else None,
        _confusions([o for o, rank in zip(outcomes, ranks, strict=True) if rank != 1]),
        statistics.median([o.ranking.ms for o in outcomes if o.ranking.people] or [0]),
    )


def _open_set(outcomes: Sequence[Outcome], albedos: Mapping[str, float]) -> OpenSet:
    people = [o.probe.person for o in outcomes]
    # A member who comes second is missed at any threshold.
    members = [o.member if o.member and o.member.first == o.probe.person else Answer() for o in outcomes]
    strangers = [o.stranger or Answer() for o in outcomes]

    def errors(group: Collection[str]) -> Errors:
        theirs = [i for i, person in enumerate(people) if person in group]
        persons = [people[i] for i in theirs]
        return Errors(
            rate([strangers[i].named for i in theirs], persons), rate([not members[i].named for i in theirs], persons)
        )

    dark_to_light = sorted(albedos.keys() & people, key=lambda person: (albedos[person], person))
    third = len(dark_to_light) // 3
    return OpenSet(
        errors(set(people)),
        errors(set(dark_to_light[:third])) if third else None,
        errors(set(dark_to_light[-third:])) if third else None,
        det([answer.score for answer in members], [answer.score for answer in strangers]),
    )


def _confusions(misses: Sequence[Outcome]) -> tuple[Confusion, ...]:
    probes: dict[tuple[str, str | None], list[str]] = {}
    for miss in misses:
        probes.setdefault((miss.probe.person, next(iter(miss.ranking.people), None)), []).append(miss.probe.name)
    confusions = [Confusion(person, other, tuple(names)) for (person, other), names in probes.items()]
    return tuple(sorted(confusions, key=lambda confusion: -len(confusion.probes)))
