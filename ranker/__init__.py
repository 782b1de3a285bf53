"""Links in, ranks out.

It owns the algorithms on the link graph: `pagerank` in `walk`, HITS and SALSA in `hubs`, and the
h- and g-index in `citations`. The indexer's survey finds the links, and the searcher combines the
ranks with cosines. SciPy and Numba are loaded by the first call that needs them.
"""

from ranker.citations import g_index, h_index
from ranker.hits import hits, salsa
from ranker.pagerank import pagerank

__all__ = ["g_index", "h_index", "hits", "pagerank", "salsa"]
