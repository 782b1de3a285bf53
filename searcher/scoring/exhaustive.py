"""The scorer that defines the first stage: every posting of every term, in NumPy."""

from typing import NamedTuple

import numpy as np

from orbcore.store.generations import Generation
from orbcore.store.layout import Array
from searcher import deadline
from searcher.query.clauses import Clause
from searcher.query.plan import Plan
from searcher.readers.postings import postings_of
from searcher.readers.terms import MATCH
from searcher.scoring.conditions import Matcher


class Top(NamedTuple):
    pages: Array  # best first
    scores: Array


class ExhaustiveScorer:
    def __init__(self, generation: Generation, matcher: Matcher) -> None:
        self._generation, self._matcher = generation, matcher

    def top(self, plan: Plan, k: int, among: Array | None = None) -> Top:
        """The best k hits, of all pages or only of those `among`."""
        pages, scores = self.all(plan)
        if among is not None:
            kept = np.isin(pages, among, kind="table")
            pages, scores = pages[kept], scores[kept]
        chosen = best(self.sort_keys(plan, pages, scores), k)
        return Top(pages[chosen], scores[chosen] * plan.scale)

    def sort_keys(self, plan: Plan, pages: Array, scores: Array) -> Array:
        """The hits of a query with only filters have no scores, and go by PageRank."""
        return scores if plan.clauses or scores.any() else self._generation["pagerank"][pages]

    def all(self, plan: Plan) -> tuple[Array, Array]:
        """Every hit, ascending, and its score before `plan.scale`."""
        sums, found = self.sums(plan)
        pages = np.flatnonzero(
            self._matcher.meeting(plan.conditions, found & self._matcher.present)
        )
        return pages, sums[pages] * self._generation["boost"][pages]

    def matching(self, plan: Plan) -> Array:
        """The mask of all hits. It reads no weights, and so is quicker than `all`."""
        found = self._matcher.present
        if not plan.finds_all:
            finding = (
                MATCH.pack(*match)
                for clause in plan.clauses
                for match in MATCH.iter_unpack(clause.matches)
                if match[-1] & clause.finding
            )
            found = found & self._matcher.having(b"".join(finding))
        return self._matcher.meeting(plan.conditions, found)

    def sums(self, plan: Plan) -> tuple[Array, Array]:
        """For every page, its sum over the clauses, and whether that makes it a hit."""
        sums = np.zeros(self._generation.documents)
        found = np.full(len(sums), plan.finds_all)
        for clause in plan.clauses:
            for term, same_word, same_case, kind in MATCH.iter_unpack(clause.matches):
                deadline.check()
                pages, postings = postings_of(self._generation, term)
                sums[pages] += factors(clause, same_word, same_case, postings) * postings["weight"]
                found[pages] |= kind & clause.finding > 0
        return sums, found


def factors(clause: Clause, same_word: int, same_case: int, postings: Array) -> Array:
    by_word = np.where(postings["forms"] & same_word, clause.word_weight, clause.weight)
    return np.where(postings["forms"] & same_case, clause.case_weight, by_word)


def best(scores: Array, k: int) -> Array:
    """Where the k highest scores are, best first, and the earlier of equals first."""
    if k < len(scores):
        chosen = np.flatnonzero(scores >= np.partition(scores, -k)[-k])
    else:
        chosen = np.arange(len(scores))
    return chosen[np.argsort(-scores[chosen], kind="stable")[:k]]
