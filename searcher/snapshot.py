"""One generation, ready to search."""

from collections.abc import Sequence
from itertools import repeat
from math import ceil

import numpy as np

from orbcore.store.generations import Generation
from orbcore.store.removals import Removals
from searcher.caching import cached_method
from searcher.collapse import best_of_groups, newest_versions, translations
from searcher.feedback import Feedback, Vectors
from searcher.hits import Hit, Results
from searcher.matches import Matches
from searcher.promotions import Promotions
from searcher.query.analysis import Analyser
from searcher.query.framing import Framing
from searcher.query.interpret import Query
from searcher.query.pasted import longest_unquoted, without_quotes
from searcher.query.plan import Plan, Planner
from searcher.query.tree import Group, Phrase
from searcher.query.variants import Variants
from searcher.ranking import Ranking
from searcher.readers.columns import Columns
from searcher.readers.pages import Pages
from searcher.readers.terms import Terms
from searcher.readers.wordlist import WordList
from searcher.request import SearchRequest
from searcher.rescoring.rescorer import Rescored, Rescorer
from searcher.scoring.conditions import Matcher
from searcher.scoring.exhaustive import ExhaustiveScorer
from searcher.search import Searcher
from searcher.settings import SearchSettings
from searcher.snippets.sections import Snippets
from searcher.source import Source
from searcher.spelling import Speller

CACHED_PHRASES = 10_000


