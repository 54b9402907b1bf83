"""How hot loops are compiled.

Users wait for the compiler on a first run. It is slowest on allocation, slice assignment and NumPy's functions, so
kernels take their buffers from the caller and use plain loops.
"""

import gc
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])

# Every fast-math flag but those that assume there is no NaN or infinity: NaN marks "no surface".
# Even so, test a stored value for NaN and not a sum: `np.isfinite(a + b)` has been seen to compile to True.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy", "no_cfunc_wrapper": True}
_LOOPS: dict[str, Any] = {**_OPTIONS, "_nrt": False}
_INNER: dict[str, Any] = {**_LOOPS, "no_cpython_wrapper": True}


class _PausedCollector(event.Listener):
    """The compiler makes millions of objects, and a tenth of its time would go to looking for garbage among them."""

    depth, collecting = 0, False

    def on_start(self, _: object) -> None:
        if not self.depth:
            self.collecting = gc.isenabled()
            gc.disable()
        self.depth += 1

    def on_end(self, _: object) -> None:
        self.depth -= 1
        if self.collecting and not self.depth:
            gc.enable()


# Numba compiles under one lock, so these events never overlap across threads.
event.register("numba:compile", _PausedCollector())


def kernel(function: F) -> F:
    """Compile `function` on first use, free of the GIL.

    The machine code is cached beside the source or, from a read-only install, in the user's cache folder.
    """
    return cast(F, numba.njit(cache=True, **_OPTIONS)(function))


def loops(function: F) -> F:
    """A `kernel` that makes no arrays and returns none. With no references to count, it compiles much sooner."""
    return cast(F, numba.njit(cache=True, **_LOOPS)(function))


def inner(function: F) -> F:
    """`loops` that only other kernels call: there is no way in from Python, and it is cached within its callers."""
    return cast(F, numba.njit(**_INNER)(function))
