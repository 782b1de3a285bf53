"""The order of a plan's hits: both stages, for the query and for each of its other wordings."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from orbcore.store.layout import Array
from searcher.query.plan import Plan
from searcher.rescoring.rescorer import Rescored, Rescorer
from searcher.scoring.conditions import Matcher
from searcher.scoring.exhaustive import ExhaustiveScorer, Top


class Ranked(NamedTuple):
    pages: Array  # best first
    scores: Array
    rescored: Rescored | None  # for the query as it was typed


class Ranking:
    def __init__(self, scorer: ExhaustiveScorer, rescorer: Rescorer, matcher: Matcher) -> None:
        self._scorer, self._rescorer, self._matcher = scorer, rescorer, matcher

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
                read = self._read(wording, rescored)
                kept = np.isin(read.pages, among, kind="table")
                parts += (
                    Top(read.pages[kept], read.scores[kept]),
                    self._scorer.top(wording, k, among),
                )
                if wording.both_words:
                    parts.append(self._with_both(wording, k, rescored, among))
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
            others = ~np.isin(pages, rescored.pages, kind="table")
            pages, scores = (
                np.append(pages[others], rescored.pages),
                np.append(scores[others], rescored.scores),
            )
        if plan.both_words:
            scores += self._scorer.matching(_needing_both(plan))[pages] * _bonus(plan, rescored)
        return Ranked(pages, scores, rescored)

    def bonuses(self, plan: Plan, rescored: Rescored | None, pages: Array) -> Array:
        """What each of a few ascending pages gains for having both of the query's words."""
        if not plan.both_words:
            return np.zeros(len(pages))
        first, second = [
            self._matcher.which_have(b"".join(one.words), pages) for one in plan.both_words
        ]
        return np.where(first & second, _bonus(plan, rescored), 0.0)

    def _of_wording(self, plan: Plan, k: int) -> Ranked:
        depth = self._rescorer.depth
        first = self._scorer.top(plan, max(k, depth))
        rescored = self._rescorer.rescore(plan, first)
        if not (rescored or plan.both_words):
            return Ranked(first.pages[:k], first.scores[:k], None)
        pages, scores = self._read(plan, rescored)
        order = (-scores).argsort(kind="stable")[:k]
        parts = [Top(pages[order], scores[order])]
        if k > depth or plan.rivals or not rescored:  # some of them were not read again
            parts.append(first)
        if plan.both_words:
            # A page beyond the first stage's last may have both words, and so overtake these.
            may_overtake = len(parts) > 1 or (
                len(first.pages) == depth
                and scores[order[-1]] <= first.scores[-1] + _bonus(plan, rescored)
            )
            if may_overtake:
                parts.append(self._with_both(plan, k, rescored))
        return Ranked(*(_merged(parts, k) if len(parts) > 1 else parts[0]), rescored)

    def _rescored(self, plan: Plan) -> Rescored | None:
        return self._rescorer.rescore(plan, self._scorer.top(plan, self._rescorer.depth or 1))

    def _read(self, plan: Plan, rescored: Rescored | None) -> Top:
        """The final scores of the pages that were read again, in the order of the pages."""
        if not rescored:
            return Top(np.zeros(0, np.int64), np.zeros(0))
        pages, scores = rescored.pages, rescored.scores
        if plan.both_words:
            scores = scores + self.bonuses(plan, rescored, pages)
        return Top(pages, scores)

    def _with_both(
        self, plan: Plan, k: int, rescored: Rescored | None, among: Array | None = None
    ) -> Top:
        """The first stage's best k of the pages that have both words."""
        pages, scores = self._scorer.top(_needing_both(plan), k, among)
        return Top(pages, scores + _bonus(plan, rescored))


def _needing_both(plan: Plan) -> Plan:
    return replace(plan, conditions=[*plan.conditions, *plan.both_words])


def _bonus(plan: Plan, rescored: Rescored | None) -> float:
    """For having both words: the best score without it, so that it outweighs all else."""
    if plan.rivals:
        return plan.rivals.score
    return max(rescored.scores.tolist()) if rescored else 0.0


def _merged(parts: list[Top] | list[Ranked], k: int) -> Top:
    """The best k, each page with its highest score."""
    pages, scores = (np.concatenate([part[column] for part in parts]) for column in (0, 1))
    order = np.lexsort((-scores, pages))
    pages, scores = pages[order], scores[order]
    is_first = np.ones(len(pages), bool)
    is_first[1:] = pages[1:] != pages[:-1]
    pages, scores = pages[is_first], scores[is_first]
    chosen = np.argsort(-scores, kind="stable")[:k]
    return Top(pages[chosen], scores[chosen])
