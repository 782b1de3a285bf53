"""PageRank's compiled loops: Gauss-Seidel, in the form that needs no transposed matrix.

A page's residual is what one more step of the surfer would change its rank by. Pushing the page
adds that to its rank, and passes it along its links to their targets' residuals.
"""

import math
from typing import Any

from orbcore.jit import U32, U64, compiled

MAX_EXTRAPOLATION = 100  # times the last step


@compiled
def weigh_rows(
    offsets: Any, targets: Any, weights: Any, damping: float, shares: Any, uniform: Any
) -> bool:
    """Find what each page passes on for a unit of weight, or for a link where all its links weigh
    the same. Returns whether all weights are finite and not negative."""
    valid = True
    for page in range(len(shares)):
        start, end = offsets[page], offsets[page + 1]
        total, same = 0.0, True
        for link in range(start, end):
            weight = weights[U64(link)]
            total += weight * (targets[U64(link)] != page)
            same &= weight == weights[U64(start)]
            valid &= weight >= 0
        valid &= math.isfinite(total)
        if total > 0:
            shares[page] = damping / total * (weights[U64(start)] if same else 1)
        uniform[page] = same
    return valid


@compiled
def sweep(
    offsets: Any, targets: Any, weights: Any, shares: Any, uniform: Any,
    jumps: Any, ranks: Any, residuals: Any, threshold: float,
) -> tuple[float, float]:  # fmt: skip
    """Push each page whose residual is at least `threshold` for each link. Returns the L1 residual,
    and the sum of the ranks."""
    for page in range(len(ranks)):
        residual, start, end = residuals[page], offsets[page], offsets[page + 1]
        if abs(residual) < threshold * (end - start):
            continue
        ranks[page] += residual
        share = residual * shares[page]
        if uniform[page]:
            for link in range(start, end):
                residuals[U32(targets[U64(link)])] += share
        else:
            for link in range(start, end):
                residuals[U32(targets[U64(link)])] += share * weights[U64(link)]
        residuals[page] = 0  # which also drops a link to itself

    # Rank that followed no link is teleported now. Otherwise each sweep would reduce the error
    # only by a factor of the damping.
    lost = total = change = 0.0
    for page in range(len(ranks)):
        lost -= residuals[page]
        total += ranks[page]
    for page in range(len(ranks)):
        residuals[page] += lost * jumps[page]
        change += abs(residuals[page])
    return change, total


@compiled
def extrapolate(ranks: Any, residuals: Any, earlier: Any, best: float) -> float:
    """Anderson's extrapolation: go on along the line from an earlier state to where the residuals
    are smallest. Make the result the earlier state, and return the least error so far."""
    along = length = change = before = total = 0.0
    for page in range(len(ranks)):
        step = residuals[page] - earlier[1, page]
        along, length = along - residuals[page] * step, length + step * step
        before += ranks[page]
    factor = along / length
    for page in range(len(ranks)):
        change += abs(residuals[page] + factor * (residuals[page] - earlier[1, page]))
        total += ranks[page] + factor * (ranks[page] - earlier[0, page])
    # Only a clear improvement is taken, or this and the sweeps could undo each other for ever. A
    # huge step, or one that cancels most of the rank, would magnify rounding errors.
    if change < 0.99 * best * total and abs(factor) < MAX_EXTRAPOLATION and 2 * total > before:
        best = change / total
    else:
        factor = 0.0
    for page in range(len(ranks)):
        ranks[page] += factor * (ranks[page] - earlier[0, page])
        residuals[page] += factor * (residuals[page] - earlier[1, page])
        earlier[0, page], earlier[1, page] = ranks[page], residuals[page]
    return best
