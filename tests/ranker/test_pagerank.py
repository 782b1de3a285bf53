import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from ranker import pagerank


def dense_pagerank(links, damping):
    links = links * (1 - np.eye(len(links)))
    links[links.sum(axis=1) == 0] = 1
    walk = links / links.sum(axis=1, keepdims=True)
    return np.linalg.solve(
        np.eye(len(links)) - damping * walk.T, np.full(len(links), 1 - damping)
    ) / len(links)


@given(st.integers(1, 12), st.integers(0, 999), st.sampled_from([0, 0.5, 0.85, 0.99]))
def test_it_solves_the_pagerank_equation(pages, seed, damping):
    links = np.random.default_rng(seed).choice([0, 0, 0, 0.1, 1], (pages, pages))
    ranks = pagerank(sparse.csr_array(links), damping, tolerance=1e-12)
    assert ranks == pytest.approx(dense_pagerank(links, damping), abs=1e-9)
    assert ranks.sum() == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize(
    "kind", [sparse.csr_matrix, sparse.coo_array, sparse.csc_array, sparse.lil_matrix]
)
def test_it_agrees_with_networkx_and_leaves_its_input_alone(kind):
    graph = nx.gnp_random_graph(200, 0.01, seed=1, directed=True)
    links = kind(nx.to_numpy_array(graph) + np.eye(200))
    assert pagerank(links) == pytest.approx(
        list(nx.pagerank(graph, tol=1e-14, max_iter=999).values()), abs=1e-8
    )
    assert links.diagonal().all()


def test_no_pages_have_no_ranks():
    assert len(pagerank(sparse.csr_array((0, 0)))) == 0


@pytest.mark.parametrize(
    ("links", "damping"), [([[0, 1]], 0.85), ([[0, -1], [1, 0]], 0.85), ([[0]], 1)]
)
def test_what_is_no_walk_is_refused(links, damping):
    with pytest.raises(ValueError, match="square matrix"):
        pagerank(sparse.csr_array(links), damping)
