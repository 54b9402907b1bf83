"""The signals that ask a program to end, which must not leave a lamp on."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

ENDING_SIGNALS = tuple(each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"))


@contextmanager
def exit_on_signals() -> Iterator[None]:
    """Raise `SystemExit` for those that, left to their default, would end the process with the lamps as they are."""

    def leave(number: int, frame: object) -> None:
        for other in taken:  # A second signal must not cut the switching off short.
            signal.signal(other, signal.SIG_IGN)
        raise SystemExit(128 + number)

    on_main = threading.current_thread() is threading.main_thread()
    taken = [number for number in ENDING_SIGNALS if on_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
