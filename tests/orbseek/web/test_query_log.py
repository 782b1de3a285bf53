import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from orbcore.store.folder import DataFolder
from orbseek.api.queries import LoggedQuery, queries
from orbseek.ops import query_log
from orbseek.ops.query_log import QueryLog
from tests.corpus import command, store, text

DAY = 86_400


def test_all_workers_log_searches_but_no_keystrokes_pages_or_addresses(server, data):
    def search(query):
        for end in range(1, len(query)):
            server.get("/api/search", q=query[:end], partial="true")
        server.get("/", q=query, partial="true")
        server.get("/", q=query, page=2)
        server.get("/", q=query)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(search, ["qqjj", "QQJJ", "qqjj\x1b[2J", "qqjj days", "qqjj"]))
    report = queries(data, k=1000)
    logged = {(one.query.lower(), one.searches, one.hits) for one in report.commonest}
    assert {one for one in logged if one[0].startswith("qq")} == {
        ("qqjj", 3, 0),
        ("qqjj [2j", 1, 0),
        ("qqjj days", 1, 1),
    }
    assert all(one.hits == 0 for one in report.without_hits)
    assert not any(b"127.0.0.1" in line for line in _lines(data) if b"qq" in line)
    printed = command("queries", "--data", data, "-k", 1000)
    assert "qqjj days" in printed.stdout
    assert "synonyms" in printed.stderr
    assert "[search.promoted]" in server.get("/overview").text


def _lines(data):
    return [line for path in data.glob("queries/*") for line in path.read_bytes().splitlines()]


@pytest.mark.parametrize("shortened", [False, True])
def test_queries_are_kept_no_longer_than_stated(monkeypatch, shortened):
    log, now = QueryLog(DataFolder(data := store([text("a", "silk")]))), time.time()
    for days, query, hits in (0, "old", 1), (20, "pto", 0), (25, "pto", 2), (31, "new", 0):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * DAY)
        log.add(query, hits, (90 if shortened else 30) * DAY)
    if shortened:
        log.expire(30 * DAY)
    report = queries(data)
    assert report.commonest == [LoggedQuery("pto", 2, 2), LoggedQuery("new", 1, 0)]
    assert report.without_hits == [LoggedQuery("new", 1, 0)]
    assert len(_lines(data)) == 3


def test_a_flood_is_bounded_and_a_cut_line_passed_over(monkeypatch):
    monkeypatch.setattr(query_log, "MAX_FILE_BYTES", 1000)
    log = QueryLog(DataFolder(store([text("a", "silk")])))
    for _ in range(100):
        log.add("x" * 20_000, 0, 300 * DAY)
    (file,) = log.path.iterdir()
    file.write_bytes(file.read_bytes()[:-9])
    assert [len(entry.query) for entry in log.entries()] == [query_log.MAX_QUERY_LENGTH] * 4
