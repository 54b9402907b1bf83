"""How hot loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Every fast-math flag but those that assume there is no NaN or infinity: NaN marks "no surface".
# Even so, test a stored value for NaN and not a sum: `np.isfinite(a + b)` has been seen to compile to True.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def kernel(function: F) -> F:
    """Compile `function` on first use, free of the GIL.

    The machine code is cached beside the source or, from a read-only install, in the user's cache folder.
    """
    return cast(F, numba.njit(cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function))
