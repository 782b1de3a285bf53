"""Sitemaps, feeds, other kinds of file, what pages say of themselves, duplicates and traps."""

import gzip
import itertools
import re
import struct

import pytest

from crawler.urls import resolve
from orbcore.store.documents import NOFOLLOW
from tests.files import pdf
from tests.web import Reply, any_page, page, redirect, robots

SITEMAP = (
    '\ufeff\n<?xml version="1.0"?><!-- made --><urlset xmlns="http://www.sitemaps.org/schemas/'
    'sitemap/0.9" xmlns:i="urn:i"><url><loc>\n {0}/a </loc>'
    "<i:image><i:loc>{0}/photo</i:loc></i:image>"
    "</url><url><loc>{0}/b?x=1&y=2</loc></url></urlset>"
)
LISTINGS = {
    "sitemap": SITEMAP,
    "text": "\ufeff{0}/a\r\n\r\n{0}/b?x=1&y=2\r\n",
    "rss": "<rss><channel><link>{0}/no</link><item><link><![CDATA[{0}/b?x=1&y=2]]></link></item>"
    "<item><guid>{0}/a</guid></item></channel></rss>",
    "atom": '<feed xmlns="http://www.w3.org/2005/Atom"><entry><link rel="edit" href="/no"/>'
    '<link href="/a"/></entry><entry><link rel="alternate" href="/b?x=1&amp;y=2"/></entry></feed>',
}
LISTED = {"/a", "/b?x=1&y=2"}


@pytest.mark.parametrize("form", LISTINGS)
@pytest.mark.parametrize(
    ("pack", "type"), [(bytes, "text/html"), (gzip.compress, "application/gzip")]
)
def test_a_listing_as_a_seed_in_any_wrapping(data, serve, form, pack, type):
    site = serve({"*": any_page()})
    site.routes["/feeds/all"] = Reply(pack(LISTINGS[form].format(site.origin).encode()), type=type)
    data.crawl(site.url("/feeds/all"))
    assert data.indexed(site) == data.stored(site) == LISTED


@pytest.mark.parametrize("way", ["robots", "guess", "index", "link"])
def test_listings_are_found_and_keep_their_pages_while_they_fail(data, serve, way):
    site = serve({"/": page("Home"), **dict.fromkeys(LISTED, any_page())})
    index = "<sitemapindex><sitemap><loc>/map.gz</loc></sitemap><sitemap><loc>/sitemap.xml</loc>"
    site.routes["/map.gz"] = Reply(gzip.compress(SITEMAP.format(site.origin).encode()), type=None)
    site.routes |= {
        "robots": {"/robots.txt": robots(f"Sitemap: {site.url('/map.gz')}")},
        "guess": {"/sitemap.xml": redirect("/map.gz")},
        "index": {"/sitemap.xml": Reply(index, type="text/xml")},
        "link": {"/": '<link rel=alternate type="application/rss+xml" href=map.gz>Home'},
    }[way]
    data.crawl(site.url())
    assert data.stored(site) == {"/", *LISTED}
    assert data.url_record(site.url("/a")).referrer == site.url("/map.gz")
    site.routes["/map.gz"] = page("Oops")
    assert data.crawl().stored == 3


def test_a_guessed_sitemap_that_leads_to_a_page_neither_stores_nor_hides_it(data, serve):
    site = serve({"/": Reply(page("Home"), delay=0.1), "/sitemap.xml": redirect("/x"), "/x": "X"})
    assert data.crawl(site.url()).stored == 1
    site.routes["/"] = page("Home", links=["slow"])
    site.routes["/slow"] = Reply(page("Slow", links=["x"]), delay=0.2)
    data.crawl()
    assert data.stored(site) == {"/", "/slow", "/x"}


