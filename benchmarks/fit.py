"""Fits the second stage's weights, by a softmax over each query's candidates.

It prints the scores with all sites in the fit and with each one left out, what each signal adds to
the latter, and the tables for `searcher/rescoring/weights.py`. Scores here count only candidates.
"""

import os
from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from benchmarks.judged import KINDS, Judged, index_of, judged_sets
from benchmarks.relevance import SEMANTIC, measured
from searcher.query.interpret import Query
from searcher.rescoring.signals import SIGNALS
from searcher.rescoring.weights import KNOTS, blend

# How much all the sets of a kind count together.
SHARES = {
    "questions": 8,
    "short": 2,
    "titles": 1,
    "sentences": 1,
    "back-of-book": 3,
    "collections": 4,
}
EMBEDDED_SITES = "java", "postgres"
NAMES = ["first stage", *SIGNALS]
SMOOTHING, SHRINKAGE = 1e-4, 1e-4  # between neighbouring knots, and towards 0
QUOTATION = 30  # a rule rather than a weight: such a page comes first


class Candidates(NamedTuple):
    judged: Judged
    signals: np.ndarray  # a row for each candidate, one query after another
    grades: np.ndarray
    groups: np.ndarray
    edges: np.ndarray
    blends: np.ndarray  # a row for each query
    ideals: list[list[int]]


def main(options) -> None:
    sets = [candidates(judged) for judged in judged_sets(KINDS, options.seed + 1)]
    weights = fit(sets)
    show("All sites in the fit", {id(one): score(one, weights) for one in sets}, sets)
    whole = show("Each site left out", left_out(sets, weights), sets)
    for name in options.on or ():
        without = show(f"Without {name}", left_out(sets, weights, without=name), sets)
        print("   ", *(f"{kind} {whole[kind] - without[kind]:+.3f}" for kind in whole))
    print(table("WEIGHTS", weights))
    if not os.environ.get("NO_SEMANTIC"):
        sets = list(map(with_meaning, sets))
        weights = fit(sets, weights)
        show("With embeddings", {id(one): score(one, weights) for one in sets}, sets)
        show("With embeddings, each site left out", left_out(sets, weights), sets)
        print(table("SEMANTIC_WEIGHTS", weights))


def with_meaning(one: Candidates) -> Candidates:
    """Embedding every site would take an hour, so the others count as they are."""
    judged = one.judged
    is_embedded = judged.kind in ("questions", "collections") or judged.corpus in EMBEDDED_SITES
    return candidates(judged, SEMANTIC) if is_embedded else one


def candidates(judged: Judged, toml: str = "") -> Candidates:
    snapshot = index_of(judged.corpus, toml).snapshot()
    pages, parts, blends, ideals = snapshot.pages, [], [], []
    for text, grades in judged.queries:
        plan = snapshot.plan(Query(text))
        if rescored := snapshot.ranking.top(plan, 10).rescored:
            first = rescored.first_scores / rescored.first_scores.max()
            groups = [min(pages.group(page) or [page]) for page in rescored.pages.tolist()]
            own = {}
            for page, grade in ((pages.find(id), grade) for id, grade in grades.items()):
                if page is not None:
                    own[min(pages.group(page) or [page])] = grade
            parts.append(
                (np.c_[first, rescored.signals], [own.get(one, 0) for one in groups], groups)
            )
            blends.append(blend(rescored.words))
            ideals.append(list(grades.values()))
    signals, grades, groups = (np.concatenate(column) for column in zip(*parts, strict=True))
    edges = np.cumsum([0, *(len(part[1]) for part in parts)])
    return Candidates(judged, signals.astype("f4"), grades, groups, edges, np.array(blends), ideals)


