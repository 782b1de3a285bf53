"""Servers that are odd but within the rules, and some that are broken."""

import gzip
import time
import zlib
from base64 import b64decode
from compression import zstd
from email.utils import formatdate

import brotli
import pytest
import trustme

from crawler.policies.robots import Robots
from crawler.settings import Login
from orbcore.errors import CrawlError, SettingsError
from tests.web import Reply, any_page, page, redirect, robots

BODY = page("Home", " ".join(f"word{n}" for n in range(2000)) + " ending").encode()
PACKERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": brotli.compress,
    "zstd": zstd.compress,
    "identity": bytes,
}


@pytest.mark.parametrize(
    "headers",
    [
        {"Content-Security-Policy": "x" * 60_000},
        {f"X-Header-{n}": "1" for n in range(400)},
        {"content-type": "text/html; charset=utf-8"},
        {"Content-Type": "text/plain", "content-type": "text/html"},
    ],
)
def test_odd_headers_do_not_cost_the_page(data, serve, headers):
    site = serve({"/": page("Home", links=["a"]), "/a": Reply(page("A"), headers=headers)})
    data.crawl(site.url())
    assert data.document(site.url("/a")).title == b"A"


@pytest.mark.parametrize("names", [*PACKERS, "gzip, br", "gzip, identity", "ZSTD,gzip"])
def test_any_content_encodings_are_undone(data, serve, names):
    body = BODY
    for name in names.split(","):
        body = PACKERS[name.strip().lower()](body)
    site = serve({"/": Reply(body, headers={"Content-Encoding": names})})
    data.crawl(site.url())
    assert "ending" in data.text(site.url())


def test_gzip_in_several_streams_and_bare_deflate_are_read(data, serve):
    two = gzip.compress(BODY[:500]) + gzip.compress(BODY[500:]) + b"\n"
    site = serve({"/": Reply(two, headers={"Content-Encoding": "gzip"})})
    other = serve({"/": Reply(zlib.compress(BODY)[2:-4], headers={"Content-Encoding": "deflate"})})
    data.crawl(site.url(), other.url())
    assert "ending" in data.text(site.url()) and "ending" in data.text(other.url())


