"""The pages that say, with `unavailable_after`, when they must leave search."""

import numpy as np

from indexer.shard import Shard
from orbcore.store.display import DisplayRules
from orbcore.store.documents import Declaration

_SHORTEST = len("unavailable_after: 2000-01-01")


def expiries_of(shards: list[Shard]) -> list[tuple[int, int]]:
    """Each one's Unix time and its number, the earliest first."""
    found = []
    for shard in shards:
        declarations = shard.declared(Declaration.DISPLAY_RULES)
        pages = np.flatnonzero(declarations.lengths >= _SHORTEST)
        for page, text in zip(pages.tolist(), declarations[pages].tolist(), strict=True):
            if when := DisplayRules.parse(text.decode()).unavailable_after:
                found.append((when, shard.first + page))
    return sorted(found)
