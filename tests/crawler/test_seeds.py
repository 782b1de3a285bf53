import re
import socket

import pytest
import trustme
from yarl import URL

from crawler.policies.scope import Scope, same_site
from crawler.urls import origin, typed_url
from orbcore.errors import CrawlError, SettingsError
from orbcore.store.crawl_records import Rules, Seed
from tests.web import Reply, any_page, closed_port, page, redirect, robots


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("example.test/docs", "https://example.test/docs"),
        ("example.test:8443", "https://example.test:8443/"),
        (" localhost:8000/a b#c ", "http://localhost:8000/a%20b"),
        ("HTTP://Example.TEST:80", "http://example.test/"),
        ("example.test/go?to=http://a@b", "https://example.test/go?to=http://a@b"),
    ],
)
def test_seeds_as_typed(typed, url):
    assert typed_url(typed) == url


@pytest.mark.parametrize(
    ("seed", "inside", "outside"),
    [
        ("/docs", ["/docs", "/docs?x", "/docs/a/b"], ["/docs-old", "/", "/docs.html"]),
        ("/docs/index.html?a/b", ["/docs/", "/docs/b.html"], ["/index.html"]),
        ("/v1.2", ["/v1.2/a"], ["/v1.3/a"]),
        ("/", ["/a", "/Node.js"], ["/a.PNG", "/a.tar.gz?x"]),
    ],
)
def test_default_scope(seed, inside, outside):
    url = f"http://example.test{seed}"
    scope = Scope(Seed(url, origins=[origin(url)], rules=Rules(max_depth=1)))
    paths = inside + outside
    assert [p for p in paths if not scope.refusal(f"http://example.test{p}", 1)] == inside
    assert scope.refusal(f"http://example.test:81{seed}", 1)


def test_only_https_and_www_are_the_same_site():
    assert same_site("http://a.test/", "https://www.a.test/x")
    assert same_site("https://www.a.test/", "https://a.test/")
    for other in ("http://a.test/", "https://login.a.test/", "https://a.test:8443/"):
        assert not same_site("https://a.test/", other)


@pytest.mark.parametrize(
    ("url", "flags"),
    [
        *[(url, {}) for url in ("", "ftp://a/", "file:///x", "./docs", "http://", "a b")],
        ("http://user:secret/x@127.0.0.1/", {}),
        ("http://127.0.0.1/", {"hosts": ("a/b",)}),
        ("http://127.0.0.1/", {"exclude": ("*.pdf",)}),
        ("http://127.0.0.1/", {"max_pages": 0}),
    ],
)
def test_bad_input_changes_nothing(data, url, flags):
    with pytest.raises(SettingsError) as raised:
        data.crawl(url, flags=flags)
    assert "secret" not in str(raised.value)
    assert not data.folder.pages.exists()


def test_scope_comes_first_and_a_wider_one_is_suggested(data, serve):
    links = ["/docs/a", "/docs/b", "/docs/api/c", "/about"]
    site = serve({"/docs/intro/": page("Intro", links=links)})
    events = []
    report = data.crawl(site.url("/docs/intro/").removeprefix("http://"), progress=events.append)
    assert events[0].startswith(f"Scope: {site.url('/docs/intro/')}")
    assert events[-1] == ("Crawling", 1, 0)
    assert f"orbseek run {site.url('/docs/')} --data" in report.notices[0]


def test_a_redirect_to_https_carries_the_scope(data, serve, monkeypatch):
    authority = trustme.CA()
    secure = serve({"/docs/": page("Home", links=["a", "/b"]), "*": page("Any")}, authority)
    plain = serve({"/docs": redirect(secure.url("/docs/"))})
    with authority.cert_pem.tempfile() as path:
        monkeypatch.setenv("SSL_CERT_FILE", path)
        report = data.crawl(plain.url("/docs"))
    assert data.stored(secure) == {"/docs/", "/docs/a"}
    assert report.seeds[0].scope == secure.url("/docs/")


def test_a_redirect_to_a_deeper_page_keeps_the_scope(data, serve):
    site = serve({"/d/": redirect("en/x"), "/d/en/x": page("X", links=["../y"]), "/d/y": "y"})
    data.crawl(site.url("/d/"))
    assert data.stored(site) == {"/d/en/x", "/d/y"}


def test_a_redirect_to_another_host_is_explained_and_not_followed(data, serve):
    login = serve({"*": page("Log in")})
    site = serve({"/": redirect(login.url("/login"))})
    with pytest.raises(CrawlError, match=re.escape(f"orbseek run {login.url('/login')}")):
        data.crawl(site.url())
    assert not login.hits


def test_a_guess_of_https_falls_back_to_http(data, serve, monkeypatch):
    site, refusing = serve({"/": page("Home")}), closed_port()

    def with_port_443_shut(url, encoded):
        return URL(re.sub(r"^https://[^/]+", f"https://127.0.0.1:{refusing}", url), encoded=encoded)

    monkeypatch.setattr("crawler.downloader.handler.URL", with_port_443_shut)
    monkeypatch.setattr("crawler.urls.is_loopback", lambda url: False)
    report = data.crawl(site.url().removeprefix("http://"))
    assert (report.seeds[0].url[:6], report.seeds[0].scope) == ("https:", site.url())
    assert data.stored(site) == {"/"}


