"""The order of a plan's hits: both stages, for the query and for each of its other wordings."""

from typing import NamedTuple

import numpy as np

from orbcore.store.layout import Array
from searcher.query.plan import Plan
from searcher.rescoring.rescorer import Rescored, Rescorer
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

    def among(self, plan: Plan, k: int, pages: Array) -> Top:
        """The best k of some hits, with the scores that `top` gives them."""
        parts = [Top(pages[:k], np.zeros(len(pages[:k])))]  # promoted pages may have none
        for wording in plan, *plan.alternatives:
            parts.append(self._scorer.top(wording, k, pages))
            if rescored := self._of_wording(wording, 1).rescored:
                kept = np.isin(rescored.pages, pages)
                parts.append(Top(rescored.pages[kept], rescored.scores[kept]))
        return _merged(parts, k)

    def newest(self, plan: Plan, k: int, pages: Array, times: Array) -> Ranked:
        """The k newest of all the hits. Those of one time go by score."""
        own = times.take(pages)
        oldest = np.sort(own)[-k] if k < len(own) else own.min(initial=0)
        parts = [pages[own > oldest], pages[own == oldest]]  # the second may be vast
        found, scores = _merged([self.among(plan, k, part) for part in parts], 2 * k)
        order = np.argsort(-times[found], kind="stable")[:k]
        return Ranked(found[order], scores[order], None)

    def related(self, plan: Plan) -> list[int]:
        """Some hits, among which are all that are found by their meaning alone."""
        rescored = self._of_wording(plan, 1).rescored if self._rescorer.has_meaning else None
        return rescored.pages.tolist() if rescored else []

    def all(self, plan: Plan) -> Ranked:
        """Every hit of one wording, and its score, in no order."""
        pages, sums = self._scorer.all(plan)
        scores, rescored = sums * plan.scale, self._of_wording(plan, 1).rescored
        if rescored:
            others = ~np.isin(pages, rescored.pages)
            pages, scores = (
                np.append(pages[others], rescored.pages),
                np.append(scores[others], rescored.scores),
            )
        return Ranked(pages, scores, rescored)

    def _of_wording(self, plan: Plan, k: int) -> Ranked:
        depth = self._rescorer.depth
        first = self._scorer.top(plan, max(k, depth))
        rescored = self._rescorer.rescore(plan, first)
        if not rescored:
            return Ranked(first.pages[:k], first.scores[:k], None)
        scores = rescored.scores
        order = np.argsort(-scores, kind="stable")[:k]
        best = Top(rescored.pages[order], scores[order])
        if k > depth or plan.rivals:  # some of them were not read again
            best = _merged([best, first], k)
        return Ranked(*best, rescored)


def _merged(parts: list[Top] | list[Ranked], k: int) -> Top:
    """The best k, each page with its highest score."""
    pages, scores = (np.concatenate([part[column] for part in parts]) for column in (0, 1))
    order = np.lexsort((pages, -scores))
    chosen = order[np.sort(np.unique(pages[order], return_index=True)[1])[:k]]
    return Top(pages[chosen], scores[chosen])
