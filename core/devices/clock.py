"""Time as the devices see it, so that a simulated rig need not wait for it."""

import time
from typing import Protocol


class Clock(Protocol):
    """Seconds from an arbitrary start."""

    def now(self) -> float:
        """The present time."""

    def sleep(self, seconds: float) -> None:
        """Let time pass; nothing happens for zero or less."""


class WallClock:
    """Real time."""

    def now(self) -> float:
        return time.perf_counter()

    def sleep(self, seconds: float) -> None:
        time.sleep(max(seconds, 0))


class VirtualClock:
    """Time that passes only by sleeping, and then at once."""

    def __init__(self) -> None:
        self._now = 0.0

    def now(self) -> float:
        return self._now

    def sleep(self, seconds: float) -> None:
        self._now += max(seconds, 0)
