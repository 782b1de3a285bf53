"""A page's own table of contents, which repeats its headings and would outrank their sections."""

import numpy as np

from indexer.corpus.blocks import Blocks
from indexer.shard import Shard
from indexer.strings.spans import Spans
from indexer.strings.table import hashes
from orbcore.store.documents import CONTENT, ROLE_BITS, TEMPLATE, Role

MAX_ENTRY_BYTES = 200
MAX_SELF_LINK_BYTES = len(" ¶".encode())
_SELF_LINK = np.frombuffer("¶§ #".encode(), np.uint8)  # the bytes of what may end a heading


def flag_contents(shard: Shard, blocks: Blocks) -> Blocks:
    """The same blocks, with the TEMPLATE flag on runs of those that later headings repeat."""
    level = blocks.roles & ROLE_BITS
    short = np.flatnonzero((blocks.ends - blocks.starts <= MAX_ENTRY_BYTES) & (level != Role.CODE))
    is_heading = (level[short] >= Role.H1) & (level[short] <= Role.H6)
    if not is_heading.any():
        return blocks
    starts, ends, headings = blocks.starts[short], blocks.ends[short], np.flatnonzero(is_heading)
    for _ in range(MAX_SELF_LINK_BYTES):
        ends[headings] -= np.isin(shard.data[ends[headings] - 1], _SELF_LINK)
    keys = hashes(Spans(shard.data, starts, np.maximum(ends, starts)), blocks.pages[short])

    order = np.argsort(keys[headings], kind="stable")
    last = headings[order[np.searchsorted(keys[headings][order], keys, "right") - 1]]
    is_entry = np.zeros(len(level) + 1, bool)
    is_entry[short] = (keys[last] == keys) & (last > np.arange(len(keys))) & ~is_heading
    in_run = is_entry[:-1] & (is_entry[1:] | np.roll(is_entry, 1)[:-1])
    roles = blocks.roles.copy()
    roles[in_run & (roles & CONTENT == 0)] |= TEMPLATE
    return blocks._replace(roles=roles)
