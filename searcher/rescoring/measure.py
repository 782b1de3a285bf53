"""The second stage's one loop: all the signals of some pages, and their new scores."""

from math import log1p
from typing import Any, NamedTuple

import numpy as np

from searcher.rescoring.links import measure_citations
from searcher.rescoring.names import measure_names
from searcher.rescoring.numbers import as_int, items_of
from searcher.rescoring.occurrences import MAX_POSITION, find_occurrences
from searcher.rescoring.sections import measure_sections
from searcher.rescoring.signals import INLINKS, LENGTH, PAGERANK, PROSE
from searcher.rescoring.text import measure_text
from searcher.rescoring.words import QueryWords


class PageArrays(NamedTuple):
    """What the signals read of a generation. `orbcore.store.layout` describes each."""

    title_lengths: Any
    headings_lengths: Any
    body_lengths: Any
    pagerank: Any
    inlinks: Any
    prose: Any


class Tables(NamedTuple):
    postings: Any  # what `find_occurrences` takes
    by_page: PageArrays
    sections: tuple[Any, Any]
    names: tuple[Any, Any, Any]
    links: tuple[Any, Any, Any]
    mean_length: float


class Weighing(NamedTuple):
    """What one search's signals are measured against, and what they are worth."""

    citers: Any  # the first stage's best pages
    citer_scores: Any
    unit: float  # its best score of all
    best_title: float  # the best title match in other indexes
    shares: Any  # what each signal is multiplied by
    weights: Any  # and then, in units, what it adds to a score


def measure(
    words: QueryWords, pages: Any, weighing: Weighing, tables: Tables,
    signals: Any, answers: Any, scores: Any,
) -> None:  # fmt: skip
    """For each of some ascending pages, fill in a row of signals and a row of `answers`, and
    add to its score. It runs both compiled and interpreted."""
    ends = np.empty((len(pages), 3), np.int64)
    signals = items_of(signals)
    describe(pages, tables.by_page, ends, signals)
    edges, found = find_occurrences(tables.postings, words, pages, ends)
    pages, ends, densities = items_of(pages), items_of(ends), items_of(np.empty(len(found)))
    measure_text(words, edges, found, ends, tables.mean_length, signals, densities)
    measure_names(words, pages, tables.names, weighing.best_title, signals)
    measure_sections(words, edges, found, densities, ends, pages, tables.sections, signals, answers)
    measure_citations(
        pages, weighing.citers, weighing.citer_scores, weighing.unit, tables.links, signals
    )
    shares, weights = items_of(weighing.shares), items_of(weighing.weights)
    for row in range(len(pages)):
        gain = 0.0
        for signal in range(len(weights)):
            signals[row, signal] *= shares[signal]
            gain += signals[row, signal] * weights[signal]
        scores[row] += gain * weighing.unit


def describe(pages: Any, by_page: PageArrays, ends: Any, signals: Any) -> None:
    """The signals that hold for any query, and where each page's title, headings and text end."""
    titles, headings, bodies, ranks, inlinks, prose = by_page
    for row in range(len(pages)):
        page = pages[row]
        ends[row, 0] = min(as_int(titles[page]), MAX_POSITION)
        ends[row, 1] = min(ends[row, 0] + headings[page], MAX_POSITION)
        ends[row, 2] = min(ends[row, 1] + bodies[page], MAX_POSITION)
        signals[row, PAGERANK] = log1p(ranks[page] * len(ranks)) / 5
        signals[row, INLINKS] = log1p(inlinks[page]) / 8
        signals[row, PROSE] = (prose[page] / 255) ** 3
        signals[row, LENGTH] = log1p(ends[row, 2]) / 10
