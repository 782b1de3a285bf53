"""Hubs and authorities: Kleinberg's HITS, and Lempel and Moran's SALSA.

Each takes a square SciPy sparse matrix in which row links to column, and gives scores that sum to
1, or zeros where there are no links.
"""

from typing import Any

import numpy as np

from orbcore.store.layout import Array

MAX_POWER_ITERATIONS = 300
TOLERANCE = 1e-13


def hits(links: Any) -> tuple[Array, Array]:
    """Each page's authority, and its score as a hub."""
    from scipy.sparse.linalg import aslinearoperator, eigsh

    cocitation = aslinearoperator(links.T) @ aslinearoperator(links)
    authority = _normalized(links.T @ np.ones(links.shape[0]))
    for _ in range(MAX_POWER_ITERATIONS):
        previous, authority = authority, _normalized(cocitation @ authority)
        if np.abs(authority - previous).sum() <= TOLERANCE:
            break
    else:
        # The top two eigenvalues are close. Lanczos is not used from the start, as it would pick
        # at random where they are equal.
        authority = np.abs(eigsh(cocitation, 1, v0=authority)[1][:, 0])
        authority = _normalized(cocitation @ authority)
    return authority, _normalized(links @ authority)


def salsa(links: Any) -> Array:
    """Each page's authority: how often a walk that goes back along a link, then forward along
    one, is there. That is its share of its component's in-links, times the component's share of
    the pages that have any."""
    from scipy.sparse import block_array, csr_array
    from scipy.sparse.csgraph import connected_components

    pages = links.shape[0]
    sides = block_array([[None, links], [csr_array((pages, pages)), None]])
    components = connected_components(sides, directed=False)[1][pages:]
    incoming = links.T @ np.ones(pages)
    sizes = np.bincount(components, incoming > 0)[components]
    totals = np.bincount(components, incoming)[components]
    return _normalized(sizes * incoming / np.where(totals > 0, totals, 1))


def _normalized(scores: Array) -> Array:
    return scores / (scores.sum() or 1)
