"""The scorer that defines the ranking: every posting of every term, in NumPy."""

import numpy as np

from searcher.query.clauses import Clause
from searcher.query.plan import Plan
from searcher.reading.postings import postings_of
from searcher.scoring.conditions import Matcher
from store.generations import Generation
from store.layout import Array


class PlainScorer:
    def __init__(self, generation: Generation, matcher: Matcher) -> None:
        self._generation, self._matcher = generation, matcher

    def top(self, plan: Plan, k: int) -> tuple[list[int], list[float]]:
        pages, scores = self.all(plan)
        chosen = best(
            scores if scores.any() or plan.clauses else self._generation["pagerank"][pages], k
        )
        return pages[chosen].tolist(), (scores[chosen] * plan.scale).tolist()

    def all(self, plan: Plan) -> tuple[Array, Array]:
        """Every hit, ascending, and its score before `plan.scale`."""
        sums, found = self.sums(plan)
        pages = np.flatnonzero(
            self._matcher.meeting(plan.conditions, found & self._matcher.present)
        )
        return pages, sums[pages] * self._generation["boost"][pages]

    def sums(self, plan: Plan) -> tuple[Array, Array]:
        """For every page, its sum over the clauses, and whether that makes it a hit."""
        sums = np.zeros(self._generation.documents)
        found = np.full(len(sums), plan.finds_all)
        for clause in plan.clauses:
            pages, postings = postings_of(self._generation, clause.term.number)
            sums[pages] += factors(clause, postings["forms"]) * postings["weight"]
            found[pages] |= clause.needs > 0
        return sums, found


def factors(clause: Clause, forms: Array) -> Array:
    by_word = np.where(forms & clause.same_word, clause.word_weight, clause.weight)
    return np.where(forms & clause.same_case, clause.case_weight, by_word)


def best(scores: Array, k: int) -> Array:
    """Where the k highest scores are, best first, and the earlier of equals first."""
    chosen = (
        np.flatnonzero(scores >= np.partition(scores, -k)[-k])
        if k < len(scores)
        else np.arange(len(scores))
    )
    return chosen[np.argsort(-scores[chosen], kind="stable")[:k]]
