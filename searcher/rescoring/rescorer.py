"""Picks the pages to read again, and adds their signals to their scores.

Signals and weights are never negative, so a page that is read again can only rise. The order of
all hits is then the same however many are asked for.
"""

from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from orbcore.store.generations import Generation
from orbcore.store.layout import Array
from searcher.query.analysis import Analyser
from searcher.query.framing import Framing
from searcher.query.plan import Plan
from searcher.query.tree import Phrase
from searcher.query.variants import Variants
from searcher.rescoring.measure import Weighing
from searcher.rescoring.measurer import Measurer
from searcher.rescoring.sections import Answer
from searcher.rescoring.signals import CITED, INLINKS, MEANING, PAIRS, PHRASE, QUOTATION, SIGNALS
from searcher.rescoring.weights import KNOTS, weights_for
from searcher.rescoring.words import QueryWords, WordFinder
from searcher.scoring.conditions import Matcher
from searcher.scoring.exhaustive import ExhaustiveScorer, Top
from searcher.settings import SearchSettings

if TYPE_CHECKING:
    from searcher.rescoring.meaning import Nearness

MAX_PHRASE_WORDS = 30
PHRASE_HOLDERS = 20  # pages that hold the query as a phrase are read again, however low they scored
QUOTATION_WORDS = 5
CITERS = 10
WELL_LINKED = 10  # links a page; with fewer, as among papers, they say less
USUAL_BOOST = 0.3  # the `boost` that the weights of links were fitted with


class Rescored(Struct, gc=False):
    pages: Array  # ascending
    first_scores: Array
    signals: Array  # a row for each page
    weighing: Weighing
    answers: Array  # a row for each page, with its `Answer`
    words: int  # of the query
    scores: Array

    def row_of(self, page: int) -> int | None:
        row = int(self.pages.searchsorted(page))
        return row if row < len(self.pages) and self.pages[row] == page else None


class Rescorer:
    def __init__(
        self,
        generation: Generation,
        scorer: ExhaustiveScorer,
        matcher: Matcher,
        analyser: Analyser,
        variants: Variants,
        framing: Framing,
        settings: SearchSettings,
    ) -> None:
        self._scorer, self._matcher, self._analyser = scorer, matcher, analyser
        pool = analyser.generations
        self._measurer = Measurer(generation, pool, matcher.arrays)
        self._words_of = WordFinder(analyser, variants, framing, self._measurer.all_words).of
        self.depth = settings.rescore
        links = sum(one.manifest["links"] for one in pool)
        linked = min(links / analyser.documents / WELL_LINKED, 1)
        self._shares = shares = np.ones(len(SIGNALS))
        shares[CITED : INLINKS + 1] = linked * generation.manifest["rank"]["boost"] / USUAL_BOOST
        shares[MEANING] = settings.semantic_weight
        self._alternative_shares = shares.copy()
        self._alternative_shares[[PAIRS, PHRASE]] = 0  # its words stand together as it asks them to
        self._meaning = None
        if "vectors" in generation.arrays and self.depth and settings.semantic_weight:
            from indexer.analysis.embedding import is_current
            from searcher.rescoring.meaning import Meaning

            self._meaning = Meaning(generation) if is_current(generation.manifest) else None
        self.has_meaning = self._meaning is not None
        self._weights = cache(partial(weights_for, semantic=self.has_meaning))

    def rescore(self, plan: Plan, first: Top) -> Rescored | None:
        """`first` has at least the first stage's `depth` best."""
        if not (self.depth and plan.text.strip()):
            return None
        top = float(first.scores[0]) if len(first.pages) else 0.0
        depth, citers, best_title = self.depth, min(CITERS, self.depth), 0.0
        if rivals := plan.rivals:
            top, best_title = max(rivals.first_scores, default=0.0), rivals.title_match
            depth, citers = (
                min(int((first.scores >= rivals.floor(n)).sum()), n) for n in (depth, citers)
            )
        if top <= 0 and not self._meaning:
            return None
        words, near = self._words_of(plan.text), self._nearness(plan)
        holders = self._holders(plan) if words.typed >= QUOTATION_WORDS else {}
        scores = self._candidates(plan, first, depth, words, near)
        if holders:
            scores = holders | scores
        if not scores:
            return None

        numbers = sorted(scores)
        pages = np.fromiter(numbers, np.int64, len(numbers))
        first_scores = np.fromiter(map(scores.__getitem__, numbers), float, len(numbers))
        signals, final = np.zeros((len(pages), len(SIGNALS))), first_scores.copy()
        if holders and not plan.is_alternative:
            signals[pages.searchsorted(list(holders)), QUOTATION] = 1
        if near:
            signals[:, MEANING] = near.signals[pages]
        citers = citers if top > 0 else 0
        weighing = Weighing(
            first.pages[:citers], first.scores[:citers], top if top > 0 else 1.0, best_title,
            self._alternative_shares if plan.is_alternative else self._shares,
            self._weights(min(max(words.typed, 1), KNOTS[-1])),
        )  # fmt: skip
        answers = self._measurer.measure(words, pages, weighing, signals, final)
        return Rescored(pages, first_scores, signals, weighing, answers, words.typed, final)

    def answer(self, text: str, page: int) -> Answer | None:
        """For a page that was not read again."""
        if not (words := self._words_of(text)).weights:
            return None
        pages, signals, scores = np.array([page]), np.zeros((1, len(SIGNALS))), np.zeros(1)
        weighing = Weighing(pages[:0], scores[:0], 1.0, 0.0, self._shares, self._weights(1))
        section, position = self._measurer.measure(words, pages, weighing, signals, scores)[0]
        return int(section), int(position)

    def _nearness(self, plan: Plan) -> Nearness | None:
        if not self._meaning:
            return None
        allowed = self._matcher.meeting(plan.conditions, self._matcher.present)
        return self._meaning.nearness(plan.text, allowed)

    def _candidates(
        self, plan: Plan, first: Top, depth: int, words: QueryWords, near: Nearness | None
    ) -> dict[int, float]:
        """The first stage's best pages, and those that a name, a rare word or their meaning
        brings in, each with its first score."""
        scores, others = _by_page(first, depth), self._measurer.champions(words)
        if near:
            others += near.nearest.tolist()
            scores = dict.fromkeys(near.nearest[near.related[near.nearest]].tolist(), 0.0) | scores
        unscored = [page for page in others if not scores.get(page)]
        if unscored and len(first.pages) >= depth:  # or the first stage has no more hits
            scores |= _by_page(self._scorer.top(plan, len(unscored), np.array(unscored)))
        return scores

    def _holders(self, plan: Plan) -> dict[int, float]:
        """The best pages that hold the whole query, stop words and all; or else a pasted message
        less its values, or less the label before its colon."""
        parts = plan.text, plan.quotation, (plan.quotation or plan.text).rpartition(": ")[2]
        for part in dict.fromkeys(parts):
            words = self._analyser.words(part)
            if QUOTATION_WORDS <= len(words) <= MAX_PHRASE_WORDS and all(w.matches for w in words):
                as_phrase = replace(plan, conditions=[*plan.conditions, Phrase(part)])
                if found := _by_page(self._scorer.top(as_phrase, PHRASE_HOLDERS)):
                    return found
        return {}


def _by_page(top: Top, most: int | None = None) -> dict[int, float]:
    return dict(zip(top.pages[:most].tolist(), top.scores[:most].tolist(), strict=True))
