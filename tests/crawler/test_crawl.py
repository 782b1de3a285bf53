import dataclasses
import gzip
import itertools
import json
import random
import time

import lmdb
import pytest

from crawler import hosts
from orbcore.errors import CrawlError, DataError
from orbcore.progress import Step
from orbcore.store.crawl_records import Outcome
from orbcore.store.pages import unsqueeze
from tests.web import Reply, any_page, page, redirect, robots


def gaps(site):
    return [b.time - a.time for a, b in itertools.pairwise(site.hits)]


@pytest.fixture
def remote(monkeypatch):
    monkeypatch.setattr(hosts, "is_loopback", lambda url: False)


def test_pages_bodies_and_redirects_are_stored(data, serve):
    other = serve({"*": "elsewhere"})
    home = page("Home", "Welcome", ["old#top", "logo.png", "missing", other.url()])
    headers = {"Content-Encoding": "gzip", "Set-Cookie": "secret=1", "ETag": '"v1"'}
    site = serve({"/": Reply(gzip.compress(home.encode()), headers=headers)})
    site.routes |= {"/old": redirect("new"), "/new": page("New")}
    report = data.crawl(site.url())

    assert sorted(site.pages_asked) == ["/", "/missing", "/new", "/old"]
    assert not other.hits
    assert all(hit.headers["User-Agent"].startswith("orbseek/") for hit in site.hits)
    assert not any("Content-Length" in hit.headers for hit in site.hits)
    assert data.stored(site) == {"/", "/new"}
    assert data.document(site.url()).text.startswith(b"Welcome\n")
    assert other.url().encode() in data.document(site.url()).targets
    redirects = data.read(lambda pages: list(pages.redirects()))
    assert redirects == [(site.url("/old").encode(), site.url("/new").encode())]
    skipped = {"not a page": 1, "out of scope": 1, "HTTP 404": 1, "redirected": 1}
    assert json.loads(json.dumps(dataclasses.asdict(report)))["skipped"] == skipped
    missing = data.url_record(site.url("/missing"))
    assert (missing.outcome, missing.referrer, missing.depth) == (Outcome.GONE, site.url(), 1)

    def response(pages):
        with pages.transaction() as txn:
            return unsqueeze(txn.get(site.url().encode(), db=pages.tables["bodies"]))

    head, body = data.read(response).split(b"\r\n\r\n")
    assert (body.decode(), b'ETag: "v1"' in head, b"secret" in head) == (home, True, False)


def test_urls_reach_the_server_as_a_browser_sends_them(data, serve):
    paths = ["/i.php?/a/=/o/", "/i.php?a", "/Dia%25", "/%7e/a%2Fb", "/a|b", "/" + "x" * 2000]
    site = serve({"*": any_page(paths)})
    data.crawl(site.url())
    assert data.stored(site) == set(site.pages_asked) == {"/", *paths}


def test_depth_is_the_shortest_path_however_slow(data, serve):
    links = {"/": ["slow", "a"], "/a": ["b"], "/b": ["c"], "/c": ["d"], "/d": ["e"]}
    site = serve({path: page(path, links=targets) for path, targets in links.items()})
    site.routes["/slow"] = Reply(page("Slow", links=["c"]), delay=0.3)
    report = data.crawl(site.url(), max_depth=3)
    assert data.stored(site) == {*links, "/slow"}
    assert report.skipped == {"too deep": 1}


def test_a_bad_page_costs_only_itself(data, serve, impatient, capfd, caplog):
    def drip():
        while True:
            time.sleep(0.05)
            yield b"x"

    gzipped = {"Content-Encoding": "gzip"}
    bad = {
        "/huge": (Reply("x" * 200_000), "too large"),
        "/endless": (Reply(itertools.repeat(b"x" * 4096)), "too large"),
        "/bomb": (Reply(gzip.compress(bytes(1 << 22)), headers=gzipped), "too large"),
        "/garbled": (Reply(b"not gzip", headers=gzipped), "broken response"),
        "/video": (Reply(itertools.repeat(b"x" * 4096), type="video/mp4"), "not a page"),
        "/untyped": (Reply(b"\x89PNG\0", type=None), "not a page"),
        "/drip": (lambda hit: Reply(drip()), "timed out"),
        "/cut": (Reply(page("Cut"), truncate=True), "broken response"),
        "/dropped": (Reply(hang_up=True), "broken response"),
        "/error": (Reply(status=500), "HTTP 500"),
        "/file": (redirect("file:///nowhere"), "bad redirect"),
        "/self": (redirect("/self"), "redirect loop"),
    }
    site = serve({path: route for path, (route, _) in bad.items()})
    site.routes |= {"/": page("Home", links=[*bad, "/flaky", "/bare", "/on"])}
    site.routes["/flaky"] = [Reply(status=502), page("Flaky")]
    site.routes["/bare"] = Reply("<html><p>No type", type=None)
    site.routes["*"] = lambda hit: redirect(hit.path + "n") if "/on" in hit.path else Reply("", 404)
    impatient.add(site.url("/drip"))
    report = data.crawl(site.url(), max_body_bytes=100_000)
    assert data.stored(site) == {"/", "/flaky", "/bare"}
    assert {p: data.url_record(site.url(p)).reason for p in bad} == {
        p: r for p, (_, r) in bad.items()
    }
    assert report.skipped["too many redirects"] == 1
    assert (capfd.readouterr(), caplog.records) == (("", ""), [])


