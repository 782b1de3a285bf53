"""The link graph of a generation."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from orbcore.errors import SettingsError
from orbcore.store.generations import Generation, GenerationWriter
from orbcore.store.layout import Array, compact
from ranker.pagerank import boost, pagerank, pagerank_of_rows
from ranker.settings import RankSettings

Find = Callable[[str], int | None]  # from an id to its page

TOLERANCE = 1e-12  # so that pages that are linked alike get the same boost, to its last bit


def write_ranks(
    offsets: Array,
    targets: Array,
    weights: Array,
    settings: RankSettings,
    writer: GenerationWriter,
    find: Find,
) -> Array:
    """Store the graph and its PageRank, and return each page's boost."""
    ranks = pagerank_of_rows(
        offsets, targets, weights, settings.damping, TOLERANCE, _trusted(settings, find)
    )
    writer.put("link_offsets", compact(offsets))
    writer.append("link_targets", targets)
    writer.append("link_weights", weights)
    writer.put("pagerank", ranks)
    writer.facts["links"] = len(targets)
    writer.facts["rank"] = vars(settings)
    return boost(ranks, settings.boost)


def built_with(generation: Generation) -> RankSettings:
    saved = generation.manifest["rank"]
    return RankSettings(**{**saved, "trusted": tuple(saved["trusted"])})


def ranks_of(links: Any, settings: RankSettings, find: Find) -> Array:
    return pagerank(links, settings.damping, TOLERANCE, _trusted(settings, find))


def _trusted(settings: RankSettings, find: Find) -> list[int]:
    """Those that are missing are ignored, unless all are."""
    trusted = [page for page in map(find, settings.trusted) if page is not None]
    if settings.trusted and not trusted:
        raise SettingsError(
            f"No trusted page is among the pages to rank: {', '.join(settings.trusted[:3])}. "
            "Name each by its id, as a hit shows it."
        )
    return trusted


def links_of(generation: Generation, weighted: bool = True) -> Any:
    """The graph as a SciPy matrix, in which row links to column."""
    from scipy.sparse import csr_array

    weights, targets = generation["link_weights"], generation["link_targets"].copy()
    weights = weights.astype(np.float64) if weighted else np.ones(len(weights))
    offsets: Any = generation["link_offsets"].astype(
        np.int32 if len(targets) < 1 << 31 else np.int64
    )
    links: Any = csr_array((weights, targets, offsets), (generation.documents,) * 2)
    links.eliminate_zeros()
    return links


def neighbourhood(links: Any, roots: Sequence[int]) -> Array:
    """Which pages are these, or link to one of them, or are linked from one."""
    chosen = np.zeros(links.shape[0])
    chosen[list(roots)] = 1
    return np.asarray(chosen + links @ chosen + links.T @ chosen > 0)
