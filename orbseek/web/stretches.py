"""A long page's stored text is shown a stretch at a time, to keep within the time limit."""

from itertools import pairwise

import numpy as np

MAX_BLOCKS, MAX_BYTES = 3000, 300_000  # a stretch ends with the line that reaches either


def stretches(text: bytes) -> list[tuple[int, int]]:
    """Where each starts and ends. There is always one."""
    data = np.frombuffer(text[:-1], np.uint8)
    line_starts = np.flatnonzero(data == ord("\n")) + 1
    # How many come before each line. A spreadsheet's cell costs as much to show as a block.
    blocks = np.flatnonzero((data == ord("\n")) | (data == ord("|"))).searchsorted(line_starts)
    edges, limit = [0], MAX_BLOCKS + 1
    while True:
        line = min(blocks.searchsorted(limit), line_starts.searchsorted(edges[-1] + MAX_BYTES))
        if line == len(line_starts):
            break
        edges.append(int(line_starts[line]))
        limit = blocks[line] + MAX_BLOCKS
    return list(pairwise([*edges, len(text)]))
