"""How long work reports its progress, and how it is cancelled."""

from collections.abc import Callable

Progress = Callable[[int, int], None]
"""Called with (done, total). It cancels the work by raising `CancelledError`."""


def silent(done: int, total: int) -> None:
    """The progress callback of a caller that shows none."""