class Snapshot:
    """Without settings, it uses those that the generation was built with. The compiled scorer
    takes half a second to load, so it pays only over many queries."""

    def __init__(
        self,
        generation: Generation,
        settings: SearchSettings | None = None,
        compiled: bool = True,
        removals: Removals | None = None,
        name: str = "",
        pool: Sequence[Analyser] = (),
    ) -> None:
        self.generation, self.name = generation, name or generation.folder.path.name
        self.columns = Columns(generation, self.name if pool else "")
        self.settings = settings or SearchSettings(**generation.manifest["search"])
        self.pages, self.terms = Pages(generation, removals), Terms(generation, compiled)
        self.removed = self.pages.removed
        self.words = words = WordList(generation, self.terms)
        self.analyser = Analyser(generation, self.terms, words, pool)
        variants = Variants(
            self.analyser, self.pages.language_sizes, self.settings.variant_weight > 0
        )
        framing = Framing(generation, self.pages, self.analyser, self.settings.short_query > 0)
        self.planner = Planner(generation, self.analyser, variants, framing, self.settings)
        self.speller = Speller(generation, words, self.analyser, self.removed)
        self.vectors = Vectors(generation, self.pages, self.analyser, self.settings)
        self.snippets = Snippets(self.pages, self.terms)
        self.matcher: Matcher
        self.scorer: ExhaustiveScorer
        if compiled:
            from searcher.scoring.blockmax import BlockMaxScorer
            from searcher.scoring.matching import CompiledMatcher

            self.matcher = CompiledMatcher(
                generation, self.analyser, words, self.columns, ~self.removed
            )
            self.scorer = BlockMaxScorer(generation, self.matcher, self.analyser)
        else:
            self.matcher = Matcher(generation, self.analyser, words, self.columns, ~self.removed)
            self.scorer = ExhaustiveScorer(generation, self.matcher)
        self.rescorer = Rescorer(
            generation, self.scorer, self.matcher, self.analyser, variants, framing, self.settings
        )
        self.ranking = Ranking(self.scorer, self.rescorer, self.matcher)
        self.promotions = Promotions(
            self.settings.promoted, self.pages, self.analyser, self.matcher
        )
        self._occurs = cached_method(self._has_phrase, CACHED_PHRASES)

    def search(
        self,
        query: str,
        k: int = 10,
        feedback: Feedback | None = None,
        correct: bool = True,
        operators: bool = True,
    ) -> Results:
        request = SearchRequest(query, k, feedback=feedback, correct=correct, operators=operators)
        return Searcher([self]).answer(request)

    def warm_up(self) -> None:
        """Load the kernels and build the tables that the first searches would wait for."""
        self.search("search").as_json()
        self.matcher.warm_up()
        _ = self.pages.groups
        self.speller.correct("missspelt", ["missspelt"])
        self.words.starting("miss", 1)

    def plan(self, query: Query) -> Plan:
        if query.tree is None:
            plan = self.planner.for_text(query.text)
        elif query.is_pasted:
            plan = self.planner.for_tree(without_quotes(query.tree))
            plan.quotation = longest_unquoted(query.tree)
        else:
            plan = self.planner.for_tree(query.tree)
        if query.trace:
            self.planner.add_trace(plan, query.trace)
        else:
            self.planner.prefer_both(plan)
        return self.planner.with_alternatives(plan, self._occurs)

    def hits(self, plan: Plan, k: int, by_date: bool = False) -> list[Hit]:
        """The best or newest k pages, with one hit for each group of copies."""
        groups, wanted = self.pages.groups, k + len(plan.unwanted)
        if groups:  # spare hits are cheap while the second stage reads them anyway
            spare = ceil(wanted * (0.5 + 10 * len(groups) / len(self.pages)))
            wanted = max(wanted, min(wanted + spare, self.rescorer.depth))
        matching = np.flatnonzero(self.matches(plan).mask) if by_date else None
        while True:
            if matching is None:
                ranked = self.promotions.applied(plan, self.ranking.top(plan, wanted))
            else:
                ranked = self.ranking.newest(plan, wanted, matching, self.columns.times)
            pages, scores = ranked.pages.tolist(), ranked.scores.tolist()
            found = dict(zip(pages, scores, strict=True))
            best = (
                best_of_groups(pages, k, plan, self.pages) if groups or plan.unwanted else pages[:k]
            )
            if len(pages) < wanted or len(best) >= k:
                break
            wanted *= 4
        shown = self.shown_for(best, plan) if groups else best
        if by_date:  # another version must not put the dates out of order
            shown = np.where(
                self.columns.times[shown] == self.columns.times[best], shown, best
            ).tolist()
        source = self.source(plan, best, ranked.rescored)
        ids, scores = map(self.pages.id, shown), map(found.__getitem__, best)
        return list(map(Hit, repeat(source), shown, best, ids, scores))

    def source(self, plan: Plan, pages: list[int], rescored: Rescored | None = None) -> Source:
        return Source(
            self.name, self.pages, self.snippets, self.rescorer, self.scorer, plan, pages, rescored
        )

    def sort_key(self, hit: Hit, by_date: bool) -> tuple[float, ...]:
        """What orders it among other indexes' hits. PageRank does so where there are no scores."""
        time = int(self.columns.times[hit.page]) if by_date else 0
        return -time, -hit.score, 0 if hit.score or by_date else -hit.pagerank * len(self.pages)

    def matches(self, plan: Plan) -> Matches:
        mask, others = np.zeros(len(self.removed), bool), self.promotions.of(plan)
        for wording in plan, *plan.alternatives:
            mask |= self.scorer.matching(wording)
            others += self.ranking.related(wording)
        if others:
            mask[others] = True
        for page in plan.unwanted:
            mask[self.pages.group(page) or page] = False
        return Matches(mask, self.generation["groups"])

    def shown_for(self, found: list[int], plan: Plan) -> list[int]:
        """The page that each one's hit shows: in the query's language, and the newest version."""
        if self.pages.groups.keys().isdisjoint(found):
            return found
        promoted = self.promotions.of(plan)
        free = [page for page in found if page not in promoted]
        own = translations(free, plan, self.pages, self.matcher, self.analyser)
        newest = newest_versions(
            [own.get(page, page) for page in free], plan, self.pages, self.matcher
        )
        return [newest.get(page := own.get(one, one), page) for one in found]

    def page(self, id: str) -> int:
        """The number of the page with this id or URL."""
        return Searcher([self]).locate(id)[1]

    def _has_phrase(self, phrase: str) -> bool:
        plan = self.planner.for_tree(Group((Phrase(phrase),)))
        return len(self.scorer.top(plan, 1).pages) > 0


def pool_of(generations: list[Generation], compiled: bool) -> list[Analyser]:
    """What each snapshot of several needs, to weigh words by all of them."""
    if len(generations) == 1:
        return []
    readers = [(generation, Terms(generation, compiled)) for generation in generations]
    return [Analyser(one, terms, WordList(one, terms)) for one, terms in readers]
