"""Whether one run is better than another, on the same queries."""

from dataclasses import dataclass

import numpy as np

from orbcore.store.layout import Array
from searcher.evaluation.measures import Scores

MAX_MOVED = 10


@dataclass(frozen=True)
class Difference:
    change: float  # of the mean, from the first run to the second
    p: float  # of a two-sided paired t-test
    better: int  # queries
    worse: int


@dataclass(frozen=True)
class Move:
    query: str
    text: str
    first: float
    second: float


@dataclass(frozen=True)
class Comparison:
    name: str
    scores: Scores
    by_query: dict[str, Scores]
    differences: dict[str, Difference]
    moved: list[Move]  # by the first measure


def compare(
    first: dict[str, Scores],
    name: str,
    means: Scores,
    second: dict[str, Scores],
    texts: dict[str, str],
) -> Comparison:
    differences = {
        measure: _difference(
            np.array([second[id].measures[measure] - first[id].measures[measure] for id in first])
        )
        for measure in means.measures
    }
    by = next(iter(means.measures))
    moves = [
        Move(id, texts.get(id, ""), first[id].measures[by], second[id].measures[by]) for id in first
    ]
    moves.sort(key=lambda move: -abs(move.second - move.first))
    moved = [move for move in moves[:MAX_MOVED] if move.first != move.second]
    return Comparison(name, means, second, differences, moved)


def _difference(changes: Array) -> Difference:
    from scipy.stats import ttest_1samp

    if np.ptp(changes) > 1e-12:
        p = float(ttest_1samp(changes, 0).pvalue)
    else:  # no variance: one query proves nothing, and many that all move alike leave no doubt
        p = float(len(changes) == 1 or not changes.any())
    return Difference(float(changes.mean()), p, int(np.sum(changes > 0)), int(np.sum(changes < 0)))