def fit(sets: list[Candidates], start: np.ndarray | None = None, without: str = "") -> np.ndarray:
    kinds = [one.judged.kind for one in sets]
    shares = np.array([SHARES[kind] / kinds.count(kind) for kind in kinds]) / sum(SHARES.values())
    losses = list(map(Loss, sets))
    is_shrunk = ~np.isin(NAMES, ["first stage", "quotation"])[:, None]

    def total(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(len(NAMES), len(KNOTS))
        steps, shrunk = np.diff(weights, axis=1), weights * is_shrunk
        value = SHRINKAGE * (shrunk**2).sum() + SMOOTHING * (steps**2).sum()
        slope = 2 * SHRINKAGE * shrunk
        slope[:, 1:] += 2 * SMOOTHING * steps
        slope[:, :-1] -= 2 * SMOOTHING * steps
        for loss, share in zip(losses, shares, strict=True):
            own, gradient = loss(weights)
            value, slope = value + share * own, slope + share * gradient
        return value, slope.ravel()

    limits = [
        (1, None) if name == NAMES[0] else (0, 0 if name == without else None) for name in NAMES
    ]
    limits[NAMES.index("quotation")] = QUOTATION, QUOTATION
    bounds = [limit for limit in limits for _ in KNOTS]
    first = np.ones(len(bounds)) if start is None else start.ravel()
    found = minimize(
        total, first, jac=True, bounds=bounds, method="L-BFGS-B", options={"ftol": 1e-6}
    )
    return found.x.reshape(len(NAMES), len(KNOTS))


class Loss:
    """The negative log of the chance of picking an answer; in a collection, of each answer."""

    def __init__(self, one: Candidates) -> None:
        answered = np.add.reduceat(one.grades, one.edges[:-1]) > 0
        rows = np.repeat(answered, np.diff(one.edges))
        self.sizes = np.diff(one.edges)[answered]
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.signals, self.grades = one.signals[rows], one.grades[rows].astype("f4")
        self.blends = np.repeat(one.blends[answered], self.sizes, axis=0).astype("f4")
        self.wants_all = one.judged.kind == "collections"

    def __call__(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = np.einsum("ij,ij->i", self.signals @ weights.astype("f4"), self.blends)
        logits -= np.repeat(np.maximum.reduceat(logits, self.starts), self.sizes)
        chances = self._normalised(np.exp(logits) + 1e-20)
        if self.wants_all:
            wanted = self._normalised(self.grades)
            value = -(wanted * np.log(chances)).sum(dtype=float)
        else:
            right = chances * (self.grades > 0)
            wanted = self._normalised(right)
            value = -np.log(np.add.reduceat(right, self.starts)).sum(dtype=float)
        gradient = self.signals.T @ (self.blends * (chances - wanted)[:, None])
        return value / len(self.sizes), gradient / len(self.sizes)

    def _normalised(self, values: np.ndarray) -> np.ndarray:
        return values / np.repeat(np.add.reduceat(values, self.starts), self.sizes)


def score(one: Candidates, weights: np.ndarray) -> float:
    logits = ((one.signals @ weights) * np.repeat(one.blends, np.diff(one.edges), axis=0)).sum(1)
    total = 0.0
    for start, end, ideal in zip(one.edges, one.edges[1:], one.ideals, strict=False):
        order = start + np.argsort(-logits[start:end], kind="stable")
        ranked = dict(zip(one.groups[order].tolist(), one.grades[order].tolist(), strict=True))
        total += measured(one.judged.kind, list(ranked.values()), ideal)
    return total / len(one.judged.queries)


def left_out(sets: list[Candidates], start: np.ndarray, without: str = "") -> dict[int, float]:
    """Each site with questions is left out alone, and the others in two halves."""
    asked = {one.judged.site for one in sets if one.judged.kind == "questions"}
    others = sorted({one.judged.site for one in sets} - asked)
    scores = {}
    for sites in [*([site] for site in sorted(asked)), others[::2], others[1::2]]:
        weights = fit([one for one in sets if one.judged.site not in sites], start, without)
        scores |= {id(one): score(one, weights) for one in sets if one.judged.site in sites}
    return scores


def show(title: str, scores: dict[int, float], sets: list[Candidates]) -> dict[str, float]:
    print(title)
    by_kind = defaultdict(dict)
    for one in sets:
        by_kind[one.judged.kind][one.judged.name] = scores[id(one)]
    for kind, own in by_kind.items():
        print(
            f"  {kind:13}{fmean(own.values()):.3f} ", *(f"{name} {own[name]:.3f}" for name in own)
        )
    return {kind: fmean(own.values()) for kind, own in by_kind.items()}


def table(name: str, weights: np.ndarray) -> str:
    rows = zip(NAMES, weights.round(2).tolist(), strict=True)
    lines = "".join(f'    "{signal}": {tuple(row)},\n' for signal, row in rows)
    return f"{name} = {{\n{lines}}}"
