"""PageRank's compiled loops: Gauss-Seidel, in the form that needs no transposed matrix.

A page's residual is what one more step of the surfer would change its rank by. Pushing the page
adds that to its rank, and passes it along its links to their targets' residuals.
"""

from typing import Any

from orbcore.jit import U32, U64, compiled

FARTHEST = 100  # leap, in lengths of the last step


@compiled
def weigh_rows(
    offsets: Any, targets: Any, weights: Any, damping: float, shares: Any, even: Any
) -> bool:
    """Find what each page passes on for a unit of weight, or for a link where all its links weigh
    the same. Returns whether all weights are fit for a walk."""
    fit = True
    for page in range(len(shares)):
        start, end = offsets[page], offsets[page + 1]
        total, same = 0.0, True
        for link in range(start, end):
            weight = weights[U64(link)]
            total += weight * (targets[U64(link)] != page)
            same &= weight == weights[U64(start)]
            fit &= weight >= 0
        fit &= total * 0 == 0  # finite
        if total > 0:
            shares[page] = damping / total * (weights[U64(start)] if same else 1)
        even[page] = same
    return fit


@compiled
def sweep(
    offsets: Any, targets: Any, weights: Any, shares: Any, even: Any,
    jumps: Any, ranks: Any, residuals: Any, least: float,
) -> tuple[float, float]:  # fmt: skip
    """Push each page whose residual is at least `least` for each link. Returns the L1 residual,
    and all rank."""
    for page in range(len(ranks)):
        residual, start, end = residuals[page], offsets[page], offsets[page + 1]
        if abs(residual) < least * (end - start):
            continue
        ranks[page] += residual
        share = residual * shares[page]
        if even[page]:
            for link in range(start, end):
                residuals[U32(targets[U64(link)])] += share
        else:
            for link in range(start, end):
                residuals[U32(targets[U64(link)])] += share * weights[U64(link)]
        residuals[page] = 0  # which also drops a link to itself

    # What followed no link jumps. Left out, it would drain away by only 1 - damping a sweep.
    lost = total = change = 0.0
    for page in range(len(ranks)):
        lost -= residuals[page]
        total += ranks[page]
    for page in range(len(ranks)):
        residuals[page] += lost * jumps[page]
        change += abs(residuals[page])
    return change, total


@compiled
def leap(ranks: Any, residuals: Any, earlier: Any, best: float) -> float:
    """Anderson's extrapolation: go on along the line from an earlier state to where the residuals
    are least. Make the result the earlier state, and return the best error so far."""
    along = length = change = before = total = 0.0
    for page in range(len(ranks)):
        step = residuals[page] - earlier[1, page]
        along, length = along - residuals[page] * step, length + step * step
        before += ranks[page]
    far = along / length
    for page in range(len(ranks)):
        change += abs(residuals[page] + far * (residuals[page] - earlier[1, page]))
        total += ranks[page] + far * (ranks[page] - earlier[0, page])
    # Only a clear record is taken, or leaps and sweeps could undo each other for ever. A vast leap,
    # or one that cancels most of the rank, would magnify rounding errors.
    if change < 0.99 * best * total and abs(far) < FARTHEST and 2 * total > before:
        best = change / total
    else:
        far = 0.0
    for page in range(len(ranks)):
        ranks[page] += far * (ranks[page] - earlier[0, page])
        residuals[page] += far * (residuals[page] - earlier[1, page])
        earlier[0, page], earlier[1, page] = ranks[page], residuals[page]
    return best
