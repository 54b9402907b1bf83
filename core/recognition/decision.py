"""What is asked of recognition, and what it answers."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["match", "unknown", "spoof", "retake", "error"]
METHODS = ("default", "wp", "wpn", "wpl", "wpln", "subbands")
BANDS = ("LL", "LH", "HL", "HH")


@dataclass(frozen=True)
class Settings:
    """How to match. None leaves a choice to the method."""

    method: str = "default"
    cues: Literal["all", "shape", "photo"] = "all"
    """`shape` leaves albedo out; `photo` gives the wavelet PCA methods a plain picture in place of depth."""
    false_accept_rate: float = 0.001
    """The share of searches for a stranger that may end in a name, whatever the size of the gallery."""
    candidates: int = 5
    align: Literal["frontal", "none"] = "frontal"
    wavelet: str | None = None
    stage: int | None = None
    components: int | None = None
    equalise: bool = True
    """For `subbands`: equalise the histogram first."""
    distance: Literal["whitened", "printed"] = "whitened"
    """For `subbands`: unit-length whitened vectors, or the formula as published."""
    band: str | None = None
    """For `subbands`: score one of `BANDS` alone."""


@dataclass(frozen=True)
class Candidate:
    """An enrolled person who resembles the probe; a higher score is a closer likeness."""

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
