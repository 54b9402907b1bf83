"""A decision, with when it was made and on what."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from trilume.core.gallery.records import EventSource
from trilume.core.recognition.decision import Decision

OUT_OF_MEMORY = Decision("error", reason="there is not enough memory; close other programs, or use smaller frames")


@dataclass(frozen=True)
class Visit:
    """Only one whose source is the rig shows that someone was there."""

    decision: Decision
    source: EventSource
    time: datetime = field(default_factory=lambda: datetime.now(UTC))
    member: str | None = None
    """The member number of the person named."""

    def as_json(self, *, ids: bool = True) -> dict[str, Any]:
        """What other programs are told. Only a match names anyone."""
        match = self.decision.match
        return {
            "decision": self.decision.verdict,
            "person": match and match.person,
            **({"id": match and match.person_id, "member": self.member} if ids else {}),
            "live": self.decision.live,
            "reason": self.decision.reason,
            "time": self.time.astimezone().isoformat(timespec="milliseconds"),
            "source": self.source,
        }
