"""What a calibration step says about its own result."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from trilume.core.devices.profile import Profile


@dataclass(frozen=True)
class QualityReport:
    """Plain sentences. A result that would mislead gets no report: its step raises `CalibrationError`."""

    findings: tuple[str, ...]
    warnings: tuple[str, ...] = ()
    """What limits the result, and how to do better."""

    def __str__(self) -> str:
        return "\n".join([*self.findings, *(f"Warning: {warning}" for warning in self.warnings)])


class Calibration(Protocol):
    """The result of any step."""

    @property
    def report(self) -> QualityReport:
        """How far to trust it."""

    def applied(self, profile: Profile) -> Profile:
        """`profile` with this result in it."""


def listed(items: Iterable[object]) -> str:
    """As in a sentence: `a, b and c`."""
    *most, last = map(str, items)
    return f"{', '.join(most)} and {last}" if most else last
