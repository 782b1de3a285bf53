"""PageRank."""

from typing import Any

import numpy as np

from store.layout import Array

MOST_STEPS = 10_000  # only a tolerance below rounding error needs more


def pagerank(adjacency: Any, damping: float = 0.85, tolerance: float = 1e-9) -> Array:
    """The share of its time that a random surfer spends on each page. The shares sum to 1.

    `adjacency` is a square SciPy sparse matrix: row links to column, with the entry as its weight.
    Self-links count for nothing. From a page with no links the surfer jumps to any page.
    `tolerance` bounds the L1 change of the last step.
    """
    links = adjacency.tocsr().astype(np.float64)
    pages = links.shape[0]
    if links.shape != (pages, pages) or not 0 <= damping < 1 or (links.data < 0).any():
        raise ValueError(
            "PageRank needs a square matrix with no negative weight, and 0 <= damping < 1"
        )
    if links.diagonal().any():
        links.setdiag(0)
    out = np.asarray(links.sum(axis=1)).ravel()
    passed_on = np.divide(damping, out, out=np.zeros(pages), where=out > 0)
    ranks = np.full(pages, 1 / max(pages, 1))
    for _ in range(MOST_STEPS if pages else 0):
        previous, ranks = ranks, links.T @ (ranks * passed_on)
        ranks += (1 - ranks.sum()) / pages  # all that did not follow a link
        if np.abs(ranks - previous).sum() <= tolerance:
            break
    return ranks


def boost(ranks: Array, strength: float) -> Array:
    """What each page's cosine is multiplied by. It is bounded, or hubs would answer every query."""
    relative: Array = ranks * len(ranks)
    return np.asarray(1 + strength * relative / (relative + 1), np.float32)
