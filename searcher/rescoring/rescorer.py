"""Picks the pages to read again, and adds their signals to their scores.

Signals and weights are never negative, so a page that is read again can only rise. The order of
all hits is then the same however many are asked for.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from orbcore.store.generations import Generation
from orbcore.store.layout import Array
from searcher.caching import cached_method
from searcher.query.analysis import Analyser
from searcher.query.plan import Plan
from searcher.query.tree import Phrase
from searcher.rescoring.measurer import Measurer
from searcher.rescoring.signals import CITED, INLINKS, PHRASE, QUOTATION
from searcher.rescoring.weights import KNOTS, weights_for
from searcher.rescoring.words import QueryWords
from searcher.scoring.exhaustive import ExhaustiveScorer, Top

MAX_PHRASE_WORDS = 30
PHRASE_HOLDERS = 20  # pages that hold the query as a phrase are read again, however low they scored
QUOTATION_WORDS = 5
CITERS = 10
WELL_LINKED = 10  # links a page; with fewer, as among papers, they say less
USUAL_BOOST = 0.3  # the `boost` that the weights of links were fitted with


class Rescored(NamedTuple):
    pages: Array  # ascending
    first_scores: Array
    signals: Array  # a row for each page
    weights: Array  # in units of score
    answers: Array  # each page's best section
    words: int  # of the query

    def row_of(self, page: int) -> int | None:
        row = int(self.pages.searchsorted(page))
        return row if row < len(self.pages) and self.pages[row] == page else None

    @property
    def scores(self) -> Array:
        # Not by BLAS, whose rounding would part equal pages by where their rows lie.
        return self.first_scores + (self.signals * self.weights).sum(axis=1)


class Rescorer:
    def __init__(
        self,
        generation: Generation,
        scorer: ExhaustiveScorer,
        measurer: Measurer,
        analyser: Analyser,
        words_of: Callable[[str], QueryWords],
        depth: int,
    ) -> None:
        self._scorer, self._measurer, self._analyser = scorer, measurer, analyser
        self._words_of, self.depth = words_of, depth
        linked = min(generation.manifest["links"] / generation.documents / WELL_LINKED, 1)
        self._link_share = linked * generation.manifest["rank"]["boost"] / USUAL_BOOST
        self._weights = cache(weights_for)

    def rescore(self, plan: Plan, first: Top) -> Rescored | None:
        """`first` has at least the first stage's `depth` best."""
        if not (self.depth and len(first.pages) and first.scores[0] > 0):
            return None
        words = self._words_of(plan.text)
        if not words.weights:
            return None
        found = [Top(first.pages[: self.depth], first.scores[: self.depth])]
        holders = self._phrase_holders(plan)
        if len(first.pages) >= self.depth:  # so there may be more hits
            found.append(Top(holders.pages[:PHRASE_HOLDERS], holders.scores[:PHRASE_HOLDERS]))
            if len(champions := self._measurer.champions(words)):
                found.append(self._scorer.top(plan, len(champions), among=champions))
        scores: dict[int, float] = {}
        for some in reversed(found):
            scores.update(zip(some.pages.tolist(), some.scores.tolist(), strict=True))
        pages = np.array(sorted(scores))
        signals, answers = self._measurer.measure(words, pages)
        held = set(holders.pages.tolist())
        signals[:, PHRASE] = [page in held for page in pages.tolist()]
        if words.typed >= QUOTATION_WORDS:
            signals[:, QUOTATION] = signals[:, PHRASE]
        self._measurer.cite(
            pages, first.pages[:CITERS], first.scores[:CITERS] / first.scores[0], signals
        )
        signals[:, CITED : INLINKS + 1] *= self._link_share
        weights = self._weights(min(words.typed, KNOTS[-1])) * first.scores[0]
        return Rescored(
            pages,
            np.array([*map(scores.get, pages.tolist())]),
            signals,
            weights,
            answers,
            words.typed,
        )

    def answer(self, text: str, page: int) -> int | None:
        """The best section of a page that was not read again."""
        words = self._words_of(text)
        return int(self._measurer.measure(words, np.array([page]))[1][0]) if words.weights else None

    def _phrase_holders(self, plan: Plan) -> Top:
        words = self._analyser.words(plan.text)
        if not (1 < len(words) <= MAX_PHRASE_WORDS and all(word.matches for word in words)):
            return Top.empty()
        as_phrase = replace(plan, conditions=[*plan.conditions, Phrase(plan.text)])
        return self._scorer.top(as_phrase, self.depth)
