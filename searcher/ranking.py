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

    def all(self, plan: Plan) -> tuple[Array, Array, Rescored | None]:
        """Every hit of one wording, and its score."""
        pages, sums = self._scorer.all(plan)
        scores, rescored = sums * plan.scale, self._of_wording(plan, 1).rescored
        if rescored:
            others = ~np.isin(pages, rescored.pages)
            pages, scores = (
                np.append(pages[others], rescored.pages),
                np.append(scores[others], rescored.scores),
            )
        return pages, scores, rescored

    def _of_wording(self, plan: Plan, k: int) -> Ranked:
        depth = self._rescorer.depth
        first = self._scorer.top(plan, max(k, depth))
        rescored = self._rescorer.rescore(plan, first)
        if not rescored:
            return Ranked(first.pages[:k], first.scores[:k], None)
        scores = rescored.scores
        order = np.argsort(-scores, kind="stable")[:k]
        best = Top(rescored.pages[order], scores[order])
        if k > depth:
            best = _merged([best, Top(first.pages[depth:], first.scores[depth:])], k)
        return Ranked(*best, rescored)


def _merged(parts: list[Top] | list[Ranked], k: int) -> Top:
    """The best k, each page with its highest score."""
    pages, scores = (np.concatenate([part[column] for part in parts]) for column in (0, 1))
    order = np.lexsort((pages, -scores))
    chosen = order[np.sort(np.unique(pages[order], return_index=True)[1])[:k]]
    return Top(pages[chosen], scores[chosen])
