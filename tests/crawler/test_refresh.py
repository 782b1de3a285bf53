"""`--changed`: only what sitemaps and feeds say is new, changed or gone."""

import itertools

import pytest

from tests.web import Reply, page, redirect

OLD, NEW, NEWER = "2020-01-01T10:00:00Z", "2020-02-02T10:00:00Z", "2020-02-02T10:00:01Z"


def xml(root, entry, rows):
    body = "".join(
        f"<{entry}><loc>{url}</loc>{f'<lastmod>{date}</lastmod>' if date else ''}</{entry}>"
        for url, date in rows
    )
    return Reply(f"<{root}>{body}</{root}>", type="application/xml")


class Listed:
    """A site whose sitemap has `dates`, by path."""

    def __init__(self, serve, data, count, date=OLD):
        self.site, self.data, self.dates = serve(), data, {}
        self.site.routes["/"] = page("Home", "Welcome", ["unlisted"])
        self.site.routes["/unlisted"] = page("Unlisted", "Only a link leads here")
        self.site.routes["/sitemap.xml"] = lambda hit: self.sitemap(self.dates)
        for n in range(count):
            self.write(f"/{n}", "first", date)

    def sitemap(self, paths):
        return xml("urlset", "url", [(self.site.url(path), self.dates[path]) for path in paths])

    def write(self, path, word, date, links=()):
        self.site.routes[path] = page(f"Page {path}", f"This is the {word} text of it", links)
        self.dates[path] = date

    def crawl(self, **settings):
        return self.data.crawl(self.site.url(), **settings)

    def refresh(self, **settings):
        """The paths that were asked for."""
        self.site.hits.clear()
        self.report = self.data.crawl(changed=True, **settings)
        self.said = " ".join(self.report.notices)
        return set(self.site.pages_asked)

    def text(self, path):
        return self.data.text(self.site.url(path))


@pytest.fixture
def listed(serve, data):
    return lambda count, **options: Listed(serve, data, count, **options)


def test_only_new_changed_and_dropped_pages_are_fetched(listed, data):
    web = listed(12)
    web.crawl()
    seeds = data.status().seeds
    assert (web.refresh(), web.said, web.report.seeds[0].outcome) == (set(), "", "complete")

    web.write("/0", "second", NEW, links=["linked"])
    web.write("/new", "first", NEW)
    web.write("/1", "silent", OLD)
    web.site.routes |= {"/2": Reply(status=404), "/4": redirect("/moved")}
    web.site.routes["/moved"] = page("Moved", "It is here now")
    web.dates["/4"] = NEW
    del web.dates["/2"], web.dates["/3"]
    assert web.refresh() == {"/0", "/new", "/2", "/3", "/4", "/moved"}
    assert (web.said, web.report.removed) == ("", 2)
    assert "second" in web.text("/0")
    kept = {f"/{n}" for n in range(12)} - {"/2", "/4"}
    assert data.indexed(web.site) == kept | {"/", "/unlisted", "/new", "/moved"}

    for _ in range(4):  # more than it takes a page to expire
        assert web.refresh() == set()
    assert data.stored(web.site) >= kept
    assert data.status().seeds == seeds
    web.write("/0", "third", NEWER)
    assert web.refresh() == {"/0"}


def test_a_change_that_fails_stays_due(listed):
    web = listed(6)
    web.crawl()
    web.write("/0", "second", NEW)
    web.site.routes["/0"] = [Reply(status=403), web.site.routes["/0"]]
    assert web.refresh() == {"/0"}
    assert "first" in web.text("/0")
    assert web.refresh() == {"/0"}
    assert "second" in web.text("/0")

    web.site.routes["/sitemap.xml"] = Reply(status=500)
    assert web.refresh() == set()
    assert "sitemap.xml could not be read (HTTP 500)" in web.report.seeds[0].error


