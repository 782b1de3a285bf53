import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import orbseek
import ranker
from orbcore.store.folder import DataFolder
from orbcore.store.links import with_links
from orbcore.store.removals import Removals
from ranker.citations import sites_of
from ranker.graph import links_of
from tests.corpus import SHARED, html, index_of, store, text


@st.composite
def graphs(draw):
    pages, chance = draw(st.integers(1, 12)), np.random.default_rng(draw(st.integers(0, 999)))
    return chance.choice([0] * 8 + [0.1, 1], (pages, pages)) * (1 - np.eye(pages))


def built(links, config=""):
    pages = [with_links(text(id, id), map(str.encode, to.split())) for id, to in links.items()]
    return index_of(pages, config).snapshot().generation.folder.path


def scores(data, **options):
    return {page.id: page.score for page in orbseek.rank(data, k=10**6, **options).pages}


@given(graphs(), st.sampled_from([0.5, 0.85, 0.99]))
def test_trusted_pagerank_agrees_with_networkx(links, damping):
    trusted = [0, len(links) // 2]
    wanted = nx.pagerank(nx.DiGraph(links), damping, dict.fromkeys(trusted, 1), 9999, 1e-14)
    found = ranker.pagerank(sparse.csr_array(links), damping, 1e-12, trusted)
    assert found == pytest.approx(list(wanted.values()), abs=1e-9)


@given(graphs())
def test_salsa_is_where_its_walk_settles(links):
    incoming, outgoing = links.sum(axis=0), links.sum(axis=1)
    back = (links / np.where(incoming, incoming, 1)).T
    forward = links / np.where(outgoing, outgoing, 1)[:, None]
    start = (incoming > 0) / max(np.count_nonzero(incoming), 1)
    wanted = start @ np.linalg.matrix_power(back @ forward, 1 << 20)
    assert ranker.salsa(sparse.csr_array(links)) == pytest.approx(wanted, abs=1e-7)


@pytest.mark.parametrize(("second", "wanted"), [(1, [0.5, 0.5]), (1.0001, [0, 1])])
def test_hits_shares_a_tie_and_settles_a_near_one(second, wanted):
    links = sparse.csr_array(([1, second], ([0, 1], [2, 3])), (4, 4), float)
    authority, hub = ranker.hits(links)
    assert [*authority[2:], *hub[:2]] == pytest.approx(wanted * 2, abs=1e-9)


@given(st.lists(st.integers(0, 30), max_size=12))
def test_h_and_g_follow_their_definitions(counts):
    top, sizes = sorted(counts, reverse=True), range(len(counts) + 1)
    assert ranker.h_index(counts) == max(h for h in sizes if all(one >= h for one in top[:h]))
    assert ranker.g_index(counts) == max(g for g in sizes if sum(top[:g]) >= g * g)


def test_a_site_is_a_host_or_a_top_folder_of_the_only_one():
    assert sites_of(["http://a/x/y/1", "http://a/2", "http://a/?q=/"]) == ["a/x/", "a/", "a/"]
    assert sites_of(["http://a/x/1", "https://b:8/", "7"]) == ["a", "b:8", "/"]


def test_template_links_are_not_citations():
    menu = "<nav>" + "".join(f'<a href="/{n}">page {n}</a> ' for n in range(8)) + "</nav>"
    pages = [html(f"/{n}", f'{menu}<p>word{n} <a href="/0">see{n}</a>') for n in range(8)]
    orbseek.build(data := store(pages))
    assert orbseek.rank(data, sites=True).sites[0].citations == 7
    assert orbseek.rank(data, sites=True, unweighted=True).sites[0].h_index == 7


def test_a_query_or_a_removal_narrows_the_graph():
    data = built({"ant": "bee", "bee": "cow", "cow": "dog", "dog": "", "eel": "dog"})
    assert scores(data, query="bee", by="inlinks") == {"bee": 1, "cow": 1, "ant": 0}
    assert not scores(data, query="xyzzyq")
    Removals(frozenset(["dog"])).write(DataFolder(data))
    assert "dog" not in scores(data)
    assert sum(scores(data).values()) == pytest.approx(1)


def test_settings_and_options_give_the_same_walk():
    links = {"a": "b", "b": "a c", "c": "", "d": "a"}
    by_settings = built(links, '[rank]\ndamping = 0.5\ntrusted = ["b", "gone"]')
    assert scores(by_settings)["d"] == 0
    assert scores(built(links), damping=0.5, trusted=["b"]) == pytest.approx(scores(by_settings))
    assert "gone" in orbseek.rank(by_settings).notices[0]
    with pytest.raises(orbseek.OrbseekError, match="No trusted page"):
        built(links, '[rank]\ntrusted = ["gone"]')


@pytest.mark.parametrize("by", ["pagerank", "authority", "hub", "salsa", "inlinks"])
def test_pages_without_links_tie_in_the_order_of_their_ids(by):
    assert list(scores(built({"b": "", "a": ""}), by=by)) == ["a", "b"]


@pytest.mark.skipif(not SHARED.exists(), reason="needs the shared collections")
def test_cacm_agrees_with_networkx():
    orbseek.import_documents(SHARED / "collections" / "cacm", "data")
    orbseek.build("data")
    snapshot = orbseek.open("data").snapshot()
    graph = nx.relabel_nodes(nx.DiGraph(links_of(snapshot.generation)), snapshot.pages.id)
    assert graph.number_of_edges() == 2788
    hub, authority = nx.hits(graph, 9999, 1e-14)
    assert scores("data") == pytest.approx(nx.pagerank(graph, max_iter=999, tol=1e-14), abs=1e-9)
    assert scores("data", by="hub") == pytest.approx(hub, abs=1e-9)
    assert scores("data", by="authority") == pytest.approx(authority, abs=1e-9)


def test_importing_loads_neither_scipy_nor_numba():
    script = (
        "import sys, ranker, orbseek; open('a.jsonl', 'w').write('{\"_id\": 1, \"text\": \"a\"}');"
        "orbseek.import_documents('a.jsonl');"
        "assert not {'scipy', 'numba', 'scrapy'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
