"""Links in, ranks out.

It owns the algorithms on the link graph: PageRank in `pagerank`, HITS and SALSA in `hits`, and the
h- and g-index in `citations`. `indexer.corpus` finds the links, and the searcher combines the
ranks with cosines. SciPy and Numba are loaded by the first call that needs them.
"""

from ranker.citations import g_index, h_index
from ranker.hits import hits, salsa
from ranker.pagerank import pagerank

__all__ = ["g_index", "h_index", "hits", "pagerank", "salsa"]
