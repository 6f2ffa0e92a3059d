"""How hot loops are compiled and cached."""

from collections.abc import Callable
from typing import Any

import numba
from numba.extending import intrinsic


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a loop that releases the GIL, and keep the machine code between runs.

    Call a kernel with one set of argument types, since each further set is compiled anew.
    """
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a helper that only kernels call."""
    return numba.njit(error_model="numpy", forceinline=True, no_cpython_wrapper=True)(function)


@intrinsic
def popcount(_context: Any, word: Any) -> Any:
    """The number of set bits of a uint64, as an int64."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), emit
