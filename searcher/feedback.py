"""Relevance feedback, after Rocchio: move the query towards good pages and away from bad ones."""

from dataclasses import dataclass, replace
from heapq import nlargest
from math import hypot

import msgspec

from indexer.analysis.terms import analysed_as, is_stem
from indexer.analysis.tokens import WORD
from indexer.analysis.weights import BODY, field_weight
from orbcore.store.generations import Generation
from searcher.query.analysis import Analyser
from searcher.query.clauses import Clause
from searcher.query.plan import Plan
from searcher.readers.pages import Pages, content
from searcher.readers.terms import numbers_of
from searcher.settings import SearchSettings

ASSUMED_GOOD = 10  # hits, when feedback is automatic
BAD_WEIGHT = 0.3  # of a bad page, beside a good one
WORDS_READ = 400  # a page's commonest; its rarer ones would not be among its heaviest terms

type Marked = tuple[Pages, int]


@dataclass(frozen=True)
class Feedback:
    good: tuple[str, ...] = ()
    bad: tuple[str, ...] = ()  # these are also left out of the hits
    like: tuple[str, ...] = ()  # good, but left out of the hits
    automatic: bool = False

    def __bool__(self) -> bool:
        return bool(self.good or self.bad or self.like or self.automatic)

    def marking(self, ids: list[str], good: bool) -> Feedback:
        """The same, with these pages marked afresh."""
        own, other = (self.good, self.bad) if good else (self.bad, self.good)
        own, other = tuple(sorted({*own, *ids})), tuple(sorted({*other} - {*ids}))
        return replace(self, good=own if good else other, bad=other if good else own)


class Vectors:
    """Pages as unit vectors of tf-idf, worked out from their stored text."""

    def __init__(
        self, generation: Generation, analyser: Analyser, settings: SearchSettings
    ) -> None:
        self.generation, self.analyser, self.settings = generation, analyser, settings

    def of(self, pages: Pages, page: int) -> dict[int, float]:
        """In this index's terms, though the page may be another's."""
        built, document = self.generation.manifest, pages.document(page)
        if analysed_as(language := pages.language(page)) not in self.analyser.codes:
            return {}
        text = " ".join([document.title.decode()] * 2 + content(document))
        found = self.analyser.counts(text, language, WORDS_READ, WORD)
        k = built["settings"]["saturation"]
        vector = {
            term.number: field_weight((0, 0, count), BODY, 0, k, k)
            * max(self.analyser.idf(self.analyser.pages_with(term)), self.settings.least_idf)
            for term, count in found
            if is_stem(term.spelling)
        }
        return _unit(vector)


def refine(plan: Plan, good: dict[Marked, float], bad: list[Marked], vectors: Vectors) -> Plan:
    """`good` gives each page's share of the pull."""
    settings, built = vectors.settings, vectors.generation.manifest
    pull: dict[int, float] = {}
    for page, share in (good | {page: -BAD_WEIGHT / len(bad) for page in bad}).items():
        for number, weight in vectors.of(*page).items():
            pull[number] = pull.get(number, 0) + share * weight
    # A term of one page alone can find no other.
    terms = vectors.analyser.terms
    pages = {number: vectors.analyser.pages_with(terms[number]) for number in pull}
    useful = [number for number in pull if pull[number] > 0 and pages[number] > 1]
    chosen = nlargest(settings.feedback_terms, useful, key=pull.__getitem__)
    typed = {term: one.weight for one in plan.clauses for term in numbers_of(one.matches)}
    pull = _unit({number: pull[number] for number in [*chosen, *typed] if number in pull})

    clauses = list(plan.clauses)
    for number, weight in pull.items():
        idf = vectors.analyser.idf(pages[number]) if built["settings"]["idf_in_pages"] else 1
        more = settings.feedback_weight * weight * idf * built["weight_unit"] / plan.scale
        least = -0.9 * typed.get(number, 0)  # typed words keep a say
        clauses.append(Clause.of_term(number, max(more, least)))
    return msgspec.structs.replace(plan, clauses=sorted(clauses, key=lambda clause: -clause.weight))


def _unit(vector: dict[int, float]) -> dict[int, float]:
    length = hypot(*vector.values()) or 1
    return {number: weight / length for number, weight in vector.items()}
