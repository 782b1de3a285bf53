"""Runs this package's compiled loops, or interprets them while another process compiles them."""

from typing import Any

import numpy as np

from orbcore.interpreter import Interpreted

interpreting = False  # set by `forkserver`, on the very first run


def run(loop: Any, *arguments: object) -> Any:
    if not interpreting:
        return loop(*arguments)
    # These loops only index their arrays, for which a memoryview is several times faster.
    views = [one.data if isinstance(one, np.ndarray) else one for one in arguments]
    return Interpreted(loop.py_func)(*views)
