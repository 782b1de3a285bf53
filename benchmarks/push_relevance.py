"""The stored search template beside a stock OpenSearch index, and the fit of its weights."""

import os
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.optimize import minimize

import orbseek
from benchmarks.judged import Judged, index_of, judged_sets
from benchmarks.relevance import K, measured
from orbcore.store.folder import DataFolder
from orbcore.store.generations import Generation
from orbseek.opensearch import bulk, template
from orbseek.terminal.charts import Figure, show_table
from searcher.readers.pages import content
from tests.opensearch import Node

ENGLISH = {"type": "text", "analyzer": "english"}
STOCK = {"mappings": {"properties": {"title": ENGLISH, "text": ENGLISH}}}

SHARES = {"questions": 8, "short": 2, "back-of-book": 1, "collections": 2}  # of each kind in a fit
FITTED_SITES = {"python", "java", "aws", "postgres", "cacm", "cranfield"}
UNSEEN = {"apache", "django", "linux", "cpp"}
CANDIDATES, SHRINKAGE = 100, 1e-3
MAX_QUERIES = {"questions": 1000}  # of a set in a fit; of any other kind, 150
SUMMED = [*template.FIELDS, *template.SECTION_FIELDS, "pagerank"]
FACTORS = ["inlinks", "prose"]


def push(node: Node, alias: str, data: Path):
    sites = Generation.live(DataFolder(data)).manifest["sites"]
    exposed = [site for site in sites if site.startswith("http")]
    return orbseek.push(f"{node.url}/{alias}", data, config=os.devnull, expose=exposed)


@cache
def alias_of(node: Node, corpus: str) -> str:
    push(node, alias := f"pushed.{corpus}", index_of(corpus).snapshot().generation.folder.path)
    return alias


def stock_documents(corpus: str) -> list[bulk.Change]:
    """Each page's title, and its text without the template."""
    pages = index_of(corpus).snapshot().pages
    return [
        bulk.Change.put(
            one.id.decode(),
            msgspec.json.encode({"title": one.title.decode(), "text": "\n".join(content(one))}),
        )
        for one in map(pages.document, range(len(pages)))
    ]


@cache
def stock_of(node: Node, corpus: str) -> str:
    node.client.indices.create(index=(index := f"stock.{corpus}"), body=STOCK)
    for batch in bulk.batches(stock_documents(corpus)):
        node.client.bulk(body=b"".join(change.lines for change in batch), index=index)
    node.client.indices.refresh(index=index)
    return index


def graded(judged: Judged, ids: list[str], grades: dict[str, int]) -> dict[object, int]:
    """The grade of each hit, in order. A page's copies count as the page, and once."""
    pages = index_of(judged.corpus).snapshot().pages

    def group(id: str) -> object:
        page = pages.find(id)
        return id if page is None else min(pages.group(page) or [page])

    wanted = {group(id): grade for id, grade in grades.items()}
    return {one: wanted.get(one, 0) for one in map(group, ids)}


def measure(node: Node, seed: int) -> None:
    """The written queries are on sites that nothing was fitted on."""

    def with_template(corpus: str, text: str) -> dict:
        body = {"id": alias_of(node, corpus), "params": {"query": text}}
        return node.client.search_template(index=body["id"], body=body)

    def with_stock(corpus: str, text: str) -> dict:
        query = {"multi_match": {"query": text, "type": "most_fields", "fields": ["title", "text"]}}
        body = {"query": query, "_source": False}
        return node.client.search(index=stock_of(node, corpus), body=body)

    def score(search, judged: Judged, text: str, grades: dict[str, int]) -> float:
        ids = [hit["_id"] for hit in search(judged.corpus, text)["hits"]["hits"]]
        return measured(judged.kind, [*graded(judged, ids, grades).values()], [*grades.values()])

    for kind in "questions", "written":
        sets = [one for one in judged_sets([kind], seed) if kind != "written" or one.site in UNSEEN]
        rows = {
            name: [fmean(score(search, one, *query) for query in one.queries) for one in sets]
            for name, search in {"stored template": with_template, "stock": with_stock}.items()
        }
        show(kind, sets, rows)


def show(kind: str, sets: list[Judged], rows: dict[str, list[float]]) -> None:
    show_table(
        [kind, *(one.name for one in sets), "mean"],
        [[name, *(Figure(one, ".3f") for one in [*row, fmean(row)])] for name, row in rows.items()],
    )
    print(flush=True)


