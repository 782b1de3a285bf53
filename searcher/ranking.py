"""The order of a plan's hits: both stages, for the query and for each of its other wordings."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from orbcore.store.layout import Array
from searcher.query.plan import Plan
from searcher.rescoring.rescorer import Rescored, Rescorer
from searcher.rescoring.signals import PARAGRAPH
from searcher.rescoring.text import ALL
from searcher.scoring.exhaustive import ExhaustiveScorer, Top


class Ranked(NamedTuple):
    pages: Array  # best first
    scores: Array
    rescored: Rescored | None  # for the query as it was typed


class Ranking:
    def __init__(self, scorer: ExhaustiveScorer, rescorer: Rescorer) -> None:
        self._scorer, self._rescorer = scorer, rescorer

    def top(self, plan: Plan, k: int) -> Ranked:
        own = self._of_wording(plan, k)
        if not plan.alternatives:
            return own
        others = (self._of_wording(alternative, k) for alternative in plan.alternatives)
        return Ranked(*_merged([own, *others], k), own.rescored)

    def newest(self, plan: Plan, k: int, pages: Array, times: Array) -> Ranked:
        """The k newest of all the hits. Those of one time go by the scores that `top` gives."""
        own = times.take(pages)
        oldest = np.sort(own)[-k] if k < len(own) else own.min(initial=0)
        wordings = [(one, self._rescored(one)) for one in (plan, *plan.alternatives)]
        chosen = []
        for among in pages[own > oldest], pages[own == oldest]:  # the second may be vast
            parts = [Top(among[:k], np.zeros(len(among[:k])))]  # promoted pages may have no score
            for wording, rescored in wordings:
                parts.append(self._among(wording, k, among, rescored))
                if wording.both_words:
                    parts.append(self._with_both(wording, k, among, rescored))
            chosen.append(_merged(parts, k))
        found, scores = _merged(chosen, 2 * k)
        order = np.argsort(-times[found], kind="stable")[:k]
        return Ranked(found[order], scores[order], wordings[0][1])

    def related(self, plan: Plan) -> list[int]:
        """Some hits, among which are all that are found by their meaning alone."""
        rescored = self._rescored(plan) if self._rescorer.has_meaning else None
        return rescored.pages.tolist() if rescored else []

    def all(self, plan: Plan) -> Ranked:
        """Every hit of one wording, and its score, in no order."""
        pages, sums = self._scorer.all(plan)
        scores, rescored = sums * plan.scale, self._rescored(plan)
        if rescored:
            others = ~np.isin(pages, rescored.pages)
            pages, scores = (
                np.append(pages[others], rescored.pages),
                np.append(scores[others], rescored.scores),
            )
        if plan.both_words:
            scores += self._scorer.matching(_needing_both(plan))[pages] * _bonus(plan, rescored)
        return Ranked(pages, scores, rescored)

    def _of_wording(self, plan: Plan, k: int) -> Ranked:
        depth = self._rescorer.depth
        first = self._scorer.top(plan, max(k, depth))
        rescored = self._rescorer.rescore(plan, first)
        if not rescored:
            best = Top(first.pages[:k], first.scores[:k])
        else:
            scores = rescored.scores
            order = np.argsort(-scores, kind="stable")[:k]
            best = Top(rescored.pages[order], scores[order])
            if k > depth or plan.rivals:  # some of them were not read again
                best = _merged([best, first], k)
            elif plan.both_words and rescored.signals[order, PARAGRAPH].min() > ALL:
                # The usual case, which needs no further search: they all have both words.
                return Ranked(best.pages, best.scores + best.scores[0], rescored)
        if plan.both_words:
            best = _merged([best, self._with_both(plan, k, None, rescored)], k)
        return Ranked(*best, rescored)

    def _rescored(self, plan: Plan) -> Rescored | None:
        return self._rescorer.rescore(plan, self._scorer.top(plan, self._rescorer.depth or 1))

    def _among(self, plan: Plan, k: int, pages: Array | None, rescored: Rescored | None) -> Top:
        """The best k of some pages, given what the second stage made of any of them."""
        first = self._scorer.top(plan, k, pages)
        if not rescored:
            return first
        kept = slice(None) if pages is None else np.isin(rescored.pages, pages)
        return _merged([first, Top(rescored.pages[kept], rescored.scores[kept])], k)

    def _with_both(self, plan: Plan, k: int, pages: Array | None, rescored: Rescored | None) -> Top:
        """The same for the pages that have both words of a pair."""
        strict, bonus = _needing_both(plan), _bonus(plan, rescored)
        if rescored:
            having = self._scorer.top(strict, len(rescored.pages), rescored.pages).pages
            rescored = rescored.only(np.sort(having))
        found, scores = self._among(strict, k, pages, rescored)
        return Top(found, scores + bonus)


def _needing_both(plan: Plan) -> Plan:
    return replace(plan, conditions=[*plan.conditions, *plan.both_words])


def _bonus(plan: Plan, rescored: Rescored | None) -> float:
    """For having both words: the best score without it, so that it outweighs all else."""
    if plan.rivals:
        return plan.rivals.score
    return float(rescored.scores.max()) if rescored else 0.0


def _merged(parts: list[Top] | list[Ranked], k: int) -> Top:
    """The best k, each page with its highest score."""
    pages, scores = (np.concatenate([part[column] for part in parts]) for column in (0, 1))
    order = np.lexsort((pages, -scores))
    chosen = order[np.sort(np.unique(pages[order], return_index=True)[1])[:k]]
    return Top(pages[chosen], scores[chosen])