def test_the_timeout_is_the_configs(data, serve):
    with pytest.raises(CrawlError, match=r"timed out \(timeout is 0.1 s\)"):
        data.crawl(serve({"*": Reply(delay=60)}).url(), timeout=0.1)


def test_a_recrawl_updates_removes_and_keeps(data, serve):
    site = serve({"*": any_page(["edited", "gone", "moved", "failing"])})
    data.crawl(site.url())
    site.routes |= {"/edited": page("Second"), "/gone": Reply(status=410)}
    site.routes |= {"/moved": redirect("/new"), "/failing": Reply(status=500)}
    data.crawl()
    assert data.stored(site) == {"/", "/edited", "/new", "/failing"}
    assert data.document(site.url("/edited")).title == b"Second"


def test_an_outage_keeps_the_queue_for_the_next_run(data, serve):
    site = serve(
        {
            "/": [page("Home", links=map(str, range(100))), Reply(hang_up=True)],
            "*": Reply(hang_up=True),
        }
    )
    site.routes["/robots.txt"] = robots("")
    assert data.crawl(site.url()).seeds[0].outcome == "failed"
    queued = data.status().queued
    assert queued > 70
    site.routes["/robots.txt"] = Reply(status=503)
    assert "robots.txt" in data.crawl().seeds[0].error
    site.routes = {"*": any_page()}
    assert data.crawl().stored == 100  # those that failed in the outage too


def test_a_full_store_is_an_error_and_the_crawl_resumes(data, serve, monkeypatch):
    site = serve({"*": lambda hit: page("P", random.randbytes(9000).hex(), map(str, range(60)))})
    with monkeypatch.context() as patch:
        patch.setattr("orbcore.store.environment.MAP_SIZE", 1 << 19)
        with pytest.raises(DataError, match="outgrown the address space") as raised:
            data.crawl(site.url())
    assert isinstance(raised.value.__cause__, lmdb.MapFullError)
    data.crawl(site.url())
    assert len(data.stored(site)) == 61


def test_robots_rules_for_our_name_apply_through_a_redirect(data, serve):
    rules = "\ufeffUser-agent: Orbseek\nDisallow: /p\nAllow: /p/ok\n\nUser-agent: *\nDisallow: /"
    site = serve({"/robots.txt": redirect("/rules"), "/rules": robots(rules)})
    site.routes["*"] = any_page(["/p/no", "/p/ok"])
    assert data.crawl(site.url()).skipped == {"disallowed by robots.txt": 1}
    assert site.pages_asked == ["/rules", "/", "/p/ok"]
    assert data.url_record(site.url("/p/no")).detail == "User-agent: orbseek, Disallow: /p"


@pytest.mark.parametrize("reply", [Reply(status=503), Reply(status=429), Reply(hang_up=True)])
def test_no_page_is_asked_for_while_robots_txt_is_unknown(data, serve, reply):
    site = serve({"/robots.txt": reply, "/": page("Home")})
    with pytest.raises(CrawlError):
        data.crawl(site.url())
    assert set(site.paths) == {"/robots.txt"}


def test_crawl_delay_holds_even_on_loopback(data, serve):
    site = serve({"*": any_page("abc")})
    site.routes["/robots.txt"] = robots("User-agent: *\nCrawl-delay: 0.2")
    events, started = [], time.monotonic()
    data.crawl(site.url(), progress=events.append)
    assert f"{site.origin} asks for 0.2 s between requests." in events
    assert len(site.hits) == 6
    assert site.hits[-1].time - started > 5 * 0.2


def test_retry_after_is_waited_out(data, serve):
    site = serve({"/": [Reply(status=429, headers={"Retry-After": "1"}), page("Late")]})
    assert data.crawl(site.url()).stored == 1
    assert gaps(site)[1] > 0.99


