"""Takes a page's score apart."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from indexer.analysis.terms import IDENTIFIER
from indexer.analysis.weights import field_weight
from orbcore.store.layout import Array, Field
from searcher.feedback import Feedback
from searcher.readers.postings import field_counts, postings_of
from searcher.readers.terms import MATCH, Term
from searcher.scoring.exhaustive import factors
from searcher.scoring.semantic import SemanticScorer
from searcher.snapshot import Snapshot

Factors = Callable[[Array], Array]  # what one clause multiplies each posting's weight by


@dataclass(frozen=True)
class Share:
    term: str
    field: str
    count: int
    idf: float
    share: float  # of the cosine


@dataclass(frozen=True)
class Explanation:
    id: str
    query: str
    shares: list[Share]
    cosine: float  # the sum of the shares
    pagerank: float
    boost: float  # what PageRank adds to the cosine
    score: float
    rank: int | None  # of the hit that stands for this page
    shown: str  # that hit's id, which may be a copy's or another version's
    hits: int


def explain(
    snapshot: Snapshot, id: str, query: str, feedback: Feedback | None = None
) -> Explanation:
    page, pages, results = snapshot.page(id), snapshot.pages, snapshot.search(query, 1, feedback)
    plan, query = results.plan, results.corrected or query
    by_term: dict[int, list[Factors]] = {}
    for clause in plan.clauses:
        for term, same_word, same_case, _ in MATCH.iter_unpack(clause.matches):
            by_term.setdefault(term, []).append(partial(factors, clause, same_word, same_case))
    scale, meaning = plan.scale, []
    if isinstance(snapshot.scorer, SemanticScorer):
        fusion = snapshot.scorer.fusion(plan)
        scale *= fusion.factor
        meaning = [Share("", "meaning", 0, 0.0, float(fusion.meanings[page]))]
    shares = [
        share
        for term, own in by_term.items()
        for share in _shares(snapshot, snapshot.terms[term], own, page, scale)
    ] + meaning
    cosine = sum(share.share for share in shares)
    score = cosine * pages.boost(page)

    found, scores = snapshot.scorer.all(plan)
    rank, shown = None, ""
    if page in found and page not in plan.unwanted:
        group = pages.group(page) or [page]
        ahead = snapshot.hits(plan, int(np.sum(scores >= scores[found == page])))
        host_state = ((n, hit.id) for n, hit in enumerate(ahead, 1) if hit.page in group)
        rank, shown = next(host_state, (None, ""))
    return Explanation(
        pages.id(page), query, shares, cosine, pages.pagerank(page), score - cosine, score,
        rank, shown, len(found),
    )  # fmt: skip


def _shares(
    snapshot: Snapshot, term: Term, uses: list[Factors], page: int, scale: float
) -> list[Share]:
    generation = snapshot.generation
    pages, postings = postings_of(generation, term.number)
    posting = postings[pages == page]
    if not len(posting):
        return []
    factor = sum(use(posting).item() for use in uses)
    total = scale * factor * posting["weight"].item()
    counts, built = field_counts(generation, term.number, page), generation.manifest["settings"]
    formula = built["title_repeats"], built["saturation"], built["field_saturation"]
    scales = [generation[field.array("scales")].item(page) for field in Field]
    weights = [scales[field] * field_weight(counts, field, *formula) for field in Field]
    counts[Field.BODY] = counts[: Field.BODY + 1].sum()  # the text includes title and headings
    name = (
        f"{term.spelling[1:]} (identifier)" if term.spelling[0] == IDENTIFIER else term.spelling[3:]
    )
    idf = snapshot.analyser.idf(term.pages)
    return [
        Share(
            name,
            _NAMES[field],
            int(counts[field]),
            idf,
            float(total * weights[field] / sum(weights)),
        )
        for field in Field
        if weights[field]
    ]


_NAMES = {field: "text" if field == Field.BODY else field.name.lower() for field in Field}
