"""Answers a request from one index, or from several as if they were one."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from heapq import merge
from itertools import batched, islice
from operator import itemgetter
from typing import TYPE_CHECKING

from indexer.analysis.tokens import WORD
from orbcore.errors import SettingsError
from searcher.feedback import ASSUMED_GOOD, Feedback, Marked, pull_of, refine
from searcher.hits import Hit, Results
from searcher.matches import Matches
from searcher.merging import Overlap, drop_repeats, overlaps_of, share_rivals
from searcher.query.interpret import Query, fields_of, read_query, require
from searcher.query.pasted import may_be_pasted
from searcher.query.plan import Plan
from searcher.query.syntax import OPERATORS
from searcher.query.tree import And, Group, Prefix, Text, sides
from searcher.readers.pages import without_fragment
from searcher.request import Filters, SearchRequest
from searcher.spelling import MIN_LENGTH, RARE, is_slip

if TYPE_CHECKING:
    from searcher.snapshot import Snapshot

_LAST_WORD = re.compile(r'(?<![^\s"(+])[^\s"(+]*\Z')
LIKELY_COMPLETIONS = 5
BATCH_SIZE = 500


class Searcher:
    def __init__(self, snapshots: Sequence[Snapshot]) -> None:
        self.snapshots = snapshots

    @cached_property
    def fields(self) -> list[str]:
        """The names that hits can be filtered by and counted by."""
        return fields_of(self.snapshots)

    def answer(self, request: SearchRequest) -> Results:
        for name in request.facets:
            require(name, self.fields, "facet")
        if request.partial:
            results = self.answer(
                replace(request, query=self._finished(request), partial=False, correct=False)
            )
            results.query = request.query
            return results
        query = read_query(self.snapshots, request.query, request.filters, request.operators)
        results = self._results(request, query)
        return results if results.has_hits else self._tried_again(results, query)

    def answer_many(self, texts: Iterable[str], k: int) -> list[Results]:
        """What `answer` gives for each text. A batch goes through each step before the next, which
        keeps that step's code and tables in the CPU's caches."""
        answers = []
        for batch in batched(texts, BATCH_SIZE, strict=False):
            requests = [SearchRequest(text, k) for text in batch]
            for snapshot in self.snapshots:
                snapshot.analyser.expect(batch)
            queries = [read_query(self.snapshots, text) for text in batch]
            plans = list(map(self._plans, queries))
            found = map(self._results, requests, queries, plans, strict=True)
            answers += [
                results if results.has_hits else self._tried_again(results, query)
                for results, query in zip(found, queries, strict=True)
            ]
        return answers

    def every_page(self, request: SearchRequest) -> Results:
        """All the pages as hits, whatever the request's query and filters, to count them by."""
        return self._results(request, Query("", Group((And(()),))))

    def _tried_again(self, results: Results, query: Query) -> Results:
        """Repeat a search that had no hits: without its quotes, or else with a slip corrected."""
        request = results.request
        if query.tree and may_be_pasted(query.tree):
            query.is_pasted = True
            loose = self._results(request, query)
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
        leaves, _ = sides(read_query(self.snapshots, query).tree or Text(query))
        texts = [one.text for one in leaves if not isinstance(one, Prefix)]
        first, *others = (snapshot.speller for snapshot in self.snapshots)
        return first.correct(query, texts, others)

    def complete(self, text: str, k: int, filters: Filters = ()) -> list[str]:
        """Words that the last one of the text may be the start of."""
        from searcher.completion import complete

        SearchRequest(text, k, filters=filters)  # for its limits
        earlier, prefix = last_word_apart(text)
        query = read_query(self.snapshots, earlier.rstrip('"(+'), filters)
        return complete(self.snapshots, self._plans(query), prefix, k)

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
        earlier, prefix = last_word_apart(request.query)
        if not prefix.replace("_", "").replace(".", "").isalnum() or prefix in OPERATORS:
            return request.query
        words = self.complete(request.query, LIKELY_COMPLETIONS, request.filters)
        analyser = self.snapshots[0].analyser
        if not words or analyser.stems(prefix) in map(analyser.stems, words):
            return request.query
        is_word = len(prefix) >= MIN_LENGTH and analyser.token(prefix, WORD).pages > RARE
        return request.query if is_word else earlier + words[0]

    def _results(
        self, request: SearchRequest, query: Query, plans: list[Plan] | None = None
    ) -> Results:
        feedback = request.feedback
        plans = plans or (self._refined(query, feedback) if feedback else self._plans(query))
        hits = self._hits(plans, request.offset + request.k, request.sort == "date")
        results = Results(hits[request.offset :])
        results.searcher, results.request, results.plans = self, request, plans
        results.query, results.has_hits = request.query, bool(hits)
        results.unknown_values = query.unknown_values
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

    def _plans(self, query: Query) -> list[Plan]:
        return [snapshot.plan(query) for snapshot in self.snapshots]

    def _refined(self, query: Query, feedback: Feedback) -> list[Plan]:
        marked = list(map(self._marked, feedback.good + feedback.like))
        good = {page: 1 / len(marked) for page in marked}
        if feedback.automatic and not good:  # the lower a hit, the less it is trusted
            hits = enumerate(self._hits(self._plans(query), ASSUMED_GOOD), 1)
            good = {self._marked(hit.id, hit.index): 1 / rank for rank, hit in hits}
        pull = pull_of(good, list(map(self._marked, feedback.bad)))
        unwanted = list(map(self.locate, feedback.bad + feedback.like))
        refined = []
        for snapshot in self.snapshots:
            plan = refine(snapshot.plan(query), pull, snapshot.vectors)
            ids = ((home, home.pages.id(page)) for home, page in unwanted)
            own = (snapshot.pages.find(id) for home, id in ids if home is snapshot or "://" in id)
            plan.unwanted = frozenset(page for page in own if page is not None)
            refined.append(plan)
        return refined

    def _marked(self, id: str, index: str | None = None) -> Marked:
        snapshot, page = self.locate(id, index)
        return snapshot.vectors, page

    @cached_property
    def _overlaps(self) -> list[Overlap]:
        return overlaps_of(self.snapshots)


def last_word_apart(text: str) -> tuple[str, str]:
    start = last.start() if (last := _LAST_WORD.search(text)) else len(text)
    return text[:start], text[start:]
