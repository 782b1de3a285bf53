"""What a page's robots rules let search show of it."""

import time
from datetime import UTC, datetime

import pytest

import orbseek
from tests.web import Reply, page


def ruled(rules, by):
    markup = page("Ruled", "<h2>Stripes</h2> zebra secret words")
    if by == "header":
        return Reply(markup, headers={"X-Robots-Tag": rules})
    return f'<meta name=robots content="{rules}">{markup}'


@pytest.mark.usefixtures("fast_crawls")
@pytest.mark.parametrize("by", ["header", "tag"])
@pytest.mark.parametrize(
    ("rules", "has_snippet", "has_text"),
    [("all", True, True), ("noarchive", True, False), ("NOSNIPPET", False, False)],
)
def test_snippets_and_text_are_withheld(serve, by, rules, has_snippet, has_text):
    orbseek.run(serve({"/": ruled(rules, by)}).url())
    with orbseek.open() as index:
        (hit,) = index.search("zebra")
        shown = "secret" in str(hit.as_json()), "secret" in index.text(hit.id)
    assert (hit.title, shown) == ("Ruled", (has_snippet, has_text))


@pytest.mark.usefixtures("fast_crawls")
def test_a_page_leaves_search_at_its_date_with_no_build(serve, monkeypatch):
    now = time.time()
    site = serve({"/": page("Home", "zebra", ["past", "soon"])})
    for path, offset in ("/past", -3600), ("/soon", 3600):
        date = datetime.fromtimestamp(now + offset, UTC).isoformat()
        site.routes[path] = ruled(f"unavailable_after: {date}", "tag") + path
    orbseek.run(site.url())
    monkeypatch.setattr("orbseek.api.index.FRESH_FOR", 0)
    with orbseek.open() as index:
        assert {hit.id for hit in index.search("zebra")} == {site.url(), site.url("/soon")}
        for clock in "time.time", "orbseek.api.index.time":
            monkeypatch.setattr(clock, lambda: now + 7200)
        assert [hit.id for hit in index.search("zebra")] == [site.url()]
