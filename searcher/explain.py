"""Takes a page's score apart."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter

import numpy as np

from indexer.analysis.weights import field_weight
from orbcore.store.generations import Generation
from orbcore.store.layout import Array, Field
from searcher import deadline
from searcher.matches import Matches
from searcher.query.plan import Plan
from searcher.readers.postings import field_counts, posting_of
from searcher.readers.terms import MATCH, Term
from searcher.request import SearchRequest
from searcher.rescoring.rescorer import Rescored
from searcher.rescoring.signals import SIGNALS
from searcher.scoring.exhaustive import factors
from searcher.search import Searcher
from searcher.snapshot import Snapshot

Factors = Callable[[Array], Array]  # what one clause multiplies each posting's weight by
_NAMES = {field: field.name.lower() for field in Field} | {Field.BODY: "text", Field.URL: "URL"}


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


def explain_in(
    searcher: Searcher, id: str, request: SearchRequest, index: str | None = None
) -> Explanation:
    """Its rank is by score. `index` is a hit's, for ids that several indexes use."""
    snapshot, page = searcher.locate(id, index)
    results = searcher.answer(replace(request, k=1, offset=0, sort="score"))
    plans = dict(zip(searcher.snapshots, results.plans, strict=True))
    pages, typed, query = snapshot.pages, plans[snapshot], results.corrected or request.query
    plan, rescored, best = _best_wording(snapshot, typed, page)

    shares = _all_shares(snapshot, plan, page)
    cosine = sum(share.share for share in shares)
    boost, signals = cosine * (pages.boost(page) - 1), _signals(rescored, page)
    score = cosine + boost + sum(signal.adds for signal in signals)
    if best > -np.inf and (bonus := snapshot.ranking.bonuses(plan, rescored, np.array([page]))[0]):
        signals.append(Signal("both words", "it has both of the query's words", 1.0, float(bonus)))
        score += float(bonus)
    scores = {one: _scores(one, plans[one]) for one in plans}
    if page in snapshot.promotions.of(typed):
        lift, score = float(scores[snapshot][page]) - score, float(scores[snapshot][page])
        signals.append(Signal("promoted", "the operator has put it first", 1.0, lift))

    rank, shown = _rank(snapshot, page, plans, scores)
    return Explanation(
        pages.id(page), query if plan is typed else plan.text, shares, cosine,
        pages.pagerank(page), boost, signals, score, rank, shown, results.total,
    )  # fmt: skip


def _best_wording(
    snapshot: Snapshot, typed: Plan, page: int
) -> tuple[Plan, Rescored | None, float]:
    """The wording that gives a page its highest score, its second stage, and that score."""
    choices = []
    for wording in typed, *typed.alternatives:
        pages, scores, rescored = snapshot.ranking.all(wording)
        choices.append((wording, rescored, float(scores[pages == page].max(initial=-np.inf))))
    return max(choices, key=itemgetter(2))


def _scores(snapshot: Snapshot, plan: Plan) -> Array:
    """By page; minus infinity where it is no hit."""
    scores = np.full(len(snapshot.pages), -np.inf)
    for wording in plan, *plan.alternatives:
        found, own, _ = snapshot.ranking.all(wording)
        scores[found] = np.maximum(scores[found], own)
    if promoted := snapshot.promotions.of(plan):
        first = snapshot.promotions.applied(plan, snapshot.ranking.top(plan, 1))
        scores[promoted] = first.scores[: len(promoted)]
    scores[~snapshot.matches(plan).mask] = -np.inf
    return scores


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
    own, weighing = rescored.signals[row], rescored.weighing
    values, adds = own.tolist(), (own * weighing.weights * weighing.unit).tolist()
    signals = map(Signal, SIGNALS, SIGNALS.values(), values, adds, strict=True)
    return [signal for signal in signals if signal.adds]


def _rank(
    snapshot: Snapshot, page: int, plans: dict[Snapshot, Plan], scores: dict[Snapshot, Array]
) -> tuple[int | None, str]:
    """The rank and id of the hit for a page's group. It counts the groups that score higher, as
    listing them could mean a million hits."""
    if scores[snapshot][page] == -np.inf:
        return None, ""
    keys = scores
    if not any(own.max() > 0 for own in scores.values()):  # filters alone go by PageRank
        keys = {one: own + one.generation["pagerank"] * len(own) for one, own in scores.items()}
    members = snapshot.pages.group(page) or [page]
    best = members[keys[snapshot][members].argmax()]
    rank, key, is_earlier = 1, keys[snapshot][best], True
    for one, own in keys.items():
        ahead = own > key
        if is_earlier:  # ties go to the earlier index, and then the earlier page
            end = best if one is snapshot else len(own)
            ahead[:end] |= own[:end] == key
        is_earlier = is_earlier and one is not snapshot
        rank += Matches(ahead, one.generation["groups"]).total()
    (shown,) = snapshot.shown_for([best], plans[snapshot])
    return rank, snapshot.pages.id(shown)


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
    counts = field_counts(generation, term.number, page)
    weights = field_weights(generation, counts, page)
    counts[Field.BODY] = counts[: Field.BODY + 1].sum()  # the text includes title and headings
    name = f"{term.name} (identifier)" if term.is_identifier else term.name
    idf = snapshot.analyser.idf_of(term.spelling)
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


def field_weights(generation: Generation, counts: Array, page: int) -> list[float]:
    """A term's weight in each field of a page. They add up to its posting's, but for rounding."""
    built = generation.manifest["settings"]
    formula = built["title_repeats"], built["saturation"], built["field_saturation"]
    scales = [generation[field.array("scales")].item(page) for field in Field]
    return [scales[field] * field_weight(counts, field, *formula) for field in Field]
