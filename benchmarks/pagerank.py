"""PageRank from a graph in memory to its scores. Each side has the graph in its own form.

Links are weighted and the tolerance is that of a build. igraph's is fixed, and looser.
"""

import tempfile
import time

import igraph
import networkit
import numpy as np
from scipy import sparse

import orbseek
import ranker
from benchmarks.measure import compare, in_turn, require
from benchmarks.setup import SITES, served
from indexer.settings import IndexSettings
from ranker.graph import TOLERANCE, links_of

PAGES, LINKS = 1_000_000, 14_000_000


def main(options) -> None:
    graphs = {"random": random_graph, "hosts": host_graph, "sites": real_graph}
    for name in options.on or graphs:
        if name in graphs:
            race(name, graphs[name](np.random.default_rng(options.seed)), options.rounds)


def random_graph(chance):
    """Any page links to any other, and a few are far more often linked to."""
    popular = chance.permutation(PAGES)[(PAGES * chance.random(LINKS) ** 3).astype(int)]
    return weighted(chance, chance.integers(PAGES, size=LINKS), popular)


def host_graph(chance):
    """As on the web, nine links in ten stay on their host, and a tenth of pages have none."""
    sources = chance.choice(np.flatnonzero(chance.random(PAGES) > 0.1), LINKS)
    near = sources // 1000 * 1000 + (1000 * chance.random(LINKS) ** 2).astype(int)
    far = (PAGES * chance.random(LINKS) ** 3).astype(int)
    return weighted(chance, sources, np.where(chance.random(LINKS) < 0.9, near, far))


def weighted(chance, sources, targets):
    """Half of the links, at random, are in templates."""
    kept = sources != targets
    edges = sources[kept].astype(np.int32), targets[kept].astype(np.int32)
    links = sparse.csr_array((np.ones(kept.sum(), np.float32), edges), (PAGES, PAGES))
    links.data[:] = chance.choice([IndexSettings().template_link_weight, 1], links.nnz)
    return links


def real_graph(_):
    with tempfile.TemporaryDirectory() as data:
        orbseek.crawl([site.url for site in served(list(SITES))], data)
        orbseek.build(data)
        return links_of(orbseek.open(data).snapshot().generation).astype(np.float32)


def race(label: str, links, rounds: int) -> None:
    pages, listed = links.shape[0], links.tocoo()
    edges, weights = np.array(listed.coords, np.int64), listed.data.astype(float)
    by_igraph = igraph.Graph(pages, edges.T, directed=True)
    by_igraph.es["weight"] = weights.tolist()
    by_networkit = networkit.Graph(pages, weighted=True, directed=True)
    by_networkit.addEdges((weights, tuple(edges.astype(np.uint64))))

    def with_networkit():
        sinks = networkit.centrality.SinkHandling.DistributeSinks
        solver = networkit.centrality.PageRank(by_networkit, 0.85, TOLERANCE, distributeSinks=sinks)
        solver.norm = networkit.centrality.Norm.L1_NORM
        return solver.run().scores()

    solvers = {
        "orbseek": lambda: ranker.pagerank(links, tolerance=TOLERANCE),
        "igraph": lambda: by_igraph.pagerank(weights="weight"),
        "NetworKit": with_networkit,
    }
    scores = {"orbseek": ranker.pagerank(links, tolerance=TOLERANCE)}  # loads the compiled loops

    def timer(name):
        def side(_):
            started = time.perf_counter()
            scores[name] = solvers[name]()
            return time.perf_counter() - started

        return side

    seconds = in_turn({name: timer(name) for name in solvers}, rounds)
    error = max(np.abs(scores["orbseek"] - scores[peer]).sum() for peer in ("igraph", "NetworKit"))
    require(error < 1e-8, f"the scores differ from a peer's by {error:.1e} in L1")
    compare(f"{label}, {pages:,} pages, {links.nnz:,} links, L1 error {error:.0e}: ", seconds)
