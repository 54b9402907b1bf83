"""What recognition answers, and the one function that turns scores into that answer."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

Verdict = Literal["match", "unknown", "denied", "spoof", "retake", "error"]
"""`denied` is for a member who is recognised, but suspended or past their end date."""


@dataclass(frozen=True)
class TieLimits:
    """Of two people who pass, when the first may be named all the same. Chosen, not fitted."""

    least_lead: float = 0.04
    most_luck: float = 0.08
    """The second is no farther past the threshold than this, as luck may bring a stranger."""


TIES = TieLimits()


class Match(NamedTuple):
    """One person's score, and their sample that came closest."""

    score: float
    person_id: int
    sample_id: int
    vetoed: bool = False
    """The live face's shape is not theirs."""


@dataclass(frozen=True)
class Candidate:
    """An enrolled person who resembles the probe; scores run from 0 to 1, and a higher one is a closer likeness."""

    person_id: int
    person: str
    score: float
    sample_id: int
    """The person's sample that came closest."""


@dataclass(frozen=True)
class Decision:
    """The answer for one probe. Candidates come best first."""

    verdict: Verdict
    candidates: tuple[Candidate, ...] = ()
    live: bool = False
    reason: str | None = None

    @property
    def match(self) -> Candidate | None:
        """The person named, if there is one."""
        return self.candidates[0] if self.verdict == "match" else None


def passing(matches: Sequence[Match], threshold: float) -> list[Match]:
    """Those who are alike enough to be named, if they were alone."""
    return [match for match in matches if match.score >= threshold and not match.vetoed]


def decide(
    matches: Sequence[Match], threshold: float, allowed: Collection[int] | None = None
) -> tuple[Verdict, str | None]:
    """Whether to name the first of the default method's matches, which come best first, or else any special reason.

    This is where a stranger is rejected. `allowed` narrows whom may be named: to the person claimed, or to the first
    choice of a method that ranks but cannot say "nobody".
    """
    passed = passing(matches, threshold)
    if len(passed) > 1 and passed[1].score > min(passed[0].score - TIES.least_lead, threshold + TIES.most_luck):
        return "unknown", "Two enrolled people fit this face equally well."
    named = passed and passed[0] is matches[0] and (allowed is None or passed[0].person_id in allowed)
    return "match" if named else "unknown", None
