"""Logins, secrets, proxies, scopes and the guard on addresses. All of it is on loopback."""

import base64
import dataclasses

import pytest
import trustme

from crawler.policies.scope import Scope
from crawler.privacy import restricted_origins
from crawler.seed_files import read_seeds_file
from crawler.settings import Login
from crawler.urls import is_public, origin
from orbcore.errors import CrawlError, SettingsError
from orbcore.store.crawl_records import Rules, Seed
from orbcore.store.crawldb import CrawlDb
from orbcore.store.pages import TABLES, unsqueeze
from tests.web import Reply, any_page, page, redirect, robots

SECRET = "s3cret-0123456789-value"
BASIC = "Basic " + base64.b64encode(f"me:{SECRET}".encode()).decode()


def everything(pages):
    with pages.transaction() as txn:
        rows = ((table, *row) for table in TABLES for row in CrawlDb(pages, txn).rows(table))
        return b"".join(
            k + (unsqueeze(v) if t in ("bodies", "documents") else v) for t, k, v in rows
        )


@pytest.mark.parametrize(
    ("login", "header", "value"),
    [
        (Login(user="me", password="${KEY}"), "Authorization", BASIC),
        (Login(token="${KEY}"), "Authorization", f"Bearer {SECRET}"),
        (Login(headers={"X-Api-Key": "${KEY}"}), "X-Api-Key", SECRET),
        (Login(cookies="cookies.txt"), "Cookie", f"id={SECRET}"),
        (None, "Authorization", BASIC),
    ],
)
def test_secrets_go_to_their_origin_alone(data, serve, monkeypatch, tmp_path, login, header, value):
    def answer(hit):
        if value not in hit.headers.get(header, ""):
            return Reply(status=401)
        links = ["/away", "/logout", "/wiki?action=edit", "/1/delete", "/sql/delete.html"]
        echo = page(hit.path, value, links) + "<a href=/bye>Sign out</a>"
        return Reply(echo, headers={"Set-Cookie": "given=c00kie"})

    other = serve({"*": any_page()})
    site = serve({"*": answer, "/away": redirect(other.url())})
    monkeypatch.setenv("KEY", SECRET)
    lines = [
        f"#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tid\t{SECRET}",
        "a.test\tTRUE\t/\tFALSE\t0\tx\ty",
    ]
    (tmp_path / "cookies.txt").write_text("\ufeff" + "\r\n\r\n".join(lines))
    seed = site.url() if login else site.url().replace("//", f"//me:{SECRET}@")
    events = []
    logins = {site.origin: login} if login else {}
    report = data.crawl(seed, logins=logins, scope="web", progress=events.append)

    assert sorted(site.pages_asked) == ["/", "/away", "/sql/delete.html"]
    assert other.hits and not any({header, "Cookie"} & set(hit.headers) for hit in other.hits)
    kept = data.read(everything) + repr([events, dataclasses.asdict(report)]).encode()
    assert not [secret for secret in (SECRET, BASIC[6:], "c00kie") if secret.encode() in kept]
    assert data.read(restricted_origins) == {site.origin: "login", other.origin: "private address"}


@pytest.mark.parametrize(
    ("login", "words"),
    [
        (Login(token="${UNSET_KEY}"), "UNSET_KEY"),
        (Login(headers={"X-Key": f"{SECRET}\r\nEvil: 1"}), "one line"),
        (Login(cookies="missing.txt"), "cannot be read"),
        (Login(cookies="cookies.json"), "line 1"),
        (Login(cookies="old.txt"), "still valid"),
    ],
)
def test_unusable_credentials_fail_before_any_request(data, serve, tmp_path, login, words):
    (tmp_path / "cookies.json").write_text(f'[{{"value": "{SECRET}"}}]')
    (tmp_path / "old.txt").write_text(f"127.0.0.1\tFALSE\t/\tFALSE\t1000\tid\t{SECRET}")
    site = serve({"/": "x"})
    with pytest.raises(SettingsError, match=words) as raised:
        data.crawl(site.url(), logins={site.origin: login})
    assert not site.hits and SECRET not in str(raised.value)


