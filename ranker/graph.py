"""The link graph of a generation."""

from scipy.sparse import csr_array

from ranker.settings import RankSettings
from ranker.walk import boost, pagerank
from store.generations import GenerationWriter
from store.layout import Array, compact


def write_ranks(
    offsets: Array, targets: Array, weights: Array, settings: RankSettings, writer: GenerationWriter
) -> Array:
    """Store the graph and its PageRank, and return each page's boost."""
    pages = len(offsets) - 1
    ranks = pagerank(csr_array((weights, targets, offsets), (pages, pages)), settings.damping)
    writer.append("link_offsets", compact(offsets))
    writer.append("link_targets", targets)
    writer.append("link_weights", weights)
    writer.append("pagerank", ranks)
    writer.facts["links"] = len(targets)
    return boost(ranks, settings.boost)
