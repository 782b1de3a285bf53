"""`measure.measure`, compiled."""

from typing import Any

import numpy as np

from orbcore.jit import inlined, prepared
from searcher.overloads import allow_in_loops, replace_in_loops
from searcher.rescoring.gather import gather
from searcher.rescoring.links import measure_citations
from searcher.rescoring.measure import PageArrays, Tables, Weighing, describe, measure
from searcher.rescoring.names import measure_names
from searcher.rescoring.numbers import as_int, items_of
from searcher.rescoring.occurrences import find_occurrences
from searcher.rescoring.sections import measure_sections
from searcher.rescoring.text import measure_text
from searcher.rescoring.words import NO_WORDS
from searcher.scoring.blocks import IndexArrays, kernel_view

allow_in_loops(describe, measure_citations, allocates=False)
allow_in_loops(measure_names, measure_sections, measure_text)
replace_in_loops(find_occurrences, gather)
replace_in_loops(as_int, lambda number: np.int64(number), allocates=False)
replace_in_loops(items_of, lambda array: array)
_measure = inlined(measure)


def _measure_pages(
    words: Any, pages: Any, weighing: Any, tables: Any, signals: Any, answers: Any, scores: Any
) -> None:
    _measure(words, pages, weighing, tables, signals, answers, scores)


def compiled_measure(tables: Tables, postings: IndexArrays) -> tuple[Any, Tables]:
    """The loop, and the tables in the types that it takes: one version serves every index."""

    def typed(arrays: tuple[Any, ...], kinds: list[str]) -> Any:
        first = [one.astype(kind, copy=False) for one, kind in zip(arrays, kinds, strict=False)]
        return tuple(map(kernel_view, [*first, *arrays[len(kinds) :]]))

    by_page = PageArrays(*typed(tables.by_page, ["u4", "u4", "u4", "f8", "f4", "u1"]))
    sections, names, links = (
        typed(arrays, ["u4"]) for arrays in (tables.sections, tables.names, tables.links)
    )
    tables = Tables(postings, by_page, sections, names, links, tables.mean_length)
    ints, floats = np.zeros(0, np.int64), np.zeros(0)
    weighing = Weighing(ints, floats, 0.0, 0.0, floats, floats)
    like = NO_WORDS, ints, weighing, tables, np.zeros((0, 1)), np.zeros((0, 2), np.int64), floats
    return prepared(_measure_pages, *like), tables
