"""Keeps the process small through a day of captures."""

import ctypes
import gc
import linecache
import os
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_HEAP = {_M_ARENA_MAX: 1, _M_MMAP_THRESHOLD: 2_000_000, _M_TRIM_THRESHOLD: 16_000_000}


def tune_heap() -> None:
    """Call it before any thread starts.

    glibc gives each thread a heap of its own, and each keeps the most that it held. It also comes to put whole frames
    there, whose gaps are then split by small things that last, so that the heap creeps up for hours.
    """
    with suppress(AttributeError, ValueError, OSError):  # Another C library.
        if os.confstr("CS_GNU_LIBC_VERSION"):
            for setting, value in _HEAP.items():
                ctypes.CDLL(None).mallopt(setting, value)


def settle() -> None:
    """Call it once libraries have been loaded."""
    # PySide reads the source of every module that is imported after it, and Python would keep all that text.
    linecache.clearcache()
    # The libraries' objects never die, and a full collection that walked them all would be a visible stall.
    gc.freeze()
