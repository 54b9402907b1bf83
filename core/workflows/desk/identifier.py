"""The question that is put to the gallery for each probe."""

from dataclasses import dataclass, field

from trilume.core.faces.examination import Probe
from trilume.core.gallery.records import EventSource
from trilume.core.recognition.decision import Decision
from trilume.core.recognition.recogniser import Recogniser
from trilume.core.recognition.settings import Settings
from trilume.core.workflows.desk.visit import Visit


@dataclass(frozen=True)
class Identifier:
    """Who is this? Or, with a `claimed` name, is it that person?"""

    recogniser: Recogniser
    settings: Settings = field(default_factory=Settings)
    claimed: str | None = None

    def decide(self, probe: Probe) -> Decision:
        """The answer, which is not logged yet."""
        if self.claimed is None:
            return self.recogniser.identify(probe, self.settings, record=False)
        return self.recogniser.verify(self.claimed, probe, self.settings, record=False)

    def log(self, decision: Decision, source: EventSource) -> Visit:
        """Write a decision to the history, which an unreadable input stays out of."""
        gallery, match = self.recogniser.gallery, decision.match
        if decision.verdict != "error" or source == "rig":
            gallery.record(decision, source)
        return Visit(decision, source, member=gallery.person(match.person_id).membership.number if match else None)