@pytest.mark.parametrize("name", ["gzip", "deflate", "br", "zstd"])
def test_a_cut_stream_and_a_bomb_are_failures(data, serve, name):
    packed, headers = PACKERS[name](BODY), {"Content-Encoding": name}
    site = serve({"/": page("Home", links=["cut", "bomb"])})
    site.routes["/cut"] = Reply(packed[: len(packed) // 2], headers=headers)
    site.routes["/bomb"] = Reply(PACKERS[name](b" " * 2_000_000), headers=headers)
    data.crawl(site.url(), max_body_bytes=100_000)
    reasons = [data.reason(site.url(path)) for path in ("/cut", "/bomb")]
    assert (data.stored(site), reasons) == ({"/"}, ["broken response", "too large"])


def test_cookies_go_back_as_they_came(data, serve):
    odd = r'c="name=A B\073role=staff"'
    cookies = {"Set-Cookie": odd, "set-cookie": "n=all; Path=/", "SET-COOKIE": "n=a; Path=/a"}
    site = serve({"/": Reply(page("Home", links=["a/x", "ab"]), headers=cookies), "*": any_page()})
    data.crawl(site.url())
    sent = {hit.path: hit.headers.get("Cookie", "").split("; ") for hit in site.hits}
    assert (sent["/a/x"][0], set(sent["/a/x"])) == ("n=a", {odd, "n=a", "n=all"})
    assert set(sent["/ab"]) == {odd, "n=all"}


def test_a_secure_cookie_never_goes_over_http(data, serve, tmp_path):
    site, file = serve({"/": page("Home")}), tmp_path / "cookies.txt"
    logins = {site.origin: Login(cookies=str(file))}
    file.write_text("127.0.0.1\tFALSE\t/\tTRUE\t0\tkey\tsecret\n")
    with pytest.raises(SettingsError, match="marked Secure"):
        data.crawl(site.url(), logins=logins)
    file.write_text(file.read_text() + "127.0.0.1\tFALSE\t/\tFALSE\t0\ttheme\tdark\n")
    data.crawl(site.url(), logins=logins)
    assert {hit.headers["Cookie"] for hit in site.hits} == {"theme=dark"}


@pytest.mark.parametrize("status", [202, 204, 400, 404])
def test_a_robots_txt_with_no_rules_allows_all(data, serve, status):
    site = serve({"/": page("Home"), "/robots.txt": Reply(status=status)})
    assert data.crawl(site.url()).stored == 1


@pytest.mark.parametrize(
    ("agent", "applies"),
    [("orb", False), ("seek", False), ("orbseek-news", False), ("OrbSeek/2.0", True)],
)
def test_a_robots_group_must_have_the_whole_name(agent, applies):
    text = f"User-agent: {agent}\nDisallow: /a\n\nUser-agent: *\nDisallow: /b\n"
    rules = Robots(text.encode(), "orbseek")
    assert (rules.allows("http://h/a"), rules.allows("http://h/b")) == (not applies, applies)


def test_the_rule_against_a_url_is_its_longest():
    lines = [f"Disallow: /{'x' * n}y" for n in range(40)] + ["Disallow: /x", "Disallow: /*.pdf$"]
    rules = Robots("\n".join(["User-agent: *", *lines]).encode(), "orbseek")
    for path, rule in ("xxxy/1", "/xxxy"), ("xz", "/x"), ("y", "/y"), ("x.pdf", "/*.pdf$"):
        assert rules.rule_against(f"http://h/{path}") == f"User-agent: *, Disallow: {rule}"


@pytest.mark.parametrize(
    ("later", "stored"), [(robots("User-agent: *\nDisallow: /b"), 2), (Reply(status=500), 3)]
)
def test_robots_txt_is_read_again_in_a_long_crawl(data, serve, monkeypatch, later, stored):
    monkeypatch.setattr("crawler.policies.robots.MAX_AGE", 0)
    site = serve({"/": page("Home", links=["a"]), "/b": page("B")})
    site.routes["/a"] = page("A", links=["b"])
    site.routes["/robots.txt"] = [robots(""), later]
    assert data.crawl(site.url()).stored == stored


def test_robots_txt_may_name_a_sitemap_on_another_origin(data, serve):
    site, store, third = serve({"*": any_page()}), serve(), serve()
    urls = f"<url><loc>{site.url('/hidden')}</loc></url><url><loc>{store.url('/own')}</loc></url>"
    index = f"<sitemapindex><sitemap><loc>{store.url('/part')}</loc></sitemap></sitemapindex>"
    site.routes["/robots.txt"] = robots(f"Sitemap: {store.url('/index')}")
    store.routes["/robots.txt"] = robots(f"Sitemap: {third.url('/more')}")
    store.routes["/index"] = Reply(index, type="text/xml")
    store.routes["/part"] = Reply(f"<urlset>{urls}</urlset>", type="text/xml")
    data.crawl(site.url())
    assert data.stored(site) == {"/", "/hidden"}
    assert (store.paths, third.paths) == (["/robots.txt", "/index", "/part"], [])


@pytest.mark.parametrize("name", ["sid", "session_id"])
def test_a_parameter_is_dropped_only_where_it_does_not_matter(data, serve, name):
    first, second = (f"?{name}={letter * 20}" for letter in "ab")
    stories = serve({"/": page("Home", links=[f"s{first}", f"s{second}"])})
    stories.routes[f"/s{first}"] = page("First", links=[f"print{first}", f"talk{first}"])
    stories.routes["*"] = any_page()
    forum = serve({"*": any_page([f"/{first}", f"/a{first}", f"/b{first}&page=2"])})
    data.crawl(stories.url(), forum.url())
    own = {f"/{path}{first}" for path in ("s", "print", "talk")}
    assert data.stored(stories) == {"/", f"/s{second}", *own}
    assert data.stored(forum) == {"/", "/a", "/b?page=2"}


@pytest.mark.parametrize(("encoding", "path"), [("latin-1", "/caf%E9"), ("utf-8", "/caf%C3%A9")])
def test_a_location_is_escaped_byte_for_byte(data, serve, encoding, path):
    site = serve({"/": redirect("/café".encode(encoding).decode("latin-1")), path: page("Café")})
    data.crawl(site.url())
    assert data.stored(site) == {path}


@pytest.mark.parametrize("zone", ["America/Chicago", "Asia/Tokyo"])
@pytest.mark.parametrize("spell", [lambda at: time.asctime(time.gmtime(at)), formatdate])
def test_a_retry_after_date_is_in_utc(data, serve, monkeypatch, request, zone, spell):
    request.addfinalizer(lambda: (monkeypatch.undo(), time.tzset()))
    monkeypatch.setenv("TZ", zone)
    time.tzset()
    site = serve({"/": Reply(status=503, headers={"Retry-After": spell(time.time() + 1000.5)})})
    with pytest.raises(CrawlError, match=r"asks for (99\d|100\d) s rest"):
        data.crawl(site.url())


@pytest.mark.parametrize("password", ["a/b#c", "100%41", "p@ss:w?rd"])
def test_a_proxys_password_may_hold_anything(data, serve, names, monkeypatch, password):
    monkeypatch.setenv("PASSWORD", password)
    proxy = serve({"http://far.test/": page("Far")})
    data.crawl("http://far.test/", proxy=proxy.origin.replace("//", "//me:${PASSWORD}@"), delay=0)
    sent = proxy.hits[0].headers["Proxy-Authorization"].removeprefix("Basic ")
    assert b64decode(sent).decode() == f"me:{password}"


def test_an_issuing_authority_is_enough_and_an_unknown_one_is_explained(data, serve, tmp_path):
    issuer = trustme.CA().create_child_ca()
    site = serve({"/": page("Home")}, authority=issuer)
    with pytest.raises(CrawlError, match="leaves out an intermediate"):
        data.crawl(site.url())
    issuer.cert_pem.write_to_path(file := tmp_path / "issuer.pem")
    assert data.crawl(site.url(), ca_file=str(file)).stored == 1


def test_names_go_to_the_systems_resolver(data, serve, monkeypatch):
    site = serve({"/": page("Home")})
    answer = [(2, 1, 6, "", ("127.0.0.1", site.server_port))]
    monkeypatch.setattr("socket.getaddrinfo", lambda host, *_: answer * (host == b"nas.local"))
    assert data.crawl(f"http://nas.local:{site.server_port}/", delay=0).stored == 1
