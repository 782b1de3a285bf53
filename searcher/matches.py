"""All the pages that match a query, for what the best few cannot tell: totals and facets."""

from collections import Counter
from typing import NamedTuple, TypedDict

import numpy as np

from orbcore.store.layout import Array
from orbcore.store.metadata import value_key
from orbcore.text import printable
from searcher import deadline
from searcher.readers.columns import Column
from searcher.scoring.exhaustive import best

MAX_FACET_VALUES = 100


class FacetValue(TypedDict):
    value: str
    count: int


class Matches(NamedTuple):
    """Those of one index. The pages of a group of copies make one hit."""

    mask: Array
    leaders: Array  # as the generation's `groups`

    def total(self) -> int:
        if not len(self.leaders):
            return int(np.count_nonzero(self.mask))
        leaders = self.leaders.compress(self.mask & (self.leaders >= 0))
        groups = np.zeros(len(self.mask), bool)
        groups[leaders] = True
        return int(np.count_nonzero(self.mask) - len(leaders) + np.count_nonzero(groups))

    def counts(self, column: Column) -> Array:
        """For each value, how many hits have a page with it."""
        deadline.check()
        entries = np.flatnonzero(self.mask.take(column.pages))
        counts = np.diff(entries.searchsorted(column.edges))
        if len(self.leaders):
            leaders = self.leaders.take(column.pages.take(entries))
            grouped = np.flatnonzero(leaders >= 0)
            values = column.edges.searchsorted(entries[grouped], "right") - 1
            pairs = np.sort(values << 32 | leaders[grouped])
            counts -= np.bincount(pairs[1:][pairs[1:] == pairs[:-1]] >> 32, minlength=len(counts))
        return counts


def facet(parts: list[tuple[Matches, Column]]) -> list[FacetValue]:
    """A field's commonest values among the hits of all the indexes."""
    totals, spellings = Counter[str](), dict[str, str]()
    for matches, column in parts:
        counts = matches.counts(column)
        numbers = np.flatnonzero(counts)
        if len(parts) == 1:  # otherwise any value may add up to a common one
            numbers = numbers[best(counts[numbers], MAX_FACET_VALUES)]
        for number, count in zip(numbers.tolist(), counts[numbers].tolist(), strict=True):
            deadline.check()
            key = value_key(value := column.value(number))
            spellings.setdefault(key, value)
            totals[key] += count
    commonest = sorted(totals, key=lambda key: (-totals[key], key))[:MAX_FACET_VALUES]
    return [FacetValue(value=printable(spellings[key]), count=totals[key]) for key in commonest]
