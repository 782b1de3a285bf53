"""A long page's stored text is shown a stretch at a time, to keep within the time limit."""

from itertools import pairwise

import numpy as np

MAX_BLOCKS, MAX_BYTES = 3000, 300_000  # a stretch ends with the line that reaches either


def stretches(text: bytes) -> list[tuple[int, int]]:
    """Where each starts and ends. There is always one."""
    line_starts = np.flatnonzero(np.frombuffer(text[:-1], np.uint8) == ord("\n")) + 1
    edges, line = [0], min(MAX_BLOCKS, int(line_starts.searchsorted(MAX_BYTES)))
    while line < len(line_starts):
        edges.append(int(line_starts[line]))
        line = min(line + MAX_BLOCKS, int(line_starts.searchsorted(edges[-1] + MAX_BYTES)))
    return list(pairwise([*edges, len(text)]))
