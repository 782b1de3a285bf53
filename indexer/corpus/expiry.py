"""The pages that say, with `unavailable_after`, when they must leave search."""

import numpy as np

from indexer.shard import Shard
from orbcore.store.display import DisplayRules

_SHORTEST = len("\nunavailable_after: 2000-01-01")


def expiries_of(shards: list[Shard]) -> list[tuple[int, int]]:
    """Each one's Unix time and its number, the earliest first."""
    found = []
    for shard in shards:
        declarations = shard.column("declarations")
        pages = np.flatnonzero(declarations.lengths >= _SHORTEST)
        for page, text in zip(pages.tolist(), declarations[pages].tolist(), strict=True):
            if when := DisplayRules.parse(text.partition(b"\n")[2].decode()).unavailable_after:
                found.append((when, shard.first + page))
    return sorted(found)
