"""The compiled scorer. It returns what `plain` does, but skips the ranges that cannot matter."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from searcher.query.analysis import Analyser
from searcher.query.clauses import Clause
from searcher.query.plan import Plan
from searcher.query.syntax import Both, Node, Phrase, Text
from searcher.reading.terms import Term
from searcher.scoring.conditions import Matcher
from searcher.scoring.plain import PlainScorer
from searcher.scoring.topk import top_k
from store.generations import Generation
from store.layout import Array

FINDS = 1  # the bit that every hit needs; each required term has one of the bits above it
MOST_REQUIRED = 50  # so that their bits fit a float
_ARRAYS = (
    "term_runs", "run_ranges", "run_peaks", "run_postings", "position_marks",
    "postings", "positions", "range_offsets", "boost",
)  # fmt: skip
_NO_PHRASES = np.zeros((0, 2), np.int64)


class PrunedScorer(PlainScorer):
    def __init__(self, generation: Generation, matcher: Matcher, analyser: Analyser) -> None:
        super().__init__(generation, matcher)
        self._analyser = analyser
        self._arrays: list[Any] = [
            generation.manifest["peak_unit"],
            *(generation[name] for name in _ARRAYS),
        ]

    def top(self, plan: Plan, k: int) -> tuple[list[int], list[float]]:
        clauses, phrases, allowed = plan.clauses, _NO_PHRASES, self._matcher.present
        if plan.conditions:
            sequences, others = self._split(plan.conditions)
            if plan.finds_all and not (sequences and clauses):
                return super().top(plan, k)  # a hit need have no term, so none bounds the search
            clauses, phrases = _requiring(sequences, clauses)
            allowed = self._matcher.meeting(others, allowed)
        rows = b"".join([clause.row for clause in clauses])
        pages, scores = top_k(
            rows, phrases, allowed, min(k, len(allowed)), plan.scale, *self._arrays
        )
        return pages.tolist(), scores.tolist()

    def _split(self, conditions: Sequence[Node]) -> tuple[list[list[Term]], list[Node]]:
        """The required words and phrases that the kernel can check, and all other conditions."""
        sequences: list[list[Term]] = []
        others: list[Node] = []
        waiting = list(conditions)
        while waiting:
            node = waiting.pop()
            if isinstance(node, Both):
                waiting += node.items
                continue
            plain = isinstance(node, Text) or (isinstance(node, Phrase) and not node.in_title)
            words = self._analyser.words(node.text) if plain else []  # type: ignore[union-attr]
            room = MOST_REQUIRED - sum(map(len, sequences))
            if 0 < len(words) <= room and all(len(word.terms) == 1 for word in words):
                sequences.append([word.terms[0] for word in words])
            else:
                others.append(node)
        return sequences, others


def _requiring(sequences: list[list[Term]], clauses: list[Clause]) -> tuple[list[Clause], Array]:
    """The clauses with a bit for each required term, and the phrases as the kernel takes them."""
    clauses, places = list(clauses), {clause.term.number: at for at, clause in enumerate(clauses)}
    required = {term.number: term for sequence in sequences for term in sequence}
    for bit, (number, term) in enumerate(required.items()):
        if number not in places:
            places[number] = len(clauses)
            clauses.append(Clause(term, 0.0))
        clauses[places[number]] = replace(clauses[places[number]], needs=FINDS | 2 << bit)
    steps = [
        (places[term.number], offset)
        for sequence in sequences
        if len(sequence) > 1
        for offset, term in enumerate(sequence)
    ]
    return clauses, np.array(steps, np.int64) if steps else _NO_PHRASES