def test_pdf_text_and_markdown_are_read(data, serve):
    files = {
        "/a.pdf": Reply(
            pdf(["Quarterly figures"], info="/Title(Report)"), type="application/octet-stream"
        ),
        "/get?id=1": Reply(pdf(["Unnamed paper"]), type="application/pdf"),
        "/b.txt": Reply("Notes\r\n\x1b<b>café".encode("cp1252"), type="text/plain; charset=cp1252"),
        "/c.md": Reply("---\ntitle: Guide\n---\n# Start\n[on](d)", type="application/octet-stream"),
        "/bad.pdf": Reply(b"%PDF-1.4 nonsense", type="application/pdf"),
        "/data.xml": Reply("<data/>", type="text/xml"),
    }
    site = serve({"/": page("Home", links=files), "/d": "D", **files})
    assert data.crawl(site.url()).skipped == {"unreadable": 1, "not a page": 1}
    read = {path: data.document(site.url(path)) for path in data.stored(site) - {"/", "/d"}}
    assert {
        path: (d.title.decode(), d.text.decode(), bool(d.roles)) for path, d in read.items()
    } == {
        "/a.pdf": ("Report", "Quarterly figures\n", True),
        "/get?id=1": ("Unnamed paper", "Unnamed paper\n", True),
        "/b.txt": ("Notes", "Notes\n<b>café", False),
        "/c.md": ("Guide", "Start\non\n", True),
    }
    assert "/d" in data.stored(site)


@pytest.mark.parametrize(
    ("head", "header", "indexed", "followed"),
    [
        ("<meta name=robots content='noindex'>", "", False, True),
        ("<meta name=Orbseek content='index NOFOLLOW'>", "", True, False),
        ("<img><meta name=robots content=none>", "", False, False),
        ("<meta name=otherbot content=none>", "", True, True),
        ("<meta name=robots content='max-image-preview:none'>", "", True, True),
        ("", "noindex, nofollow", False, False),
        ("", "otherbot: noindex, nofollow", True, True),
        ("", "max-snippet: 5, orbseek: nofollow", True, False),
    ],
)
def test_robots_tags(data, serve, head, header, indexed, followed):
    tagged = Reply(head + page("Tagged", links=["/on"]), headers={"X-Robots-Tag": header})
    site = serve({"/": page("Home", links=["/t"]), "/t": tagged, "/on": "On"})
    data.crawl(site.url())
    assert ("/t" in data.stored(site), "/on" in site.paths) == (indexed, followed)
    if indexed:
        flags = struct.unpack("<4I", data.document(site.url("/t")).links)[3]
        assert flags == NOFOLLOW * (not followed)


def test_frames_and_refreshes(data, serve):
    routes = {
        "/": "<frameset><frame src=moved><frame src=later><frame src=again><frame src=header>",
        "/moved": "<base href=/v2/><meta http-equiv=Refresh content=\"0; URL='new'\">Moved",
        "/later": "<meta http-equiv=refresh content='60;url=/next'>News",
        "/again": "<meta http-equiv=refresh content=1>Scores",
        "/header": Reply("Go", headers={"Refresh": "0;url=/next"}),
    }
    site = serve(routes | {"/v2/new": "New", "/next": "Next"})
    data.crawl(site.url())
    assert data.stored(site) == {"/", "/v2/new", "/later", "/again", "/next"}
    assert data.url_record(site.url("/moved")).detail == site.url("/v2/new")


def test_only_a_true_canonical_link_is_obeyed(data, serve):
    def canonical(href, title, text):
        return f"<link rel=canonical href='{href}'>" + page(title, text)

    other, story = serve({"*": "elsewhere"}), "A long story. " * 20
    routes = {
        "/p": canonical("/the-story", "Story", story) + "<p>Print",
        "/wrong": canonical("/", "Wrong", "Its own text"),
        "/dead": canonical("/missing", "Dead", "x"),
        "/away": canonical(other.url(), "Away", "x"),
        "/file": canonical("file:///x", "File", "x"),
        "/one": canonical("/two", "Twin", story) + "1",
        "/two": canonical("/one", "Twin", story) + "2",
    }
    site = serve({"/": page("Home", links=routes), "/the-story": page("Story", story), **routes})
    for _ in range(2):
        data.crawl(site.url())
        assert data.stored(site) == {"/", "/the-story", *routes} - {"/p", "/one"}
    assert not other.hits
    del site.routes["/the-story"]
    data.crawl()
    assert "/p" in data.stored(site)