class Candidates(NamedTuple):
    """Arrays by query and candidate. A query that has no answer among its own is left out."""

    judged: Judged
    summed: np.ndarray  # over one plus the query's best score for the text
    factors: np.ndarray
    grades: np.ndarray
    ideals: list[list[int]]

    def parts(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weights = weights.astype("f4")
        return self.summed @ weights[: len(SUMMED)], 1 + self.factors @ weights[len(SUMMED) :]

    def score(self, weights: np.ndarray) -> float:
        best = np.argsort(-np.multiply(*self.parts(weights)), stable=True)[:, :K]
        found = zip(np.take_along_axis(self.grades, best, 1).tolist(), self.ideals, strict=True)
        return sum(measured(self.judged.kind, *one) for one in found) / len(self.judged.queries)


def fit(node: Node, seed: int) -> None:
    """By a softmax over each query's best candidates under today's weights."""
    sets = [
        candidates(node, one._replace(queries=one.queries[: MAX_QUERIES.get(one.kind, 150)]))
        for one in judged_sets(list(SHARES), seed)
        if one.site in FITTED_SITES and (one.site != "python" or one.kind == "questions")
    ]
    weights = fitted(sets)
    without = {
        site: fitted([one for one in sets if one.judged.site != site]) for site in FITTED_SITES
    }
    for kind in SHARES:
        own = [one for one in sets if one.judged.kind == kind]
        rows = {
            "all sites in the fit": [one.score(weights) for one in own],
            "its site left out": [one.score(without[one.judged.site]) for one in own],
        }
        show(kind, [one.judged for one in own], rows)
    print("WEIGHTS =", dict(zip([*SUMMED, *FACTORS], weights.round(2).tolist(), strict=True)))


def candidates(node: Node, judged: Judged) -> Candidates:
    alias, snapshot = alias_of(node, judged.corpus), index_of(judged.corpus).snapshot()
    generation, rows, ideals = snapshot.generation, [], []
    for text, grades in judged.queries:
        summed, factors = np.zeros((CANDIDATES, len(SUMMED))), np.zeros((CANDIDATES, len(FACTORS)))
        hits = clause_scores(node, alias, text)
        own = np.zeros(CANDIDATES, int)
        own[: len(hits)] = list(graded(judged, list(hits), grades).values())
        for row, (id, scores) in enumerate(hits.items()):
            page = snapshot.pages.find(id)
            summed[row, :-1] = [
                scores.get(name, 0) / template.WEIGHTS[name] for name in SUMMED[:-1]
            ]
            summed[row, -1] = np.log1p(generation["pagerank"][page] * generation.documents)
            factors[row] = (
                np.log1p(generation["inlinks"][page]),
                (generation["prose"][page] / 255) ** 2,
            )
        if own.any():
            rows.append((summed / (1 + summed[:, SUMMED.index("text")].max()), factors, own))
            ideals.append(list(grades.values()))
    arrays = (np.array(column, "f4") for column in zip(*rows, strict=True))
    return Candidates(judged, *arrays, ideals)


def clause_scores(node: Node, alias: str, text: str) -> dict[str, dict[str, float]]:
    """By page. A section's two fields each count their best section here."""
    clauses = []
    for name in SUMMED[:-1]:
        clause = template.match(name, text, template.WEIGHTS[name])
        if name in template.SECTION_FIELDS:
            clause = {"nested": {"path": "sections", "score_mode": "max", "query": clause}}
        clauses.append({"bool": {"must": clause, "_name": name}})
    body = {
        "query": template.with_priors({"bool": {"should": clauses}}),
        "collapse": {"field": "group"},
        "size": CANDIDATES,
        "_source": False,
    }
    answer = node.client.search(index=alias, body=body, include_named_queries_score=True)
    return {hit["_id"]: hit["matched_queries"] for hit in answer["hits"]["hits"]}


def fitted(sets: list[Candidates]) -> np.ndarray:
    kinds = [one.judged.kind for one in sets]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = SHRINKAGE * weights @ weights, 2 * SHRINKAGE * weights
        for one, kind in zip(sets, kinds, strict=True):
            share = SHARES[kind] / sum(SHARES.values()) / kinds.count(kind) / len(one.grades)
            total, factor = one.parts(weights)
            logits = (total * factor).astype(float)
            every = np.exp(logits - logits.max(1, keepdims=True))
            right = every * (one.grades > 0)
            all_odds, right_odds = every.sum(1, keepdims=True), right.sum(1, keepdims=True)
            value += share * np.log(all_odds / right_odds).sum()
            change = share * (every / all_odds - right / right_odds)
            slope += np.append(
                np.tensordot(change * factor, one.summed), np.tensordot(change * total, one.factors)
            )
        return value, slope

    start = np.full(len(SUMMED) + len(FACTORS), 0.3)
    # No clause may drop out, as a page that has a word only there must still be found.
    return minimize(loss, start, jac=True, bounds=[(0.05, None)] * len(start)).x
