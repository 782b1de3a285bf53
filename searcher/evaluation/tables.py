"""The contingency table, and precision and recall as curves over a parameter."""

from collections.abc import Collection, Sequence
from dataclasses import astuple, dataclass
from statistics import fmean

import numpy as np

from indexer.analysis.terms import is_stop
from searcher.readers.postings import postings_of
from searcher.snapshot import Snapshot

RANKS = (1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 500, 1000)


@dataclass(frozen=True)
class Table:
    """Four cells and five ratios, of one query or the means of many. A ratio of nothing is 0."""

    relevant_retrieved: float
    nonrelevant_retrieved: float
    relevant_missed: float
    nonrelevant_rejected: float
    precision: float
    recall: float
    fallout: float
    generality: float
    f1: float


def table(both: int, relevant: int, retrieved: int, documents: int) -> Table:
    noise, others = retrieved - both, documents - relevant
    return Table(
        both,
        noise,
        relevant - both,
        others - noise,
        precision=both / (retrieved or 1),
        recall=both / (relevant or 1),
        fallout=noise / (others or 1),
        generality=relevant / (documents or 1),
        f1=2 * both / (relevant + retrieved or 1),
    )


def at_rank(ranking: Sequence[str], relevant: Collection[str], k: int, documents: int) -> Table:
    retrieved = ranking[:k]
    return table(sum(id in relevant for id in retrieved), len(relevant), len(retrieved), documents)


def mean(tables: Sequence[Table]) -> Table:
    return Table(*map(fmean, zip(*map(astuple, tables), strict=True)))


def by_level(
    snapshot: Snapshot, text: str, relevant: Collection[str], pages: list[int], documents: int
) -> dict[int, Table]:
    """At co-ordination level n, the retrieved are all pages with at least n of the query's terms.
    `pages` are those of the relevant documents that the index has."""
    words = {
        tuple(
            term.number for term in snapshot.terms.of(token.matches) if not is_stop(term.spelling)
        )
        for token in snapshot.analyser.words(text)
    }
    levels = np.zeros(snapshot.generation.documents, np.int32)
    for terms in filter(None, words):  # one for each language
        levels[np.concatenate([postings_of(snapshot.generation, term)[0] for term in terms])] += 1
    levels[snapshot.removed] = 0
    retrieved = np.bincount(levels)[::-1].cumsum()[::-1].tolist()
    return {
        level: table(int(np.sum(levels[pages] >= level)), len(relevant), count, documents)
        for level, count in enumerate(retrieved)
        if level
    }


def pooled_levels(
    curves: Sequence[dict[int, Table]], relevant: int, documents: int
) -> dict[int, Table]:
    """Cells are added up before ratios are taken, as in the Cranfield tests: at a high level most
    queries retrieve nothing, and so have no precision to average."""
    pooled = {}
    for level in range(1, max(map(len, curves), default=0) + 1):
        reached = [curve[level] for curve in curves if level in curve]
        both = int(sum(one.relevant_retrieved for one in reached))
        noise = int(sum(one.nonrelevant_retrieved for one in reached))
        pooled[level] = table(both, relevant, both + noise, documents * len(curves))
    return pooled