@pytest.mark.parametrize(
    ("routes", "why"),
    [
        ({}, "HTTP 404"),
        ({"/": Reply(b"GIF", type="image/gif")}, r"not a page \(it is image/gif"),
        ({"/": redirect("/a"), "/a": redirect("/")}, "redirect loop"),
        ({"/": "x", "/robots.txt": robots("User-agent: *\nDisallow: /")}, "disallowed by robots"),
        ({"/": "x", "/robots.txt": Reply(status=503)}, r"robots.txt unavailable \(HTTP 503"),
    ],
)
def test_a_seed_that_gives_no_page_says_why_and_is_forgotten(data, serve, routes, why):
    with pytest.raises(CrawlError, match=why):
        data.crawl(serve(routes).url())
    with pytest.raises(CrawlError, match="no seeds"):
        data.crawl()
    assert data.read(lambda pages: pages.count("frontier")) == 0


def test_unreachable_seeds_say_why(data, serve, monkeypatch):
    async def no_such_name(*arguments, **options):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    with monkeypatch.context() as patch, pytest.raises(CrawlError, match="DNS lookup failed"):
        patch.setattr("aiohttp.TCPConnector._resolve_host", no_such_name)
        data.crawl("http://typo.localhost/")
    with pytest.raises(CrawlError, match="connection refused"):
        data.crawl(f"http://127.0.0.1:{closed_port()}/")
    untrusted = serve({"/": "x"}, trustme.CA())
    with pytest.raises(CrawlError, match=r"TLS failed.*SSL_CERT_FILE"):
        data.crawl(untrusted.url())
    assert not untrusted.hits


def test_each_seed_keeps_its_own_patterns(data, serve):
    one, two = (serve({"*": any_page(["/a", "/b", "/папка"])}) for _ in range(2))
    data.crawl(one.url(), flags={"exclude": ("/a", "папка")})
    data.crawl(two.url(), flags={"include": ("/a",)})
    assert one.pages_asked == ["/", "/b"]  # naming one seed leaves the others alone
    assert data.crawl().stored == 4
    assert data.crawl(one.url()).skipped == {"excluded": 2}
    assert (data.stored(one), data.stored(two)) == ({"/", "/b"}, {"/", "/a"})
    assert data.crawl(flags={"max_depth": 0}).stored == 2
    assert data.crawl().stored == 4  # flags with no URL last for one run
    assert data.crawl(one.url(), flags={"exclude": ("",)}).stored == 4


def test_one_failing_seed_does_not_stop_the_others(data, serve):
    site = serve({"/good/": page("Good")})
    report = data.crawl(seeds=(site.url("/good/"), site.url("/typo/")))
    assert [seed.outcome for seed in report.seeds] == ["complete", "failed"]
    assert "HTTP 404" in report.notices[0]
    assert [seed.url for seed in data.status().seeds] == [site.url("/good/")]


def test_overlapping_seeds_fetch_each_page_once(data, serve):
    routes = {"/": page("Top", links=["/d/"]), "/d/": page("D", links=["a", "/x"]), "/x": "x"}
    site = serve(routes | {"/d/a": "a", "/d": redirect("/d/")})
    report = data.crawl(site.url("/d/"), site.url("/d"), site.url("/"))
    assert sorted(site.pages_asked) == ["/", "/d", "/d/", "/d/a", "/x"]
    assert {seed.outcome for seed in report.seeds} == {"complete"}


@pytest.mark.parametrize("wider", ["hosts", "scope"])
def test_a_link_that_one_seed_refuses_is_still_anothers_to_take(data, serve, wider):
    third = serve({"/x": page("X")})
    narrow = serve({"/": page("Narrow", links=[third.url("/x")])})
    wide = serve({"/": page("Wide")})
    flags = {wider: {"hosts": (third.origin,), "scope": "web"}[wider]}
    data.crawl(narrow.url())
    data.crawl(wide.url(), flags=flags)
    wide.routes["/"] = Reply(page("Wide", links=[third.url("/x")]), delay=0.3)  # so it comes second
    data.crawl()
    assert data.stored(third) == {"/x"}


def test_the_budget_is_exact_and_a_larger_one_resumes(data, serve):
    site = serve({"*": any_page([f"/{n}" for n in range(30)])})
    report = data.crawl(site.url(), flags={"max_pages": 10})
    assert (report.stored, len(site.pages_asked), report.seeds[0].outcome) == (
        10,
        10,
        "budget reached",
    )
    assert "--max-pages 100" in report.notices[0]
    assert data.crawl().stored == 10  # the same budget crawls again from the start
    assert data.crawl(site.url()).stored == 21
    assert (data.status().stored, data.status().queued) == (31, 0)
