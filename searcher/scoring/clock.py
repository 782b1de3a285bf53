"""The clock of `searcher.deadline`, for compiled loops."""

from time import CLOCK_MONOTONIC
from typing import Any

import numpy as np
from numba import types

from orbcore.jit import compiled

CHECK_EVERY = 16  # blocks; reading the clock takes about as long as scoring one
_clock_gettime: Any = types.ExternalFunction(
    "clock_gettime", types.int32(types.int32, types.CPointer(types.int64))
)


@compiled
def is_past(deadline: float) -> bool:
    if deadline == np.inf:
        return False
    timespec = np.zeros(2, np.int64)
    _clock_gettime(CLOCK_MONOTONIC, timespec.ctypes)
    return bool(timespec[0] + timespec[1] * 1e-9 > deadline)
