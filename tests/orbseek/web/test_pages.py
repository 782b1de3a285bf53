"""Pages for indexes of their own, from an application in this process, which starts at once."""

import re
import tempfile
from html import unescape

import pytest
from starlette.testclient import TestClient

import orbseek
from orbseek.config import load_all
from orbseek.web.access import Access
from orbseek.web.app import create_app
from orbseek.web.metrics import CountsFile
from orbseek.web.settings import ServeSettings
from tests.corpus import SITE, html, store, text

FILLER = " ".join(f"word{n}" for n in range(200))


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Two indexes that share an id. The first has a file where its query log would go."""
    home = tmp_path_factory.mktemp("pages")
    lines = [f"<p>Line {n} has {'gossamer' if n == 4500 else 'none'}.</p>" for n in range(7000)]
    documents = [
        html("/1.0/guide", f"<p>silk silk silk {FILLER}", "Guide"),
        html("/2.0/guide", f"<p>silk {FILLER} and more", "Guide"),
        html("/long", "".join(lines)),
        text("same", "moth of one"),
    ]
    folders = store(documents, home / "one"), store([text("same", "moth of two")], home / "two")
    for folder in folders:
        orbseek.build(folder)
    (home / "one" / "queries").touch()
    settings = ServeSettings(log_queries=True, time_limit=60)
    with tempfile.TemporaryFile() as counts:
        access, file = Access(settings, "127.0.0.1"), CountsFile(counts.fileno())
        yield TestClient(create_app(settings, load_all(folders), access, file), "http://localhost")


def links(page, label):
    return list(map(unescape, re.findall(rf'href="([^"]*)"[^>]*>{label}', page)))


def test_a_hit_with_versions_has_one_page_and_one_score(client):
    (hit,) = client.get("/api/search?q=silk").json()["hits"]
    assert (hit["id"], hit["copies"]) == (f"{SITE}/2.0/guide", [f"{SITE}/1.0/guide"])
    page = client.get("/?q=silk").text
    for label in "Why this score", "Stored text", "Why this score":
        page = client.get(links(page, label)[0]).text
        assert f'<p class="address"><a href="{hit["id"]}">' in page
    assert re.search(r'Score</th><td class="n">(.*?)<', page)[1] == f"{hit['score']:.3f}"


def test_a_long_page_opens_at_its_passage_and_its_parts_make_the_whole(client):
    page = client.get(links(client.get("/?q=gossamer").text, "Stored text")[0]).text
    assert 'id="passage">Line 4500 has <mark>gossamer' in page
    earlier, later = (client.get(links(page, label)[0]).text for label in ("← Earlier", "Later"))
    assert re.findall(r"Line (\d+)", earlier + page + later) == list(map(str, range(7000)))


def test_each_hit_leads_to_the_text_of_its_own_index(client):
    page = client.get("/?q=moth").text
    texts = [client.get(link).text for link in links(page, "Stored text")]
    assert {re.search(r"</mark> of (\w+)", one)[1] for one in texts} == {"one", "two"}
    (link,) = links(client.get("/?q=moth&index=two").text, "Stored text")
    assert links(client.get(link).text, "Back to the hits") == ["/?q=moth&index=two"]


def test_mcp_searches_the_served_indexes(client):
    call = {"name": "search", "arguments": {"query": "moth"}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    accept = {"Accept": "application/json, text/event-stream"}
    (content,) = client.post("/mcp", json=message, headers=accept).json()["result"]["content"]
    assert "moth of one" in content["text"]
    assert "moth of two" in content["text"]
    for foreign in {"Origin": "https://other.test"}, {"X-Forwarded-For": "192.0.2.7"}:
        assert client.post("/mcp", json=message, headers=accept | foreign).status_code == 403


def test_a_log_that_cannot_be_written_stops_no_search(client):
    assert client.get("/api/search?q=moth").json()["total"] == 2
    assert "Queries are not logged" in client.get("/overview").text
