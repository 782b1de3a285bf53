"""What a second crawl keeps, changes and removes."""

import hashlib
import itertools

import pytest

from orbcore.store.crawl_records import Outcome
from tests.web import Reply, any_page, page, redirect, robots

NAMES = [f"/p{letter}" for letter in "abcdefgh"]
ALL = {"/", *NAMES}


def with_etag(html, **headers):
    tag = f'"{hashlib.sha256(html.encode()).hexdigest()[:8]}"'

    def answer(hit):
        fresh = hit.headers.get("If-None-Match") == tag
        return Reply("" if fresh else html, 304 if fresh else 200, {"ETag": tag, **headers})

    return answer


@pytest.fixture
def site(data, serve):
    """A site that has been crawled once."""
    routes = {name: with_etag(page(name, f"About {name}")) for name in NAMES}
    site = serve(routes | {"/": with_etag(page("Home", "Welcome", NAMES))})
    data.crawl(site.url())
    site.hits.clear()
    return site


def test_an_unchanged_site_is_not_parsed_however_it_validates(data, serve):
    date = "Wed, 01 Jan 2025 00:00:00 GMT"

    def dated(hit):
        fresh = hit.headers.get("If-Modified-Since") == date
        return Reply("" if fresh else page("Dated"), 304 if fresh else 200, {"Last-Modified": date})

    hidden = '<meta name=robots content=noindex><a href="/behind">on</a>'
    routes = {"/dated": dated, "/plain": page("Plain"), "/plain2": page("Plain")}
    routes |= {
        "/hidden": with_etag(hidden),
        "/old": redirect("/plain"),
        "/missing": Reply(status=404),
    }
    site = serve({"/": with_etag(page("Home", links=routes)), "/behind": page("Behind"), **routes})
    data.crawl(site.url())
    revision = data.revision()
    for _ in range(4):
        report = data.crawl()
        assert (report.stored, report.unchanged, report.parsed, report.notices) == (4, 4, 0, [])
    assert data.revision() == revision
    asked = [hit.headers.get("If-Modified-Since") for hit in site.hits if hit.path == "/dated"]
    assert asked == [None, *[date] * 4]


def test_a_304_keeps_its_links_and_a_changed_child_is_found(data, site):
    revision = data.revision()
    site.routes["/pa"] = with_etag(page("/pa", "Rewritten", ["/new"]))
    site.routes["/new"] = page("New")
    assert data.crawl().parsed == 2
    assert data.stored(site) == {*ALL, "/new"}
    assert "Rewritten" in data.text(site.url("/pa"))
    assert data.document(site.url()).targets.count(b"\n") == len(NAMES)
    assert data.revision() != revision


@pytest.mark.parametrize(
    "route",
    [
        Reply(status=404),
        Reply(status=410),
        '<meta name="ROBOTS" content="NOINDEX">About /pa',
        with_etag(page("/pa", "About /pa"), **{"X-Robots-Tag": "noindex"}),
        page("Page not found", "Sorry"),
        redirect("/pb"),
    ],
)
def test_a_page_that_is_gone_leaves_at_once(data, site, route):
    site.routes["/pa"] = route
    report = data.crawl()
    assert (data.stored(site), report.removed, report.seeds[0].error) == (ALL - {"/pa"}, 1, "")


def test_newly_disallowed_pages_leave(data, site):
    site.routes["/robots.txt"] = robots("User-agent: *\nDisallow: /pa")
    data.crawl()
    assert data.stored(site) == ALL - {"/pa"}


def test_a_site_that_really_shrinks_or_moves_is_believed(data, site):
    site.routes = {"/": page("Home", "All new", ["/pa"]), "/pa": site.routes["/pa"]}
    assert [data.crawl().removed for _ in range(3)] == [0, 0, 7]
    assert (data.crawl().seeds[0].error, data.stored(site)) == ("", {"/", "/pa"})
    site.routes = {"/": redirect("/v?id=1"), "/pa": redirect("/v?id=2"), "*": any_page()}
    assert (data.crawl().seeds[0].error, data.stored(site)) == ("", {"/v?id=1", "/v?id=2"})


@pytest.mark.parametrize("trouble", [Reply(status=503), Reply(delay=5)])
def test_a_failing_hub_keeps_its_children_and_at_last_expires(data, site, impatient, trouble):
    site.routes |= {"/pa": page("Hub", links=["/child"]), "/child": page("Child")}
    data.crawl()
    site.routes |= {"/pa": trouble, "/pb": Reply(status=410)}
    impatient.add(site.url("/pa"))
    report = data.crawl(expire_after=2)
    assert (data.stored(site), report.seeds[0].error) == (ALL - {"/pb"} | {"/child"}, "")
    site.routes["/pa"] = Reply(status=500)
    data.crawl(expire_after=2)
    assert data.stored(site) == ALL - {"/pa", "/pb"} | {"/child"}
    assert data.reason(site.url("/pa")) == "expired"


def test_unreached_pages_expire_but_not_by_crawls_that_were_cut_short(data, site):
    for flags in [{"max_pages": 2}, {"max_depth": 0}] * 3:
        data.crawl(flags=flags)
    assert data.stored(site) == ALL
    site.routes["/"] = page("Home", "Welcome", NAMES[1:])
    assert [data.crawl().removed for _ in range(4)] == [0, 0, 1, 0]
    assert data.stored(site) == ALL - {"/pa"}
    assert data.url_record(site.url("/pa")) is None


