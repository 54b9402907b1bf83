"""Keep flashing within the limit of WCAG 2.3.1, above which it can set off a seizure."""

import math
from collections import deque
from collections.abc import Collection

from trilume.core.devices.clock import Clock
from trilume.core.devices.interfaces import Lamps

FLASH_NOTICE = (
    "The lamps will flash, at most three times a second. "
    "Anyone who is sensitive to flashing light should stay away from the rig."
)

_FLASHES = 3
# A little over a second, since a lamp follows its switch sooner at one time than at another.
_WINDOW_S = 1.05


class FlashLimiter:
    """Lamps of which no second touches more than three flashes, counted over all the lamps together.

    A flash begins whenever a lamp comes on, and lasts until the next begins or all is dark.
    Switching off never waits.
    """

    def __init__(self, lamps: Lamps, clock: Clock, infrared: bool = False) -> None:
        self.count, self.infrared = lamps.count, infrared
        self._lamps, self._clock = lamps, clock
        self._lit: frozenset[int] = frozenset()
        self._ends = deque([-math.inf] * _FLASHES, maxlen=_FLASHES)

    def flashes(self, lit: Collection[int]) -> bool:
        """Whether showing these lamps now would begin a flash."""
        return not self._lit.issuperset(lit)

    def unbroken(self, flashes: int) -> bool:
        """Whether this many flashes may ever follow each other without a pause."""
        return self.infrared or flashes <= _FLASHES

    def wait_s(self, flashes: int = 1) -> float:
        """How long until this many flashes, or three if it is more, may follow each other without a pause."""
        if self.infrared or not flashes:
            return 0
        return max(self._ends[min(flashes, _FLASHES) - 1] + _WINDOW_S - self._clock.now(), 0)

    def show(self, lit: Collection[int]) -> None:
        """Light just these lamps, first waiting for as long as the limit asks."""
        if self.flashes(lit):
            self._clock.sleep(self.wait_s())
        try:
            self._lamps.show(lit)
        finally:
            self._note(lit)

    def rest(self) -> None:
        """Go dark until further notice."""
        try:
            self._lamps.rest()
        finally:
            self._note(())

    def check(self) -> None:
        """Raise `DeviceError` if the lamps are known to be gone."""
        if hasattr(self._lamps, "check"):  # A driver need not derive from `Lamps`.
            self._lamps.check()

    def close(self) -> None:
        """Go dark and release the lamps."""
        self._lamps.close()

    def _note(self, lit: Collection[int]) -> None:
        if self._lit:
            self._ends[-1] = self._clock.now()
        if self.flashes(lit):
            self._ends.append(self._clock.now())
        self._lit = frozenset(lit)
