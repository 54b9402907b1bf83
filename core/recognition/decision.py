"""What recognition answers, and the one function that turns scores into that answer."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from trilume.core.recognition import impostor_calibration

Verdict = Literal["match", "unknown", "denied", "spoof", "retake", "error"]
"""`denied` is for a member who is recognised, but suspended or past their end date."""


@dataclass(frozen=True)
class TieLimits:
    """When a second person stands in the way of a name. Chosen, not fitted.

    Neither depends on the strictness, so a looser setting never refuses someone whom a stricter one names.
    """

    least_lead: float = 0.04
    """In score: the second has to be about ten times as likely to arise by chance as the first."""
    beyond_chance: float = 1e-5
    """A second person whom a stranger would match in fewer searches than this is a rival whatever the lead."""


TIES = TieLimits()
_TWO_PHOTOS = (
    "The nearest person is enrolled from photos alone. "
    "A photo names them only if the optional face networks are installed and can make out both faces."
)


class Match(NamedTuple):
    """One person's score, and their sample that came closest."""

    score: float
    person_id: int
    sample_id: int
    vetoed: bool = False
    """The live face's shape is not theirs."""
    ranks_only: bool = False
    """The score is from laying one photo over another, in which small, blurred or copied strangers look alike."""


@dataclass(frozen=True)
class Candidate:
    """An enrolled person who resembles the probe; scores run from 0 to 1, and a higher one is more alike."""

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
    matches: Sequence[Match], threshold: float, allowed: Collection[int] | None = None, people: int = 1
) -> tuple[Verdict, str | None]:
    """Whether to name the first of the default method's matches, which come best first, or else any special reason.

    This is where a stranger is rejected. `allowed` narrows whom may be named: to the person claimed, or to the first
    choice of a method that ranks but cannot say "nobody". `people` is the size of the gallery.
    """
    if not passing(matches[:1], threshold):
        return "unknown", None
    if matches[0].ranks_only:
        return "unknown", _TWO_PHOTOS
    rival = min(matches[0].score - TIES.least_lead, impostor_calibration.threshold(TIES.beyond_chance, people))
    if passing(matches[1:], rival):
        return "unknown", "Two enrolled people fit this face equally well."
    return "match" if allowed is None or matches[0].person_id in allowed else "unknown", None
