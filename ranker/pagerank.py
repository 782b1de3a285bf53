"""PageRank."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from orbcore.store.layout import Array

MAX_SWEEPS = 10_000  # only a tolerance below rounding error needs more
# A sweep skips a page whose residual for each link is under this share of the mean.
PUSH_THRESHOLD = 0.3
_UNFIT = "PageRank needs a square matrix with no negative weight, and 0 <= damping < 1"


def pagerank(
    adjacency: Any, damping: float = 0.85, tolerance: float = 1e-9, trusted: Sequence[int] = ()
) -> Array:
    """The share of its time that a random surfer spends on each page. The shares sum to 1.

    `adjacency` is a square SciPy sparse matrix: row links to column, with the entry as its weight.
    Self-links count for nothing. When it follows no link, as from a page that has none, the surfer
    jumps to any page, or to any of the `trusted` ones. `tolerance` bounds the L1 change of the
    last step.
    """
    links = adjacency.tocsr()
    if links.shape[0] != links.shape[1]:
        raise ValueError(_UNFIT)
    return pagerank_of_rows(links.indptr, links.indices, links.data, damping, tolerance, trusted)


def pagerank_of_rows(
    offsets: Array,
    targets: Array,
    weights: Array,
    damping: float,
    tolerance: float,
    trusted: Sequence[int],
) -> Array:
    """The same, of compressed sparse rows, so that a build need not load SciPy."""
    pages, links = len(offsets) - 1, int(offsets[-1])
    if not 0 <= damping < 1:
        raise ValueError(_UNFIT)
    jumps = np.zeros(pages)
    jumps[list(trusted) or slice(None)] = 1
    jumps /= jumps.sum() or 1
    if not links:
        return jumps

    from ranker.kernels import extrapolate, sweep, weigh_rows

    weights = weights if weights.dtype == np.float32 else weights.astype(np.float64, copy=False)
    rows = offsets.astype(np.int64), targets, weights
    shares, uniform = np.zeros(pages), np.zeros(pages, bool)
    if not weigh_rows(*rows, float(damping), shares, uniform):
        raise ValueError(_UNFIT)
    ranks, residuals = np.zeros(pages), jumps.copy()
    earlier, change, best = np.zeros((2, pages)), 0.0, np.inf
    for iteration in range(MAX_SWEEPS):
        threshold = PUSH_THRESHOLD * change / links
        change, total = sweep(*rows, shares, uniform, jumps, ranks, residuals, threshold)
        if change <= tolerance * total:
            break
        if iteration % 2:  # rank moves slowly between sites, but steadily enough to extrapolate
            best = extrapolate(ranks, residuals, earlier, min(best, change / total))
    ranks = np.maximum(ranks + residuals, 0)
    return ranks / ranks.sum()


def boost(ranks: Array, strength: float) -> Array:
    """What each page's cosine is multiplied by. It is bounded, or hubs would answer every query."""
    relative: Array = ranks * len(ranks)
    return np.asarray(1 + strength * relative / (relative + 1), np.float32)