_ids = itertools.count(0x8A1B2C3D4E5F)
OUTAGES = {
    "down": (Reply(hang_up=True), "broken response"),
    "503": (Reply(status=503), "HTTP 503"),
    "404": (Reply(status=404), "looks broken"),
    "410": (Reply(status=410), "withdraws"),
    "401": (Reply(status=401), "login failed"),
    "403": (Reply(status=403), "login failed"),
    "bot check": (page("Just a moment", "Checking your browser", ["/solve"]), "looks blocked"),
    "themed notice": (page("Maintenance", "Back soon", ["/", "/pa"]), "looks blocked"),
    "with an id": (lambda hit: page("Wait", f"Ray {next(_ids):x} for {hit.path}"), "looks blocked"),
    "noindex": ("<meta name=robots content=noindex>Back soon", "looks blocked"),
    "json": (Reply("{}", type="application/json"), "looks blocked"),
    "login": (lambda hit: redirect(f"/login?next={hit.path}", 302), "login failed"),
    "gate": (lambda hit: redirect(f"/gate?to={hit.path}", 302), "login failed"),
    "notice": (redirect("/gate", 307), "is down"),
}


@pytest.mark.parametrize("outage", OUTAGES)
def test_a_host_that_fails_wholesale_keeps_every_page_and_is_reported(data, site, outage):
    route, words = OUTAGES[outage]
    good, before = site.routes, data.read(lambda pages: list(pages.packed_documents()))
    success = data.status().seeds[0].last_success
    site.routes = {"*": route, "/robots.txt": robots("")}
    site.routes |= {gate: page("Gate") for path in ALL for gate in ("/gate", f"/gate?to={path}")}
    for _ in range(2):
        error = data.crawl(expire_after=1).seeds[0].error
        assert words in error
        assert f"remove --prefix {site.url()} " in error
        assert data.read(lambda pages: list(pages.packed_documents())) == before
    assert "/solve" not in site.paths
    assert data.status().seeds[0].last_success == success
    site.routes = good
    report = data.crawl()
    assert (report.seeds[0].error, report.unchanged) == ("", len(ALL))
    assert data.status().seeds[0].last_success > success


@pytest.mark.parametrize("route", [Reply(status=500), page("Maintenance", "Back soon")])
def test_half_down_is_a_failure_too(data, site, route):
    site.routes |= dict.fromkeys(NAMES[:4], route)
    assert data.crawl().seeds[0].error
    assert data.stored(site) == ALL
    assert "About" in data.text(site.url("/pa"))


def test_robots_txt_at_503_stops_requests_and_deletes_nothing(data, site):
    site.routes["/robots.txt"] = Reply(status=503)
    assert "robots.txt" in data.crawl(expire_after=1).seeds[0].error
    assert (set(site.paths), data.stored(site)) == ({"/robots.txt"}, ALL)


def test_a_robots_txt_that_disallows_everything_deletes_nothing(data, site):
    site.routes["/robots.txt"] = robots("User-agent: *\nDisallow: /")
    assert "remove --prefix" in data.crawl(expire_after=1).seeds[0].error
    assert data.stored(site) == ALL


def test_a_broken_section_does_not_close_its_host(data, serve):
    site = serve({"/": page("Home", links=[*map(str, range(45)), "z"]), "/z": page("Z")})
    site.routes |= {f"/{n}": Reply(status=500) for n in range(45)}
    assert data.crawl(site.url()).seeds[0].outcome == "complete"
    assert data.stored(site) == {"/", "/z"}


def test_another_host_that_is_down_does_not_keep_the_pass_open(data, serve):
    other = serve({"*": any_page("ab")})
    site = serve({"/": page("Home", links=[other.url()])})
    data.crawl(site.url(), scope="web")
    other.routes = {"*": Reply(status=503)}
    report = data.crawl(expire_after=1)
    assert (report.seeds[0].outcome, data.stored(other)) == ("complete", {"/", "/a", "/b"})
    assert data.url_record(other.url("/a")).outcome is Outcome.FAILED


@pytest.mark.parametrize("outage", ["bot check", "404", "login"])
@pytest.mark.parametrize("way_in_works", [False, True])
def test_an_outage_behind_a_seed_that_redirects(data, serve, outage, way_in_works):
    site = serve({"/": redirect("/en/"), "*": any_page("abc")})
    data.crawl(site.url())
    revision = data.revision()
    assert (data.crawl().seeds[0].error, data.revision()) == ("", revision)
    site.routes = {"*": OUTAGES[outage][0], "/robots.txt": robots("")}
    site.routes |= {"/": redirect("/en/")} if way_in_works else {}
    assert data.crawl(expire_after=1).seeds[0].error
    assert data.revision() == revision


def test_broken_links_leave_the_list_with_the_page_that_had_them(data, serve):
    routes = {
        "/": page("Home", links=["/a", "/b"]),
        "/a": page("A", "okapi", ["/only", "/shared", "/more"]),
        "/b": page("B", links=["/c"]),
        "/c": page("C", links=["/shared"]),
    }
    site = serve(routes)
    data.crawl(site.url())
    site.routes["/a"] = page("A", "rewritten")
    data.crawl()
    broken = [(one.url, one.referrer) for one in data.status().broken_links]
    assert broken == [(site.url("/shared"), site.url("/c"))]
