"""The fields that hits can be filtered by and counted by, and their dates."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from orbcore.store.generations import Generation
from orbcore.store.layout import NO_TIME, Array, narrowed, offsets
from orbcore.store.metadata import value_key

INDEX = "index"


class Column(NamedTuple):
    """A field's values, in the order of their `value_key`, and the pages that have each."""

    value: Callable[[int], str]
    edges: Array  # offsets into `pages`; every value has a page
    pages: Array

    @classmethod
    def of(cls, names: list[str], numbers: Array) -> Self:
        """From each page's index into some names. These may repeat, and "" is no value."""
        used = np.flatnonzero(np.bincount(numbers, minlength=len(names))).tolist()
        values = sorted({"", *(names[number] for number in used)}, key=value_key)
        places = {value: place for place, value in enumerate(values)}
        own = narrowed(np.array([places.get(name, 0) for name in names]))[numbers]
        edges = offsets(np.bincount(own, minlength=len(values)))[1:]
        pages = np.argsort(own, kind="stable")[edges[0] :].astype(np.uint32)
        return cls(values[1:].__getitem__, edges - edges[0], pages)

    def pages_with(self, value: str) -> Array:
        key, numbers = value_key(value), range(len(self.edges) - 1)
        number = bisect_left(numbers, key, key=lambda number: value_key(self.value(number)))
        if number in numbers and value_key(self.value(number)) == key:
            return self.pages[self.edges[number] : self.edges[number + 1]]
        return self.pages[:0]


NO_VALUES = Column(str, np.zeros(1, np.int64), np.zeros(0, np.uint32))


class Columns:
    """A generation that has no metadata, or is older than these arrays, has no fields or dates.
    With the name of its `index`, given where several are searched, that is a field too."""

    def __init__(self, generation: Generation, index: str = "") -> None:
        self._generation, self._index = generation, index
        self._ranges: dict[str, list[int]] = generation.manifest.get("fields", {})
        self.fields = {*self._ranges, INDEX} if index else set(self._ranges)
        self.has_dates = "days" in generation.arrays

    def __getitem__(self, name: str) -> Column:
        if name == INDEX and self._index:
            return self._index_column
        if name not in self._ranges:
            return NO_VALUES
        generation, (first, end) = self._generation, self._ranges[name]
        text, starts = generation["values"].data, generation["value_offsets"][first:].data
        edges = generation["value_page_offsets"][first : end + 1].astype(np.int64)
        return Column(
            lambda number: str(text[starts[number] : starts[number + 1]], "utf-8"),
            edges - edges[0],
            generation["value_pages"][edges[0] : edges[-1]],
        )

    @cached_property
    def days(self) -> Array:
        return self._by_page("days", 0)

    @cached_property
    def times(self) -> Array:
        return self._by_page("times", NO_TIME)

    @cached_property
    def _index_column(self) -> Column:
        return Column.of([self._index], np.zeros(self._generation.documents, np.uint8))

    def _by_page(self, name: str, missing: int) -> Array:
        generation = self._generation
        return generation.arrays.get(name, np.broadcast_to(missing, generation.documents))