@pytest.mark.parametrize(
    "denial", [Reply(status=401), redirect("/signin", 302), redirect("/in", 302)]
)
def test_a_login_that_never_worked_is_reported(data, serve, denial):
    site = serve({"*": denial, "/in": "<input type=password>", "/robots.txt": robots("")})
    with pytest.raises(CrawlError, match="login failed"):
        data.crawl(site.url(), logins={site.origin: Login(token="wrong")})


@pytest.mark.parametrize("by", ["setting", "environment"])
def test_a_proxy_carries_requests_and_its_password_is_not_kept(data, serve, names, monkeypatch, by):
    proxy = serve({"http://far.test/": page("Far", links=["http://inner.test/"])})
    names["inner.test"] = "127.0.0.1"
    url = proxy.origin.replace("//", f"//me:{SECRET}@")
    if by == "environment":
        monkeypatch.setenv("http_proxy", url)
    data.crawl("http://far.test/", proxy=url * (by == "setting"), delay=0, scope="web")
    assert data.document("http://far.test/").title == b"Far"
    assert {hit.headers["Proxy-Authorization"] for hit in proxy.hits} == {BASIC}
    assert data.reason("http://inner.test/") == "private address"
    assert not any("inner" in path for path in proxy.paths)
    assert SECRET.encode() not in data.read(everything)
    assert data.read(restricted_origins) == {
        "http://far.test": "private address"
    }  # for all we know


@pytest.mark.parametrize(
    ("no_proxy", "direct"),
    [
        *[(one, True) for one in ("*", "127.0.0.0/8", "a.test, 127.0.0.1", "::1 127.0.0.1/32")],
        *[(one, False) for one in ("", "10.0.0.0/8", "27.0.0.1", "localhost")],
    ],
)
def test_no_proxy_keeps_a_token_from_the_proxy(data, serve, monkeypatch, no_proxy, direct):
    site, proxy = serve({"/": page("Home")}), serve({"*": page("Home")})
    monkeypatch.setenv("http_proxy", proxy.origin)
    monkeypatch.setenv("no_proxy", no_proxy)
    monkeypatch.delenv("NO_PROXY", raising=False)
    data.crawl(site.url(), logins={site.origin: Login(token=SECRET)})
    assert (bool(site.hits), bool(proxy.hits)) == (direct, not direct)


@pytest.mark.parametrize("value", [SECRET, "${KEY}"])
def test_secrets_in_urls_are_sent_but_never_stored_or_shown(data, serve, monkeypatch, value):
    monkeypatch.setenv("KEY", SECRET)
    signed, token = f"/file?id=1&X-Amz-Signature={SECRET}", f"private_token={SECRET}"
    links = [signed, "/moved", f"/broken?api_key={SECRET}", f"http://me:{SECRET}@other.test/"]
    routes = {f"/?{token}": page("Home", f"Your key is {SECRET}", links), signed: page("File")}
    routes |= {"/moved": redirect(f"/new?{token}", 302), f"/new?{token}": page("New")}
    site = serve(routes | {"*": Reply(status=403)})
    for _ in range(2):
        told = []
        report = data.crawl(site.url(f"/?private_token={value}"), progress=told.append)
        assert (data.stored(site), report.stored) == ({"/", "/file?id=1", "/new"}, 3)
        assert SECRET not in repr((report, told, data.status(), data.read(everything)))
    assert data.read(restricted_origins) == {site.origin: "login"}


@pytest.mark.parametrize("content", [None, b"", b"not a certificate", b"\xff\x00\xfe"])
def test_an_unusable_authority_is_named(data, serve, tmp_path, content):
    if content is not None:
        (tmp_path / "ca.pem").write_bytes(content)
    with pytest.raises(SettingsError, match="not a readable PEM file"):
        data.crawl(serve().url(), ca_file=str(tmp_path / "ca.pem"))


def test_a_private_authority(data, serve):
    authority = trustme.CA()
    site = serve({"/": "x"}, authority)
    with authority.cert_pem.tempfile() as path:
        assert data.crawl(site.url(), ca_file=path).stored == 1
    with pytest.raises(SettingsError, match="PEM"):
        data.crawl(site.url(), ca_file=__file__)


