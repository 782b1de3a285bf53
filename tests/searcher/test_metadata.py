"""What hits say of their documents, and what goes by a document's metadata."""

import orbseek
from tests.corpus import SITE, command_json, found, html, index_of, invoke, store, text
from tests.searcher.test_rescoring import filler


def test_hits_have_dates_and_metadata():
    meta = {"published": "2024-05-01T09:00:00+02:00", "modified": "2025-01-01", "tags": ["a", "b"]}
    data = store([text("a", "zebra zebra").with_metadata(meta), text("b", "zebra, and a horse")])
    orbseek.build(data)
    hits = command_json("search", "zebra", "--data", data)["hits"]
    assert [(hit["date"], hit["meta"]) for hit in hits] == [(meta["published"], meta), (None, {})]
    assert "2024-05-01 · zebra" in invoke("search", "zebra", "--data", data).stdout


def test_filetype_goes_by_metadata_and_else_by_the_url():
    index = index_of(
        [
            html("/get?id=1", "zebra 1").with_metadata({"filetype": "docx"}),
            html("/b.pdf", "zebra 2").with_metadata({"filetype": "MD"}),
            html("/c", "zebra").with_metadata({'x"filetype': "md", "y": ',"filetype":"md"'}),
            html("/d", "zebra")._replace(url=f"{SITE}/d#.md".encode()),
            text(SITE + "/e.pdf", "zebra"),
            html("/guide/setup.html", filler(1), "Setup - Docs"),
            html("/guide/setup.odt", filler(1) + " more", "x").with_metadata({"filetype": "odt"}),
        ]
    )
    expected = {"docx": "/get?id=1", "md": "/b.pdf /d", "pdf": "/e.pdf", "html": "/c"}
    for kind, paths in expected.items():
        assert sorted(found(index, f"zebra filetype:{kind}")) == paths.split()
    assert [len(hit.copies) for hit in index.search(filler(1, 3))] == [1]


def test_a_new_last_modified_is_no_change():
    pages = [html(f"/{n}", f"page {n}") for n in range(3)]
    data = store(
        [pages[0], *(one.with_metadata({"last_modified": "2024-01-01"}) for one in pages[1:])]
    )
    orbseek.build(data)
    assert invoke("check", "--data", data).returncode == 0
    store([one.with_metadata({"last_modified": "2025-01-01"}) for one in pages], data)
    assert orbseek.build(data).outcome == "unchanged"
    store([pages[0].with_metadata({"published": "2025-01-01"})], data)
    assert orbseek.build(data).changed == 1


def test_a_route_is_part_of_a_pages_address():
    body = "<h1>Leave</h1><p>Rules<h2 id=days>Days</h2><p>zebra"
    route = html("/app", body)._replace(id=f"{SITE}/#/holiday".encode())
    config = f'[search.promoted]\nzebra = ["{SITE}/#/gone"]'
    index = index_of([route, html("/", "Loading")], config)
    for query in "zebra", "holiday":
        assert [hit.url for hit in index.search(query)] == [SITE + "/#/holiday"]


def test_a_deployment_dates_no_page():
    def served(name, when, **more):
        return text(name, "okapi").with_metadata({"last_modified": when, **more})

    deployed = [served(f"list{n}", f"2026-01-02T03:{n}0:00+00:00") for n in range(6)]
    deployed += [
        served(f"post{n}", "2026-01-02T03:00:00+00:00", published=f"202{n}-05-06") for n in range(4)
    ]
    orbseek.build(data := store([*deployed, served("file", "2022-12-01T08:00:00+00:00")]))
    hits = orbseek.open(data).search("okapi", k=11, sort="date")
    assert [hit.id for hit in hits[:3]] == ["post3", "file", "post2"]
    assert [hit.date for hit in hits[5:]] == [None] * 6
