"""Lamps that a person switches when asked."""

from collections.abc import Callable, Collection

from trilume.core.devices.interfaces import Lamps


class HandLamps(Lamps):
    """Too slow for a face; for objects only. `prompt` shows an instruction and returns once it has been carried out."""

    def __init__(self, count: int, prompt: Callable[[str], None]) -> None:
        self.count, self._prompt = count, prompt
        self._lit: frozenset[int] | None = None
        self.show(())

    def show(self, lit: Collection[int]) -> None:
        if frozenset(lit) != self._lit:
            self._lit = frozenset(lit)
            lamps = " and ".join(f"lamp {lamp + 1}" for lamp in sorted(lit))
            self._prompt(f"Switch on {lamps}, and no other." if lit else "Switch all the lamps off.")

    def close(self) -> None:
        self.show(())
