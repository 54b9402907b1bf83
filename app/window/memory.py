"""Keeps the process small through a day of captures."""

import ctypes
import gc
import linecache
import platform
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_LARGE_BYTES = 4 << 20
"""Below a 1080p frame, which saves 150 MB at a desk for 2 ms a frame. Smaller frames' arrays stay in the heap."""
_SPARE_BYTES = 32 << 20
_GLIBC = ctypes.CDLL(None) if sys.platform == "linux" and platform.libc_ver()[0] == "glibc" else None


def tune_heap() -> None:
    """Call it before any thread starts. glibc gives each a heap of its own, and each keeps the most that it held.

    Large arrays get mappings of their own, which go back to the system as soon as they are freed.
    """
    if _GLIBC:
        for option in (_M_ARENA_MAX, 1), (_M_MMAP_THRESHOLD, _LARGE_BYTES), (_M_TRIM_THRESHOLD, _SPARE_BYTES):
            _GLIBC.mallopt(*option)


def trim_heap() -> None:
    """Give the gaps in the heap back to the system. A scan at 1080p leaves 90 MB of them."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)


def settle() -> None:
    """Call it once libraries have been loaded."""
    # PySide reads the source of every module that is imported after it, and Python would keep all that text.
    linecache.clearcache()
    # The libraries' objects never die, and a full collection that walked them all would be a visible stall.
    gc.freeze()