@pytest.mark.parametrize("paths", [*itertools.permutations(["/a", "/a?ref=1", "/copy/of/a"])])
def test_the_plainest_duplicate_is_stored_whatever_the_order(data, serve, paths):
    site = serve({path: Reply(page("A", "Same"), delay=n / 20) for n, path in enumerate(paths)})
    site.routes["/"] = page("Home", links=paths)
    assert data.crawl(site.url()).skipped == {"duplicate": 2}
    assert {to for _, to in data.read(lambda p: list(p.redirects()))} == {site.url("/a").encode()}
    assert data.stored(site) == {"/", "/a"}
    site.routes["/a"] = page("A", "Changed")
    data.crawl()
    assert data.stored(site) == {"/", "/a", "/copy/of/a"}


def test_versions_and_pages_with_other_links_are_no_duplicates(data, serve):
    routes = {
        "/1.9/x": "Same",
        "/2.0/x": "Same",
        "/en/": page("I", links="y"),
        "/de/": page("I", links="y"),
    }
    site = serve({"/": page("Home", links=routes), **routes})
    assert data.crawl(site.url()).stored == 5


@pytest.mark.parametrize(
    ("link", "url"),
    [
        ("/a?utm_source=x&id=1&fbclid=y", "/a?id=1"),
        ("/a;jsessionid=ABC?PHPSESSID=1", "/a"),
        ("/a?sid=0123456789abcdef0123", "/a?sid=0123456789abcdef0123"),
        ("/a?sid=12&&b=%41", "/a?sid=12&&b=%41"),
        ("/a(1)?", "/a(1)?"),
    ],
)
def test_the_normal_form_drops_only_noise_and_is_idempotent(link, url):
    once = resolve("http://a.test/", link)
    assert once == resolve(once, "") == f"http://a.test{url}"


def test_unknown_session_ids_and_soft_404s_do_not_flood(data, serve):
    ids = itertools.count()

    def answer(hit):
        name = hit.path.partition("?")[0]
        if name.startswith("/lost"):
            return page("404 - Page not found | Shop", f"No {name} here", [name + "x"])
        return page(name, links=[f"/{to}?s={next(ids)}z" for to in "abc"] + ["/lost1", "/lost2"])

    site = serve({"*": answer})
    report = data.crawl(site.url())
    assert {path.partition("?")[0] for path in data.stored(site)} == {"/", "/a", "/b", "/c"}
    assert (report.stored <= 5, len(site.hits) < 60, report.skipped["soft 404"]) == (True, True, 2)


@pytest.mark.parametrize("within", ["<div>", "<main>", "<article><header>", "<header>"])
def test_a_soft_404_is_known_by_its_heading_wherever_that_stands(data, serve, within):
    lost = f"<title>Shop</title>{within}<h1>Page not found</h1>"
    site = serve({"/": page("Home", links=["lost"]), "/lost": lost})
    assert data.crawl(site.url()).skipped == {"soft 404": 1}


@pytest.mark.parametrize("echo", [False, True])
def test_traps_end_and_are_named_and_a_long_listing_is_none(data, serve, echo):
    items = 1200 if echo else 300

    def answer(hit):
        number = int((re.findall(r"=(-?\d+)", hit.path) or [0])[0])
        if hit.path.startswith("/cal"):
            return page(f"Calendar {number}", links=[f"?year={number + n}" for n in (1, -1)])
        if hit.path.startswith("/list"):
            ids = range(number * items // 60, min((number + 1) * items // 60, items))
            return page("List", links=[*(f"/item?id={n}" for n in ids), f"?page={number + 1}"])
        if hit.path.startswith("/item"):
            return page(f"Item {number}", links=[f"?id={(number + 1) % items}"])
        return page("Lost", hit.path * echo, ["infra/www/", "x/"])

    site = serve(
        {"*": answer, "/": page("Home", links=["/cal?year=2024", "/list?page=0", "/deep/"])}
    )
    report = data.crawl(site.url())
    stored = data.stored(site)
    assert sum(path.startswith("/item") for path in stored) == items
    assert len(stored) < items + 61 + 70
    notices = " ".join(report.notices)
    assert re.search(r"calendar: \S+/cal\?year", notices)
    assert re.search(r"deeper folders: \S+infra/www/", notices)


def test_a_javascript_shell_is_reported_with_its_remedy(data, serve):
    site = serve({"/": "<title>App</title><div id=root></div><script src=app.js></script>"})
    assert "`render`" in data.crawl(site.url()).notices[0]
