"""Keeps the process small through a day of captures."""

import ctypes
import gc
import linecache
import os
from contextlib import suppress

_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Call it before any thread starts. glibc gives each a heap of its own, and each keeps the most that it held."""
    with suppress(AttributeError, ValueError, OSError):  # Another C library.
        if os.confstr("CS_GNU_LIBC_VERSION"):
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def settle() -> None:
    """Call it once libraries have been loaded."""
    # PySide reads the source of every module that is imported after it, and Python would keep all that text.
    linecache.clearcache()
    # The libraries' objects never die, and a full collection that walked them all would be a visible stall.
    gc.freeze()
