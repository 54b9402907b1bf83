"""What recognition answers."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["match", "unknown", "spoof", "retake", "error"]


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