@pytest.mark.parametrize("by_name", [False, True])
@pytest.mark.parametrize("way", ["link", "redirect", "refresh", "sitemap", "entry"])
def test_nothing_from_a_public_site_reaches_a_private_address(
    data, serve, public, names, way, by_name
):
    inner = serve({"*": any_page()})
    names["inner.test"] = "127.0.0.1"
    url = inner.url("/x").replace("127.0.0.1", "inner.test" if by_name else "127.0.0.1")
    routes = {
        "link": {"/a": page("A", links=[url])},
        "redirect": {"/a": redirect(url)},
        "refresh": {"/a": f"<meta http-equiv=refresh content='0;url={url}'>"},
        "sitemap": {"/robots.txt": robots(f"Sitemap: {url}")},
        "entry": {"/sitemap.xml": url},
    }[way]
    site = serve({"/": page("Home", links=["a"]), **routes}, address=public)
    data.crawl(site.url(), scope="web", delay=0)
    assert (inner.hits, data.reason(url)) == ([], "private address")


def test_nor_by_robots_txt_a_new_dns_answer_or_another_seeds_connection(data, serve, public, names):
    inner = serve({"*": any_page()})
    site = serve({"/robots.txt": redirect(inner.url("/admin")), "/": "x"}, address=public)
    with pytest.raises(CrawlError, match="private address"):
        data.crawl(site.url())
    assert not inner.hits

    names["inner.test"] = "127.0.0.1"
    named = inner.url().replace("127.0.0.1", "inner.test")
    site.routes = {"/": Reply(page("Home", links=[named + "admin"]), delay=0.2)}
    data.crawl(site.url(), named, delay=0)
    assert inner.pages_asked == ["/"]

    def sitemap(hit):
        names["turns.test"] = "127.0.0.1"
        return Reply(turns + "a", headers=closing)

    names["turns.test"], closing = public, {"Connection": "close"}
    site.routes = {"/": Reply(page("Home"), headers=closing), "/sitemap.xml": sitemap}
    turns = site.url().replace(public, "turns.test")
    data.crawl(turns, delay=0)
    assert data.reason(turns + "a") == "private address"


@pytest.mark.parametrize(
    "address",
    "10.1.2.3 100.64.0.1 169.254.0.9 0.0.0.0 224.0.0.1 :: ::1 fe80::1 fd00::1 ::ffff:10.0.0.1 "  # noqa: SIM905
    "64:ff9b::7f00:1 2002:7f00:1:: ::10.0.0.1".split(),
)
def test_which_addresses_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize(
    ("rules", "inside"),
    [
        ({}, 1),
        ({"scope": "host"}, 3),
        ({"scope": "domain"}, 5),
        ({"scope": "domain", "hosts": ("b.test", "*.c.test:8080")}, 7),
        ({"scope": "web"}, 9),
    ],
)
def test_scopes(rules, inside):
    urls = (  # noqa: SIM905
        "https://www.a.test/docs/x https://www.a.test/x http://www.a.test/x https://a.test/ "
        "https://x.y.a.test/ https://b.test/ http://x.c.test:8080/ https://xa.test/ "
        "https://www.a.test:8443/ http://a.test:25/"
    ).split()
    seed = "https://www.a.test/docs/"
    scope = Scope(Seed(seed, origins=[origin(seed)], rules=Rules(max_depth=1, **rules)))
    assert [url for url in urls if not scope.refusal(url, 1)] == urls[:inside]


def test_a_seeds_file(tmp_path):
    path = tmp_path / "seeds.txt"
    path.write_bytes(b"\xef\xbb\xbf# ours\r\nhttp://a.test/#x  # docs\r\n\r\n b.test/docs\r\n")
    assert read_seeds_file(path) == ("http://a.test/#x", "b.test/docs")
    for bad in ("URL", "http://a.test/ Docs", "http://a.test/;", "http://a.test/,http://b.test/"):
        path.write_text(f"http://a.test/\n{bad}\n")
        with pytest.raises(SettingsError, match="line 2"):
            read_seeds_file(path)
