"""The one way that hot loops are compiled, so that all share one cache."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

# Casts for compiled code. An unsigned index spares Numba's test for a negative one.
I64: Any = np.int64
U32: Any = np.uint32
U64: Any = np.uint64


def compiled(function: F) -> F:
    """Compile on first call, keep the result on disk, and let other threads run meanwhile."""
    kernel = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # no folder is writable: compile in every process instead
        kernel.enable_caching()
    return cast(F, kernel)


def inlined(function: F) -> F:
    """A helper that only compiled loops call. It must stand in their file, or caches go stale."""
    return cast(F, numba.njit(inline="always", error_model="numpy")(function))