def test_retry_after_pauses_one_host_only(data, serve):
    def stop_when_the_other_is_done(event):
        if isinstance(event, Step) and event.done == 4:
            raise KeyboardInterrupt

    busy = serve({"/": Reply(status=429, headers={"Retry-After": "100"})})
    other = serve({"/": busy.after("/", page("Home", links="abc")), "*": any_page()})
    assert data.crawl(busy.url(), other.url(), progress=stop_when_the_other_is_done).stored == 4
    assert busy.pages_asked == ["/"]


def test_a_remote_host_gets_few_connections_and_loopback_more(data, serve, request):
    routes = {"/": page("Home", links="abcdefgh"), "/robots.txt": robots("")}
    local = serve(routes | {"*": lambda hit: local.once(lambda: local.busiest > 2, page("P"))})
    far = serve(routes | {"*": Reply(page("P"), delay=0.05)})
    data.crawl(local.url())
    request.getfixturevalue("remote")
    data.crawl(far.url(), delay=0)
    assert local.busiest > 2 >= far.busiest


def test_the_pace_slows_with_a_remote_server(data, serve, remote):
    site = serve({"/": Reply(page("Slow", links="abc"), delay=0.8), "*": page("Quick")})
    data.crawl(site.url(), delay=0.01)
    assert site.hits[-1].time - site.hits[1].time > 0.8 + 0.1  # the least gaps add up to 0.03


def test_a_slow_page_holds_up_nothing_else(data, serve):
    site = serve({f"/{n}": page(f"Step {n}", links=[f"/{n + 1}"]) for n in range(5)})
    site.routes |= {"/": page("Home", links=["slow", "0"]), "/slow": site.after("/5", page("Slow"))}
    data.crawl(site.url())
    assert site.paths.count("/slow") == 1  # it did not time out
    assert "/slow" in data.stored(site)


@pytest.mark.parametrize("setter", ["/set", "/a"])
def test_a_loop_that_sets_a_cookie_is_no_loop(data, serve, setter):
    def guarded(hit):
        if "seen=1" in hit.headers.get("Cookie", ""):
            return page(hit.path)
        return sets if hit.path == setter else redirect(setter, 302)

    sets = Reply(status=302, headers={"Location": "/a", "Set-Cookie": "seen=1"})
    site = serve({"/": page("Home", links=["a", "x"]), "/a": guarded, "/x": redirect("/y")})
    site.routes |= {"/set": sets, "/y": redirect("/x")}
    for _ in range(2):
        report = data.crawl(site.url())
        assert data.stored(site) == {"/", "/a"}
        assert (report.skipped["redirect loop"], report.seeds[0].error) == (1, "")


def test_a_very_long_url_and_word_stop_nothing(data, serve):
    long = "/" + "u" * 2000
    site = serve({"/": page("Home", "w" * 1000, [long + "a", long + "b"]), "*": any_page()})
    data.crawl(site.url())
    site.routes[long + "a"] = Reply(status=404)
    data.crawl()
    assert data.stored(site) == {"/", long + "b"}


def test_budgets_of_time_and_of_hosts(data, serve):
    other = serve({"*": any_page("abcdefgh")})
    site = serve({"*": any_page([*"abcdefgh", other.url()])})
    report = data.crawl(site.url(), scope="web", max_pages_per_host=3)
    assert (len(data.stored(site)), len(data.stored(other))) == (3, 3)
    assert report.skipped == {"host's budget reached": 12}
    site.routes["/c"] = Reply(page("Late"), delay=60)
    report = data.crawl(site.url(), max_seconds=0.5)
    assert (report.seeds[0].outcome, report.interrupted) == ("budget reached", False)
    records = {path: data.url_record(site.url(path)) for path in site.pages_asked}
    latest = records["/"].crawl_pass
    done = {p for p, one in records.items() if (one.crawl_pass, one.outcome) == (latest, "stored")}
    site.routes["/c"] = page("Prompt")
    site.hits.clear()
    assert data.crawl().seeds[0].outcome == "complete"
    assert done.isdisjoint(site.paths)  # it resumed


def test_a_budget_takes_the_most_linked_pages_of_a_level(serve, data):
    def leaf(hit):
        return Reply(page(hit.path, links=["leaf199", "deeper"]), delay=0.02)

    site = serve({"/": page("Home", links=[f"leaf{n}" for n in range(200)]), "*": leaf})
    data.crawl(site.url(), max_pages=80)
    assert "/leaf199" in data.stored(site)
    assert "/deeper" not in data.stored(site)
