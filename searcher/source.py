"""What the hits of one search in one index share. It works out their details when asked."""

import msgspec
import numpy as np

from indexer.analysis.terms import analysed_as
from searcher import deadline
from searcher.query.plan import Plan
from searcher.query.tree import Prefix, sides
from searcher.readers.pages import Pages
from searcher.rescoring.rescorer import Rescored, Rescorer
from searcher.rescoring.sections import Answer
from searcher.rescoring.signals import FREQUENCY
from searcher.scoring.exhaustive import ExhaustiveScorer
from searcher.snippets.highlights import Highlights
from searcher.snippets.sections import Snippet, Snippets


class Source(msgspec.Struct):
    index: str
    pages: Pages
    snippets: Snippets
    rescorer: Rescorer
    scorer: ExhaustiveScorer
    plan: Plan
    scored_pages: list[int]  # of the hits
    rescored: Rescored | None
    _words: dict[str, Highlights] = {}  # by language; each Struct gets its own
    _snippets: dict[int, Snippet] = {}
    _first_scores: dict[int, float] | None = None
    _rows: dict[int, int] | None = None

    def snippet(self, page: int) -> Snippet:
        if page not in self._snippets:
            snippets, language = self.snippets, analysed_as(self.pages.language(page))
            if language not in self._words:
                self._words[language] = snippets.highlighter.of(self.plan, language)
            deadline.check()
            outline = snippets.outline(page)
            answer = self._answer(page) if outline.starts else None
            self._snippets[page] = Snippet(outline, self._words[language], answer, snippets.quoter)
        return self._snippets[page]

    def cosine(self, page: int) -> float:
        """In the wording that gives the highest."""
        if self.rescored and not self.plan.alternatives and (row := self._row_of(page)) is not None:
            return float(self.rescored.first_scores.item(row)) / self.pages.boost(page)
        if self._first_scores is None:
            self._first_scores = self._score_again()
        return self._first_scores.get(page, 0.0) / self.pages.boost(page)

    def _score_again(self) -> dict[int, float]:
        """The best first-stage score of each hit, in any wording."""
        among, best = np.array(self.scored_pages), dict[int, float]()
        for wording in self.plan, *self.plan.alternatives:
            pages, scores = self.scorer.top(wording, len(among), among)
            for page, score in zip(pages.tolist(), scores.tolist(), strict=True):
                best[page] = max(best.get(page, 0.0), score)
        return best

    def _answer(self, page: int) -> Answer | None:
        """Where the positions of the query's words point to. They are no guide if the query has
        prefixes, or the page has only other wordings. Its whole text is then searched instead."""
        items = self.plan.items
        if items and any(type(leaf) is Prefix for item in items for leaf in sides(item)[0]):
            return None
        if not self.pages.stores_sections:
            return None
        if self.rescored and (row := self._row_of(page)) is not None:
            answers, has_words = self.rescored.answers, self.rescored.signals.item(row, FREQUENCY)
            return (answers.item(row, 0), answers.item(row, 1)) if has_words else None
        if self.plan.alternatives:
            return None
        return self.rescorer.answer(self.plan.text, page)

    def _row_of(self, page: int) -> int | None:
        if self._rows is None:
            pages = self.rescored.pages.tolist() if self.rescored else []
            self._rows = {page: row for row, page in enumerate(pages)}
        return self._rows.get(page)
