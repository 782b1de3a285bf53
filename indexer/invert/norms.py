"""Computes every page's vector norms, which decide how term counts become weights."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from indexer.analysis.weights import BODY, HEADINGS, TITLE, field_weight, is_significant
from indexer.executor import ShardExecutor
from indexer.invert.vocabulary import Lexicon
from indexer.invert.words import Stream
from indexer.settings import IndexSettings
from orbcore.jit import U32, U64, compiled, inlined
from orbcore.store.layout import Array, Field

FIELDS, ASIDE = len(Field), int(Field.ASIDE)
# Weights fit 16 bits while the largest is at most this many times a usual page's smallest.
MAX_WEIGHT_RATIO = 1024

compiled_field_weight = inlined(field_weight)


class Formula(NamedTuple):
    title_repeats: float
    k: float
    field_k: float
    unit: float = 1.0  # what a stored weight of 1 stands for
    exact: bool = True  # floats, rather than whole units

    def body_weights(self) -> Array:
        """A look-up table for the common case: a term with a small count, in the body alone."""
        return np.array([field_weight((0, 0, count), BODY, *self[:3]) for count in range(64)])


class Weighting(NamedTuple):
    formula: Formula
    scales: Array  # [page, field]: the field's weight over its norm
    counts: Array  # by term: its occurrences in titles, texts and asides


def weigh(
    streams: list[Stream], lexicons: list[Lexicon], terms: int, executor: ShardExecutor
) -> Weighting:
    settings = executor.settings
    formula = Formula(settings.title_repeats, settings.saturation, settings.field_saturation)

    def measure_all(factors: Array) -> tuple[Array, Array, Array]:
        norms, pages, counts = [], np.zeros(terms, np.uint32), np.zeros(terms, np.float32)
        local = (factors[lexicon.terms] * lexicon.stems for lexicon in lexicons)
        measured = executor.map(partial(measure, formula=formula), streams, lexicons, local)
        for lexicon, (norm, page_count, count) in zip(lexicons, measured, strict=True):
            norms.append(norm)
            pages[lexicon.terms] += page_count
            counts[lexicon.terms] += count
        return np.concatenate(norms), pages, counts

    norms, pages, counts = measure_all(np.ones(terms))
    if settings.idf_in_pages or settings.least_count or settings.most_count:
        kept = is_significant(counts, settings.least_count, settings.most_count)
        norms, _, _ = measure_all(
            kept * (np.log2(len(norms) / pages) if settings.idf_in_pages else 1)
        )
    scales = _scales(norms, settings)

    ceilings = np.where(np.arange(FIELDS) == BODY, formula.k, formula.field_k) + 1
    if np.isfinite(ceilings).all():
        largest = float(scales.max(axis=0) @ ceilings)
        if largest <= MAX_WEIGHT_RATIO * np.median(scales[:, BODY]):
            formula = formula._replace(unit=largest / 0xFFFE, exact=False)
    return Weighting(formula, scales, counts)


def _scales(norms: Array, settings: IndexSettings) -> Array:
    """Turns norms, in place, into each field's weight over its pivoted norm."""
    weights = {
        Field.TITLE: settings.title_weight,
        Field.HEADINGS: settings.heading_weight,
        Field.BODY: 1.0,
        Field.FRAGMENTS: settings.fragment_weight,
        Field.ANCHORS: settings.anchor_weight,
        Field.URL: settings.url_weight,
    }
    for field, weight in weights.items():
        norm = norms[:, field].astype(float)
        slope = settings.slope if field == Field.BODY else settings.field_slope
        mean = norm[norm > 0].mean() if norm.any() else 1.0
        pivoted = (1 - slope) * mean + slope * norm
        norms[:, field] = weight / np.where(pivoted > 0, pivoted, mean)
    # By a norm of its own, three words of alt text would outweigh the same words in the text.
    norms[:, Field.ASIDE] = settings.aside_weight * norms[:, Field.BODY]
    return norms


def measure(
    stream: Stream, lexicon: Lexicon, factors: Array, formula: Formula
) -> tuple[Array, Array, Array]:
    """A shard's norms by page and field, and by term its pages and its occurrences."""
    norms = np.zeros((len(stream.edges) // FIELDS, FIELDS))
    pages, counts = np.zeros((2, len(lexicon.terms)), np.uint32)
    tallies = np.zeros((len(lexicon.terms), FIELDS + 1), np.int32)
    seen = np.empty(len(lexicon.terms) + 1, np.uint32)
    _measure(
        *stream, lexicon.word_terms, factors, *formula[:3], formula.body_weights(),
        tallies, seen, norms, pages, counts,
    )  # fmt: skip
    return np.sqrt(norms).astype(np.float32), pages, counts


@compiled
def _measure(
    tokens: Any, edges: Any, word_terms: Any, factors: Any,
    title_repeats: float, k: float, field_k: float, body_weights: Any,
    tallies: Any, seen: Any, squares: Any, pages: Any, counts: Any,
) -> None:  # fmt: skip
    for page in range(len(squares)):
        distinct = 0
        for field in range(FIELDS):
            for at in range(edges[page * FIELDS + field], edges[page * FIELDS + field + 1]):
                found = word_terms[U32(tokens[U64(at)] >> 1)]
                if found >= 0:
                    term = seen[distinct] = U32(found)
                    distinct += tallies[term, FIELDS] == 0  # the last column is the total
                    tallies[term, FIELDS] += 1
                    tallies[term, field] += 1
        for index in range(distinct):
            term = seen[index]
            tally = tallies[term]
            pages[term] += 1
            counts[term] += tally[TITLE] + tally[HEADINGS] + tally[BODY] + tally[ASIDE]
            if tally[BODY] == tally[FIELDS] < len(body_weights):
                squares[page, BODY] += (body_weights[U32(tally[BODY])] * factors[term]) ** 2
            else:
                for field in range(FIELDS):
                    weight = compiled_field_weight(tally, field, title_repeats, k, field_k)
                    squares[page, field] += (weight * factors[term]) ** 2
            for field in range(FIELDS + 1):
                tally[field] = 0
