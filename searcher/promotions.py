"""The pages that the operator has put first for certain queries."""

from collections.abc import Mapping, Sequence

import numpy as np

from searcher.query.analysis import Analyser
from searcher.query.plan import Plan
from searcher.ranking import Ranked
from searcher.readers.pages import Pages, without_fragment
from searcher.scoring.conditions import Matcher


class Promotions:
    """A query may differ in case, punctuation and endings. Pages that the index lacks, or that a
    filter or exclusion rules out, are passed over."""

    def __init__(
        self, ids: Mapping[str, Sequence[str]], pages: Pages, analyser: Analyser, matcher: Matcher
    ) -> None:
        self._analyser, self._matcher = analyser, matcher
        self._pages: dict[str, list[int]] = {}
        for query in ids:
            found = (_find(pages, id) for id in ids[query])
            self._pages[self._key(query)] = [*dict.fromkeys(n for n in found if n is not None)]

    def of(self, plan: Plan) -> list[int]:
        if not (self._pages and (pages := self._pages.get(self._key(plan.text)))):
            return []
        among = np.zeros_like(self._matcher.present)
        among[pages] = self._matcher.present[pages]
        among = self._matcher.meeting(plan.conditions, among)
        return [page for page in pages if among[page]]

    def applied(self, plan: Plan, ranked: Ranked) -> Ranked:
        """They score just above the best of the others."""
        if not (pages := self.of(plan)):
            return ranked
        others = ~np.isin(ranked.pages, pages)
        best = 2 * plan.rivals.score if plan.rivals else 0  # with the bonus for both words
        scores = ranked.scores.max(initial=best) + np.arange(len(pages), 0, -1) / 1000
        return ranked._replace(
            pages=np.append(pages, ranked.pages[others]),
            scores=np.append(scores, ranked.scores[others]),
        )

    def _key(self, query: str) -> str:
        return " ".join(filter(None, map(self._analyser.stems, query.split())))


def _find(pages: Pages, id: str) -> int | None:
    """With or without a fragment, or a last slash."""
    bare = without_fragment(id).removesuffix("/")
    return next(
        (page for page in map(pages.find, (id, bare, f"{bare}/")) if page is not None), None
    )