def test_an_index_spares_the_sitemaps_whose_dates_stand(listed):
    web = listed(24)
    parts = {f"/part{n}.xml": [f"/{n}", f"/{n + 12}"] for n in range(12)}
    web.site.routes |= dict.fromkeys(parts, lambda hit: web.sitemap(parts[hit.path]))
    web.site.routes["/sitemap.xml"] = lambda hit: xml(
        "sitemapindex",
        "sitemap",
        [(web.site.url(part), max(map(web.dates.get, parts[part]))) for part in parts],
    )
    web.crawl()
    web.write("/3", "second", NEW)
    web.write("/4", "second", NEW)
    parts["/part4.xml"].append(parts["/part3.xml"].pop())  # a page that moves has not changed
    assert web.refresh() == {"/part3.xml", "/part4.xml", "/3", "/4"}
    assert web.refresh() == set()


def test_a_feed_tells_of_news_but_not_of_what_it_forgets(listed, data):
    web = listed(3)
    del web.site.routes["/sitemap.xml"]
    link = '<link rel=alternate type="application/atom+xml" href="{}">'
    web.site.routes["/"] = link.format("/feed") + page("Home", "Welcome", ["0"])
    web.site.routes["/0"] = link.format("/0/comments") + web.site.routes["/0"]
    web.site.routes["/feed"] = lambda hit: "<feed>{}</feed>".format(
        "".join(
            f'<entry><link href="{path}"/><updated>{date}</updated></entry>'
            for path, date in web.dates.items()
        )
    )
    web.crawl()
    del web.dates["/1"]
    web.write("/2", "second", NEW)
    web.write("/3", "first", NEW)
    assert web.refresh() == {"/feed", "/2", "/3"}
    assert (web.refresh(), web.said) == ({"/feed"}, "")
    assert data.stored(web.site) == {"/", "/0", "/1", "/2", "/3"}


def test_a_seed_that_is_a_sitemap_is_crawled_once_and_then_refreshed(listed, data):
    web = listed(4)
    web.site.routes["/map.xml"] = web.site.routes.pop("/sitemap.xml")
    assert data.crawl(web.site.url("/map.xml"), changed=True).stored == 4
    web.write("/0", "second", NEW)
    assert (web.refresh(), web.said) == ({"/map.xml", "/0"}, "")


def test_dates_that_are_always_new_are_not_believed(listed):
    web, clock = listed(40), itertools.count(10)
    for path in web.dates:  # a page that shows the time has not changed either
        web.site.routes[path] = lambda hit: page(hit.path, f"Made at 2020-03-03T10:{next(clock)}")
    web.crawl()
    web.dates = dict.fromkeys(web.dates, NEW)
    web.write("/new", "first", NEW)
    asked = web.refresh()
    assert len(asked) == 21
    assert "/new" in asked
    assert "worthless. They say that 40 pages" in web.said

    for path in web.dates:
        web.write(path, "second", NEWER)
    assert (web.refresh(), web.said) == (set(web.dates), "")

    web.dates.clear()  # as by a fault in what writes the sitemap
    assert len(web.refresh()) == 20
    assert web.report.removed == 0


def test_it_says_what_it_cannot_see(listed):
    web = listed(6, date="")
    web.crawl()
    web.write("/new", "first", "")
    assert web.refresh() == {"/new"}
    assert "no dates for 6 of 6 pages" in web.said

    for word in "second", "third":
        for path in web.dates:
            web.write(path, word, OLD)
        web.crawl()
    assert web.refresh() == set()
    assert "found 7 that had changed under an old date" in web.said


def test_a_site_with_no_sitemap_says_so(serve, data):
    site = serve({"/": page("Home", "Welcome")})
    data.crawl(site.url())
    assert "has no sitemap or feed" in data.crawl(changed=True).notices[0]
    assert site.pages_asked == ["/"]


def test_an_unfinished_crawl_resumes_after_a_refresh(listed, data):
    web = listed(12)
    web.crawl()
    web.site.hits.clear()
    web.crawl(max_pages=8, expire_after=1)
    first_part = set(web.site.pages_asked)
    web.write("/0", "second", NEW)
    assert web.refresh(max_pages=8) == {"/0"}
    web.site.hits.clear()
    web.crawl(flags={"max_pages": 100}, expire_after=1)
    assert not set(web.site.pages_asked) & (first_part - {"/0"})
    assert len(data.stored(web.site)) == 14


def test_what_a_budget_keeps_out_stays_out(listed):
    web = listed(12)
    web.crawl(max_pages=5)
    assert web.refresh(max_pages=5) == set()
