"""Links in, ranks out.

It owns the algorithms on the link graph, starting with `pagerank` in `walk`. The indexer's survey
finds the links, and the searcher combines the ranks with cosines.
"""

from ranker.walk import pagerank

__all__ = ["pagerank"]
