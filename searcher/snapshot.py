"""One generation, ready to search."""

from itertools import repeat

from orbcore.errors import SettingsError
from orbcore.store.generations import Generation
from orbcore.store.removals import Removals
from searcher.caching import cached_method
from searcher.collapse import best_of_groups, newest_versions, translations
from searcher.feedback import ASSUMED_GOOD, Feedback, Vectors, refine
from searcher.hits import Hit, Results, Source
from searcher.promotions import Promotions
from searcher.query.analysis import Analyser
from searcher.query.framing import Framing
from searcher.query.pasted import is_error_message, longest_unquoted, may_be_pasted, without_quotes
from searcher.query.plan import Plan, Planner
from searcher.query.syntax import MAY_HAVE_OPERATORS, parse
from searcher.query.tree import Group, Phrase, Prefix, sides
from searcher.query.variants import Variants
from searcher.ranking import Ranking
from searcher.readers.pages import Pages, without_fragment
from searcher.readers.terms import Terms
from searcher.readers.wordlist import WordList
from searcher.rescoring.rescorer import Rescorer
from searcher.scoring.conditions import Matcher
from searcher.scoring.exhaustive import ExhaustiveScorer
from searcher.settings import SearchSettings
from searcher.spelling import Speller, is_slip

MAX_QUERY_LENGTH = 20_000  # characters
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
    ) -> None:
        self.generation = generation
        self.settings = settings or SearchSettings(**generation.manifest["search"])
        self.pages, self.terms = Pages(generation, removals), Terms(generation, compiled)
        self.removed = self.pages.removed
        words = WordList(generation, self.terms)
        self.analyser = Analyser(generation, self.terms, words)
        variants = Variants(
            self.analyser, self.pages.language_sizes, self.settings.variant_weight > 0
        )
        framing = Framing(generation, self.pages, self.analyser, self.settings.short_query > 0)
        self.planner = Planner(generation, self.analyser, variants, framing, self.settings)
        self.speller = Speller(generation, words, self.analyser, self.removed)
        self.vectors = Vectors(generation, self.pages, self.analyser, self.settings)
        self.matcher: Matcher
        self.scorer: ExhaustiveScorer
        if compiled:
            from searcher.scoring.blockmax import BlockMaxScorer
            from searcher.scoring.matching import CompiledMatcher

            self.matcher = CompiledMatcher(generation, self.analyser, words, ~self.removed)
            self.scorer = BlockMaxScorer(generation, self.matcher, self.analyser)
        else:
            self.matcher = Matcher(generation, self.analyser, words, ~self.removed)
            self.scorer = ExhaustiveScorer(generation, self.matcher)
        self.rescorer = Rescorer(
            generation, self.scorer, self.matcher, self.analyser, variants, framing, self.settings
        )
        self.ranking = Ranking(self.scorer, self.rescorer)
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
        if k < 1:
            raise SettingsError(f"The number of hits must be at least 1, not {k}.")
        plan = self.plan(query, operators)
        plan = self._refined(plan, feedback) if feedback else plan
        results = self.hits(plan, k)
        results.query, results.suggest = query, self.suggest
        if results:
            return results
        if may_be_pasted(typed := Group(tuple(plan.items))):
            plan = self._as_pasted(typed)
            if loose := self.hits(self._refined(plan, feedback) if feedback else plan, k):
                loose.query, loose.suggest, loose.loosened = query, self.suggest, True
                return loose
        if correct and results.suggestion and is_slip(query, results.suggestion):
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
            tree = parse(query, self.matcher.is_literal)
            plan = self._as_pasted(tree) if is_error_message(tree) else self.planner.for_tree(tree)
        else:
            plan = self.planner.for_text(query)
        return self.planner.with_alternatives(plan, self._occurs)

    def hits(self, plan: Plan, k: int) -> Results:
        """The best k pages, with one hit for each group of copies."""
        groups, wanted = self.pages.groups, k + len(plan.unwanted)
        if groups:  # the second stage reads these anyway
            wanted = max(wanted, self.rescorer.depth)
        while True:
            ranked = self.promotions.applied(plan, self.ranking.top(plan, wanted))
            pages, scores = ranked.pages.tolist(), ranked.scores.tolist()
            found = dict(zip(pages, scores, strict=True))
            best = (
                best_of_groups(pages, k, plan, self.pages) if groups or plan.unwanted else pages[:k]
            )
            if len(pages) < wanted or len(best) >= k:
                break
            wanted *= 4
        shown = self.shown_for(best, plan) if groups else best
        source = Source(self.pages, self.terms, plan, ranked.rescored, self.rescorer, self.scorer)
        ids, scores = map(self.pages.id, shown), map(found.__getitem__, best)
        hits = Results(map(Hit, repeat(source), shown, best, ids, scores))
        hits.plan = plan
        return hits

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
        for spelling in id, without_fragment(id):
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

    def _as_pasted(self, tree: Group) -> Plan:
        plan = self.planner.for_tree(without_quotes(tree))
        plan.quotation = longest_unquoted(tree)
        return plan

    def _has_phrase(self, phrase: str) -> bool:
        plan = self.planner.for_tree(Group((Phrase(phrase),)))
        return len(self.scorer.top(plan, 1).pages) > 0
