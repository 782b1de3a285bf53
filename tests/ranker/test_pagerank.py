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


@given(st.integers(0, 9999), st.sampled_from([0.5, 0.85, 0.99]), st.sampled_from([0, 0.001, 0.02]))
def test_it_is_exact_where_rank_seeps_slowly_between_rings(seed, damping, shortcuts):
    chance = np.random.default_rng(seed)
    rings = [np.roll(np.eye(size), 1, axis=1) for size in chance.integers(1, 40, 5)]
    links = sparse.block_diag([*map(sparse.coo_array, rings)]).toarray()
    links += chance.random(links.shape) < shortcuts
    order = chance.permutation(len(links))
    links = links[order][:, order]
    error = pagerank(sparse.csr_array(links), damping) - dense_pagerank(links, damping)
    assert abs(error).sum() < 1e-9 / (1 - damping)


def test_it_converges_on_cycles_that_are_hardly_damped():
    for seed in range(600):
        chance = np.random.default_rng(seed)
        pages = chance.integers(2, 60)
        links = np.eye(pages)[chance.integers(pages, size=pages)]
        np.fill_diagonal(links, 0)
        links[~links.any(axis=1), 0] = 1
        wanted = np.linalg.solve(np.eye(pages) - 0.99 * links.T, 0.01 * np.eye(pages)[0])
        assert abs(pagerank(sparse.csr_array(links), 0.99, trusted=[0]) - wanted).sum() < 1e-6, seed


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
