"""Takes a page's score apart."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from indexer.analysis.terms import IDENTIFIER
from indexer.analysis.weights import field_weight
from orbcore.store.layout import Array, Field
from searcher import deadline
from searcher.feedback import Feedback
from searcher.query.plan import Plan
from searcher.readers.postings import field_counts, posting_of
from searcher.readers.terms import MATCH, Term
from searcher.rescoring.rescorer import Rescored
from searcher.rescoring.signals import SIGNALS
from searcher.scoring.exhaustive import factors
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
class Signal:
    name: str
    meaning: str
    value: float
    adds: float  # to the score


@dataclass(frozen=True)
class Explanation:
    id: str
    query: str  # in the wording that suits the page best
    shares: list[Share]
    cosine: float  # the sum of the shares
    pagerank: float
    boost: float  # what PageRank adds to the cosine
    signals: list[Signal]  # of the second stage, if it read the page
    score: float  # the sum of the cosine, the boost and what the signals add
    rank: int | None  # of the hit that stands for this page
    shown: str  # that hit's id, which may be a copy's, a translation's or another version's
    hits: int


def explain(
    snapshot: Snapshot, id: str, query: str, feedback: Feedback | None = None
) -> Explanation:
    page, pages, results = snapshot.page(id), snapshot.pages, snapshot.search(query, 1, feedback)
    typed, query = results.plan, results.corrected or query
    scores = np.full(len(pages), -np.inf)  # of every hit
    plan, rescored, best = typed, None, -np.inf
    for wording in typed, *typed.alternatives:
        found, own, read = snapshot.ranking.all(wording)
        scores[found] = np.maximum(scores[found], own)
        if wording is typed or scores[page] > best:
            plan, rescored, best = wording, read, scores[page]

    shares = _all_shares(snapshot, plan, page)
    cosine = sum(share.share for share in shares)
    boost, signals = cosine * (pages.boost(page) - 1), _signals(rescored, page)
    score = cosine + boost + sum(signal.adds for signal in signals)
    if promoted := snapshot.promotions.of(typed):
        first = snapshot.promotions.applied(typed, snapshot.ranking.top(typed, 1))
        scores[promoted] = first.scores[: len(promoted)]
        if page in promoted:
            lift, score = float(scores[page]) - score, float(scores[page])
            signals.append(Signal("promoted", "the operator has put it first", 1.0, lift))

    found = np.flatnonzero(scores > -np.inf)
    rank, shown = _rank(snapshot, typed, page, found, scores[found])
    return Explanation(
        pages.id(page), query if plan is typed else plan.text, shares, cosine,
        pages.pagerank(page), boost, signals, score, rank, shown, len(found),
    )  # fmt: skip


def _all_shares(snapshot: Snapshot, plan: Plan, page: int) -> list[Share]:
    by_term: dict[int, list[Factors]] = {}
    for clause in plan.clauses:
        for term, same_word, same_case, _ in MATCH.iter_unpack(clause.matches):
            by_term.setdefault(term, []).append(partial(factors, clause, same_word, same_case))
    return [
        share
        for term, own in by_term.items()
        for share in _shares(snapshot, snapshot.terms[term], own, page, plan.scale)
    ]


def _signals(rescored: Rescored | None, page: int) -> list[Signal]:
    if not rescored or (row := rescored.row_of(page)) is None:
        return []
    values, adds = (
        rescored.signals[row].tolist(),
        (rescored.signals[row] * rescored.weights).tolist(),
    )
    signals = map(Signal, SIGNALS, SIGNALS.values(), values, adds, strict=True)
    return [signal for signal in signals if signal.adds]


def _rank(
    snapshot: Snapshot, plan: Plan, page: int, found: Array, scores: Array
) -> tuple[int | None, str]:
    """The rank and id of the hit for a page's group. It counts the groups that score higher, as
    listing them could mean a million hits."""
    groups = np.arange(len(snapshot.pages))
    if len(leaders := snapshot.generation["groups"]):
        groups = np.where(leaders >= 0, leaders, groups)
    unwanted = groups[list(plan.unwanted)]
    if page not in found or groups[page] in unwanted:
        return None, ""
    keys = snapshot.scorer.sort_keys(plan, found, scores)
    members = np.flatnonzero(groups[found] == groups[page])
    best = members[keys[members].argmax()]
    ahead = (keys > keys[best]) | ((keys == keys[best]) & (found < found[best]))
    groups_ahead = np.zeros(len(groups), bool)
    groups_ahead[groups[found[ahead]]] = True
    groups_ahead[unwanted] = False
    (shown,) = snapshot.shown_for([int(found[best])], plan)
    return int(groups_ahead.sum()) + 1, snapshot.pages.id(shown)


def _shares(
    snapshot: Snapshot, term: Term, uses: list[Factors], page: int, scale: float
) -> list[Share]:
    generation = snapshot.generation
    deadline.check()
    if (number := posting_of(generation, term.number, page)) is None:
        return []
    posting = generation["postings"][number : number + 1]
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


_NAMES = {field: field.name.lower() for field in Field} | {Field.BODY: "text", Field.URL: "URL"}
