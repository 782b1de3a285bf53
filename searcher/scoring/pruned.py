"""The compiled scorer. It returns what `plain` does, but skips the ranges that cannot matter."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from searcher.query.analysis import Analyser
from searcher.query.clauses import Clause
from searcher.query.plan import Plan
from searcher.query.syntax import Both, Either, Group, Node, Not, Phrase, Text
from searcher.reading.terms import Term
from searcher.scoring.conditions import Matcher
from searcher.scoring.plain import PlainScorer
from searcher.scoring.topk import BITS, COLUMNS, FINDS, FORBIDDEN, top_k
from store.generations import Generation
from store.layout import Array

MOST_REQUIRED = 50  # words, so that their bits fit a float
_ARRAYS = (
    "term_runs", "run_ranges", "run_peaks", "run_postings", "position_marks",
    "postings", "positions", "range_offsets", "boost",
)  # fmt: skip
_NO_PHRASES = np.zeros((0, 3), np.int64)

Slot = list[Term]  # any of these will do


class PrunedScorer(PlainScorer):
    def __init__(self, generation: Generation, matcher: Matcher, analyser: Analyser) -> None:
        super().__init__(generation, matcher)
        self._analyser = analyser
        self._arrays: list[Any] = [
            generation.manifest["peak_unit"],
            float(generation["boost"].max()),
            *map(generation.arrays.get, _ARRAYS),
        ]

    def top(self, plan: Plan, k: int) -> tuple[list[int], list[float]]:
        rows = b"".join([clause.row for clause in plan.clauses])
        phrases, allowed = _NO_PHRASES, self._matcher.present
        if plan.conditions:
            required, forbidden, others = self._split(plan.conditions)
            if not all(slot for sequence in required for slot in sequence):
                return [], []
            if plan.finds_all and not (required and rows):
                return super().top(plan, k)  # a hit need have no term, so none bounds the search
            rows, phrases = _with_bits(plan.clauses, rows, required, forbidden)
            allowed = self._matcher.meeting(others, allowed)
        pages, scores = top_k(
            rows, phrases, allowed, min(k, len(allowed)), plan.scale, *self._arrays
        )
        return pages.tolist(), scores.tolist()

    def _split(self, conditions: Sequence[Node]) -> tuple[list[list[Slot]], Slot, list[Node]]:
        """What the kernel can check (required sequences and forbidden terms), and all else."""
        required: list[list[Slot]] = []
        forbidden: Slot = []
        others: list[Node] = []
        waiting = list(conditions)
        while waiting:
            node = waiting.pop()
            if isinstance(node, Both):
                waiting += node.items
                continue
            slots = self._slots(node.item if isinstance(node, Not) else node)
            if isinstance(node, Not) and len(slots) == 1:
                forbidden += slots[0]
            elif not isinstance(node, Not) and 0 < len(slots) <= MOST_REQUIRED - sum(
                map(len, required)
            ):
                required.append(slots)
            else:
                others.append(node)
        return required, forbidden, others

    def _slots(self, node: Node) -> list[Slot]:
        """A word, a phrase or a choice of words as a sequence; nothing for any other node."""
        if isinstance(node, Text) or (isinstance(node, Phrase) and not node.in_title):
            return [word.terms for word in self._analyser.words(node.text)]
        if isinstance(node, Either | Group) and all(isinstance(item, Text) for item in node.items):
            choices = list(map(self._slots, node.items))
            if choices and all(len(choice) == 1 for choice in choices):
                return [[term for (slot,) in choices for term in slot]]
        return []


def _with_bits(
    clauses: list[Clause], rows: bytes, required: list[list[Slot]], forbidden: Slot
) -> tuple[bytes, Array]:
    """The clauses' rows with a bit for each required slot, and the phrases' rows."""
    places = {clause.term.number: place for place, clause in enumerate(clauses)}
    bits, steps, count = [clause.needs for clause in clauses], [], 0

    def mark(term: Term, bit: int) -> int:
        nonlocal rows
        if term.number not in places:
            places[term.number] = len(bits)
            rows += Clause(term, 0.0).row
            bits.append(0)
        bits[places[term.number]] |= bit
        return places[term.number]

    in_phrases = 0
    for sequence in required:
        for offset, slot in enumerate(sequence):
            marked = [mark(term, FINDS | 4 << count) for term in slot]
            count += 1
            if len(sequence) > 1:
                steps += [(place, in_phrases, offset) for place in marked]
                in_phrases += 1
    for term in forbidden:
        mark(term, FORBIDDEN)
    table = np.frombuffer(rows).reshape(-1, COLUMNS).copy()
    table[:, BITS] = bits
    return table.tobytes(), np.array(steps, np.int64) if steps else _NO_PHRASES
