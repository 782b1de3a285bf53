"""Answers a request from one index, or from several as if they were one."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from heapq import merge
from itertools import islice, starmap
from operator import itemgetter
from typing import TYPE_CHECKING

from indexer.analysis.tokens import WORD
from orbcore.errors import SettingsError
from searcher.completion import complete
from searcher.feedback import ASSUMED_GOOD, Feedback, Marked, refine
from searcher.hits import Hit, Results
from searcher.matches import Matches
from searcher.merging import Overlap, drop_repeats, overlaps_of, share_rivals
from searcher.query.fields import FieldReader
from searcher.query.pasted import is_error_message, may_be_pasted
from searcher.query.plan import Plan
from searcher.query.syntax import MAY_HAVE_OPERATORS, OPERATORS, parse
from searcher.query.tree import Filter, Group, Node, Not, Prefix, Text, sides
from searcher.readers.pages import without_fragment
from searcher.request import Filters, SearchRequest
from searcher.scoring.filters import BUILT_IN_FIELDS, ONLY_FILTERS
from searcher.spelling import MIN_LENGTH, RARE, is_slip

if TYPE_CHECKING:
    from searcher.snapshot import Snapshot

_LAST_WORD = re.compile(r'(?<![^\s"(+])[^\s"(+]*\Z')
LIKELY_COMPLETIONS = 5


class Searcher:
    def __init__(self, snapshots: Sequence[Snapshot]) -> None:
        self.snapshots = snapshots

    @cached_property
    def fields(self) -> list[str]:
        """The names that hits can be filtered by and counted by."""
        own = {name for snapshot in self.snapshots for name in snapshot.columns.fields}
        return [*BUILT_IN_FIELDS, *sorted(own.difference(BUILT_IN_FIELDS))]

    def answer(self, request: SearchRequest) -> Results:
        for name in request.facets:
            _require(name, self.fields, "facet")
        if request.partial:
            results = self.answer(
                replace(request, query=self._finished(request), partial=False, correct=False)
            )
            results.query = request.query
            return results
        tree, unknown = self._tree(request.query, request.filters, request.operators)
        results = self._results(request, tree, pasted=bool(tree and is_error_message(tree)))
        results.unknown_values = unknown
        if results.has_hits:
            return results
        if tree and may_be_pasted(tree):
            loose = self._results(request, tree, pasted=True)
            if loose.has_hits:
                loose.loosened = True
                return loose
        if request.correct and results.suggestion and is_slip(request.query, results.suggestion):
            corrected = self.answer(replace(request, query=results.suggestion, correct=False))
            if corrected.has_hits:
                corrected.query, corrected.corrected = request.query, results.suggestion
                return corrected
        return results

    def matches(self, plans: list[Plan]) -> list[Matches]:
        return [one.matches(plan) for one, plan in zip(self.snapshots, plans, strict=True)]

    def suggest(self, query: str) -> str | None:
        leaves, _ = sides(
            parse(query, self._is_literal, FieldReader(query, self.snapshots).is_filter)
        )
        texts = [one.text for one in leaves if not isinstance(one, Prefix)]
        first, *others = (snapshot.speller for snapshot in self.snapshots)
        return first.correct(query, texts, others)

    def complete(self, text: str, k: int, filters: Filters = ()) -> list[str]:
        """Words that the last one of the text may be the start of."""
        SearchRequest(text, k, filters=filters)  # for its limits
        earlier, prefix = _last_word_apart(text)
        tree, _ = self._tree(earlier.rstrip('"(+'), filters)
        return complete(self.snapshots, self._plans(tree or earlier), prefix, k)

    def locate(self, id: str, index: str | None = None) -> tuple[Snapshot, int]:
        """The first index that has a page with this id or URL, and the page's number in it."""
        for spelling in id, without_fragment(id):
            for snapshot in self.snapshots:
                page = snapshot.pages.find(spelling) if index in (None, snapshot.name) else None
                if page is not None and not snapshot.removed[page]:
                    return snapshot, page
        raise SettingsError(f"{id} is not in the index. Name a page by its id, as a hit shows it.")

    def _finished(self, request: SearchRequest) -> str:
        """The query with its likeliest last word, unless the one that it has is likely too."""
        earlier, prefix = _last_word_apart(request.query)
        if not prefix.replace("_", "").replace(".", "").isalnum() or prefix in OPERATORS:
            return request.query
        words = self.complete(request.query, LIKELY_COMPLETIONS, request.filters)
        analyser = self.snapshots[0].analyser
        if not words or analyser.stems(prefix) in map(analyser.stems, words):
            return request.query
        is_word = len(prefix) >= MIN_LENGTH and analyser.token(prefix, WORD).pages > RARE
        return request.query if is_word else earlier + words[0]

    def _tree(
        self, query: str, filters: Filters, operators: bool = True
    ) -> tuple[Group | None, Filters]:
        """The parsed query, or None for plain words, which most queries are; and what it has that
        would be filters if any page had the value."""
        if not (filters or (operators and MAY_HAVE_OPERATORS.search(query))):
            return None, ()
        fields = FieldReader(query, self.snapshots)
        if operators:
            typed = parse(query, self._is_literal, fields.is_filter).items
        else:
            typed = tuple(map(Text, query.split()))
        return Group((*typed, *starmap(self._filter, filters))), tuple(fields.unknown)

    def _filter(self, name: str, value: str) -> Node:
        if name.startswith("-"):
            return Not(self._filter(name.lstrip("-"), value))
        _require(name, [*self.fields, *ONLY_FILTERS], "filter")
        if not value.strip():
            raise SettingsError(f"The filter {name!r} needs a value.")
        return Filter(name, value)

    def _is_literal(self, before: str, operator: str, after: str) -> bool:
        return any(one.matcher.is_literal(before, operator, after) for one in self.snapshots)

    def _results(self, request: SearchRequest, tree: Group | None, pasted: bool) -> Results:
        query, feedback = tree or request.query, request.feedback
        plans = self._refined(query, pasted, feedback) if feedback else self._plans(query, pasted)
        hits = self._hits(plans, request.offset + request.k, request.sort == "date")
        results = Results(hits[request.offset :])
        results.searcher, results.request, results.plans = self, request, plans
        results.query, results.has_hits = request.query, bool(hits)
        return results

    def _hits(self, plans: list[Plan], k: int, by_date: bool = False) -> list[Hit]:
        if len(plans) == 1:
            return self.snapshots[0].hits(plans[0], k, by_date)
        drop_repeats(self.snapshots, plans, self._overlaps)
        share_rivals(self.snapshots, plans)
        parts = [
            [(one.sort_key(hit, by_date), hit) for hit in one.hits(plan, k, by_date)]
            for one, plan in zip(self.snapshots, plans, strict=True)
        ]
        return [hit for _, hit in islice(merge(*parts, key=itemgetter(0)), k)]

    def _plans(self, query: str | Group, pasted: bool = False) -> list[Plan]:
        return [snapshot.plan(query, pasted) for snapshot in self.snapshots]

    def _refined(self, query: str | Group, pasted: bool, feedback: Feedback) -> list[Plan]:
        marked = list(map(self._marked, feedback.good + feedback.like))
        good = {page: 1 / len(marked) for page in marked}
        if feedback.automatic and not good:  # the lower a hit, the less it is trusted
            hits = enumerate(self._hits(self._plans(query, pasted), ASSUMED_GOOD), 1)
            good = {self._marked(hit.id, hit.index): 1 / rank for rank, hit in hits}
        bad = list(map(self._marked, feedback.bad))
        unwanted = list(map(self._marked, feedback.bad + feedback.like))
        refined = []
        for snapshot in self.snapshots:
            plan = refine(snapshot.plan(query, pasted), good, bad, snapshot.vectors)
            own = {page for pages, page in unwanted if pages is snapshot.pages}
            urls = (pages.id(page) for pages, page in unwanted if "://" in pages.id(page))
            same = (page for page in map(snapshot.pages.find, urls) if page is not None)
            plan.unwanted = frozenset(own.union(same))
            refined.append(plan)
        return refined

    def _marked(self, id: str, index: str | None = None) -> Marked:
        snapshot, page = self.locate(id, index)
        return snapshot.pages, page

    @cached_property
    def _overlaps(self) -> list[Overlap]:
        return overlaps_of(self.snapshots)


def _last_word_apart(text: str) -> tuple[str, str]:
    start = last.start() if (last := _LAST_WORD.search(text)) else len(text)
    return text[:start], text[start:]


def _require(name: str, choices: list[str], kind: str) -> None:
    if name not in choices:
        raise SettingsError(f"There is no {kind} {name!r}. This index has: {', '.join(choices)}.")
