"""One generation, ready to search."""

from collections import Counter
from itertools import repeat

from indexer.analysis import embedding
from orbcore.errors import SettingsError
from orbcore.store.generations import Generation
from orbcore.store.removals import Removals
from searcher.collapse import best_of_groups, newest_versions
from searcher.feedback import ASSUMED_GOOD, Feedback, Vectors, refine
from searcher.hits import Hit, Results, Source
from searcher.query.analysis import Analyser
from searcher.query.plan import Plan, Planner
from searcher.query.syntax import MAY_HAVE_OPERATORS, OPERATORS, parse
from searcher.query.tree import Filter, Phrase, Prefix, Text, sides
from searcher.readers.pages import Pages
from searcher.readers.terms import Terms
from searcher.readers.wordlist import WordList
from searcher.scoring.conditions import Matcher
from searcher.scoring.exhaustive import ExhaustiveScorer
from searcher.scoring.semantic import SemanticScorer
from searcher.settings import SearchSettings
from searcher.spelling import Speller

MAX_QUERY_LENGTH = 20_000  # characters
PASTED = 3  # with this many loose words, a query whose quotes find nothing was probably pasted


class Snapshot:
    """Without settings, it uses those that the generation was built with. The compiled scorer
    takes half a second to load, so it pays only over many queries."""

    def __init__(
        self,
        generation: Generation,
        settings: SearchSettings | None = None,
        compiled: bool = True,
        removals: Removals | None = None,
    ) -> None:
        self.generation = generation
        self.settings = settings or SearchSettings(**generation.manifest["search"])
        self.pages, self.terms = Pages(generation, removals), Terms(generation, compiled)
        self.removed = self.pages.removed
        words = WordList(generation, self.terms)
        self.analyser = Analyser(generation, self.terms, words)
        self.planner = Planner(generation, self.analyser, self.settings)
        self.speller = Speller(generation, words, self.analyser, self.removed)
        self.vectors = Vectors(generation, self.pages, self.analyser, self.settings)
        self.matcher: Matcher
        self.scorer: ExhaustiveScorer
        if compiled:
            from searcher.scoring.blockmax import BlockMaxScorer
            from searcher.scoring.matching import CompiledMatcher

            self.matcher = CompiledMatcher(generation, self.analyser, words, ~self.removed)
            self.scorer = BlockMaxScorer(generation, self.pages, self.matcher, self.analyser)
        else:
            self.matcher = Matcher(generation, self.analyser, words, ~self.removed)
            self.scorer = ExhaustiveScorer(generation, self.pages, self.matcher)
        has_vectors = "vectors" in generation.arrays and self.settings.semantic_weight
        if has_vectors and embedding.is_current(generation.manifest):
            self.scorer = SemanticScorer(
                generation, self.pages, self.matcher, self.settings.semantic_weight
            )

    def search(
        self,
        query: str,
        k: int = 10,
        feedback: Feedback | None = None,
        correct: bool = True,
        operators: bool = True,
    ) -> Results:
        if k < 1:
            raise SettingsError(f"The number of hits must be at least 1, not {k}.")
        plan = self.plan(query, operators)
        plan = self._refined(plan, feedback) if feedback else plan
        results = self.hits(plan, k)
        results.query, results.suggest = query, self.suggest
        if results:
            return results
        if _looks_pasted(query, plan):
            loose = self.search(query, k, feedback, correct=False, operators=False)
            if loose:
                loose.loosened = True
                return loose
        if correct and results.suggestion:
            corrected = self.search(
                results.suggestion, k, feedback, correct=False, operators=operators
            )
            if corrected:
                corrected.query, corrected.corrected = query, results.suggestion
                return corrected
        return results

    def warm_up(self) -> None:
        """Load the kernels and build the tables that the first searches would wait for."""
        self.search("search").as_json()
        self.matcher.warm_up()
        _ = self.pages.groups
        self.speller.correct("missspelt", ["missspelt"])
        self.speller.complete("miss", 1)

    def plan(self, query: str, operators: bool = True) -> Plan:
        if len(query) > MAX_QUERY_LENGTH:
            raise SettingsError(
                f"The query has {len(query):,} characters; shorten it to {MAX_QUERY_LENGTH:,}."
            )
        if operators and MAY_HAVE_OPERATORS.search(query):
            return self.planner.for_tree(parse(query, self.matcher.is_literal))
        return self.planner.for_text(query)

    def hits(self, plan: Plan, k: int) -> Results:
        """The best k pages, with one hit for each group of copies."""
        source, wanted = Source(self.pages, self.terms, plan), k + len(plan.unwanted)
        while True:
            pages, ids, scores = self.scorer.top(plan, wanted)
            hits = Results(map(Hit, repeat(source), pages, pages, ids, scores))
            groups = self.pages.groups
            grouped = bool(groups) and not groups.keys().isdisjoint(pages)
            if grouped or plan.unwanted:
                hits[:] = best_of_groups(hits, k, plan, self.pages)
            if len(pages) < wanted or len(hits) >= k:
                break
            wanted *= 4
        if grouped:
            newest = newest_versions([hit.page for hit in hits], plan, self.pages, self.matcher)
            for hit in hits:
                if hit.page in newest:
                    hit.page = newest[hit.page]
                    hit.id = self.pages.id(hit.page)
        hits.plan = plan
        return hits

    def page(self, id: str) -> int:
        """The number of the page with this id or URL."""
        for spelling in id, id.partition("#")[0]:
            if (page := self.pages.find(spelling)) is not None and not self.removed[page]:
                return page
        raise SettingsError(f"{id} is not in the index. Name a page by its id, as a hit shows it.")

    def suggest(self, query: str) -> str | None:
        leaves, _ = sides(parse(query, self.matcher.is_literal))
        return self.speller.correct(
            query, [one.text for one in leaves if not isinstance(one, Prefix)]
        )

    def _refined(self, plan: Plan, feedback: Feedback) -> Plan:
        marked = list(map(self.page, feedback.good + feedback.like))
        good = {page: 1 / len(marked) for page in marked}
        if feedback.automatic and not good:  # the lower a hit, the less it is trusted
            good = {hit.page: 1 / rank for rank, hit in enumerate(self.hits(plan, ASSUMED_GOOD), 1)}
        plan = refine(plan, good, list(map(self.page, feedback.bad)), self.vectors)
        plan.unwanted = frozenset(map(self.page, feedback.bad + feedback.like))
        return plan


def _looks_pasted(query: str, plan: Plan) -> bool:
    """Whether it has quotes among several loose words, and no operator that must be meant."""
    kinds = Counter(map(type, plan.items))
    meant = kinds[Filter] or "title:" in query.lower() or set(OPERATORS) & set(query.split())
    return kinds[Text] >= PASTED and kinds[Phrase] > 0 and not meant
