"""Relevance feedback, after Rocchio: move the query towards good pages and away from bad ones."""

from dataclasses import dataclass, replace
from itertools import islice
from math import hypot

import msgspec

from indexer.analysis.terms import is_stem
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
    """Pages as unit vectors of tf-idf, worked out from their stored text. Terms go by their
    spelling, as they may be looked for in other indexes too."""

    def __init__(
        self, generation: Generation, pages: Pages, analyser: Analyser, settings: SearchSettings
    ) -> None:
        self.generation, self.analyser, self.settings = generation, analyser, settings
        self._pages = pages

    def of(self, page: int) -> dict[str, float]:
        built, document = self.generation.manifest, self._pages.document(page)
        text = " ".join([document.title.decode()] * 2 + content(document))
        found = self.analyser.counts(text, self._pages.language(page), WORDS_READ, WORD)
        k = built["settings"]["saturation"]
        vector = {}
        for term, count in found:
            if is_stem(term.spelling):
                idf = max(self.analyser.idf_of(term.spelling), self.settings.least_idf)
                vector[term.spelling] = field_weight((0, 0, count), BODY, 0, k, k) * idf
        return _unit(vector)


type Marked = tuple[Vectors, int]  # a page, and its index's vectors


def pull_of(good: dict[Marked, float], bad: list[Marked]) -> dict[str, float]:
    """The direction to move a query in: the good pages' vectors, each times its share, less the
    bad pages'."""
    pull: dict[str, float] = {}
    for (vectors, page), share in (good | {one: -BAD_WEIGHT / len(bad) for one in bad}).items():
        for spelling, weight in vectors.of(page).items():
            pull[spelling] = pull.get(spelling, 0) + share * weight
    return pull


def refine(plan: Plan, pull: dict[str, float], vectors: Vectors) -> Plan:
    """The plan, with clauses added for the weightiest terms of the pull."""
    settings, built, analyser = vectors.settings, vectors.generation.manifest, vectors.analyser
    # A term of one page alone can find no other.
    weightiest = sorted((one for one in pull if pull[one] > 0), key=lambda one: -pull[one])
    useful = (one for one in weightiest if analyser.pages_with(one) > 1)
    chosen = list(islice(useful, settings.feedback_terms))
    typed = {
        term.spelling: one.weight for one in plan.clauses for term in analyser.terms.of(one.matches)
    }

    clauses = list(plan.clauses)
    kept = {one: pull[one] for one in [*chosen, *typed] if one in pull}
    for spelling, weight in _unit(kept).items():
        idf = analyser.idf_of(spelling) if built["settings"]["idf_in_pages"] else 1
        more = settings.feedback_weight * weight * idf * built["weight_unit"] / plan.scale
        least = -0.9 * typed.get(spelling, 0)  # a typed word never loses all its weight
        numbers = numbers_of(analyser.terms.find([spelling], "").matches)
        clauses += [Clause.of_term(number, max(more, least)) for number in numbers]
    clauses.sort(key=lambda clause: -clause.weight)
    return msgspec.structs.replace(plan, clauses=clauses, both_words=())


def _unit(vector: dict[str, float]) -> dict[str, float]:
    length = hypot(*vector.values()) or 1
    return {spelling: weight / length for spelling, weight in vector.items()}
