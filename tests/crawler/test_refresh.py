"""`--changed`: only what sitemaps and feeds say is new, changed or gone."""

import gzip
import itertools
from datetime import date

import pytest

from crawler.frontier.stamps import forget_stamps
from crawler.settings import Login
from orbcore.progress import Step
from orbcore.store.crawldb import CrawlDb
from orbcore.store.pages import PageStore
from tests.web import Reply, page, redirect, robots

OLD, NEW, NEWER = "2020-01-01T10:00:00Z", "2020-02-02T10:00:00Z", "2020-02-02T10:00:01Z"
FEED_LINK = '<link rel=alternate type="application/atom+xml" href="{}">'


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

    def feed(self, dates):
        """The same dates in Atom, by path."""
        entries = (
            f'<entry><link href="{path}"/><updated>{dates[path]}</updated></entry>'
            for path in dates
        )
        return Reply(f"<feed>{''.join(entries)}</feed>", type="application/atom+xml")

    def split(self, count):
        """Make the sitemap an index of so many parts. Returns the paths in each."""
        parts = {f"/part{n}.xml": [*self.dates][n::count] for n in range(count)}
        self.site.routes |= dict.fromkeys(parts, lambda hit: self.sitemap(parts[hit.path]))
        self.site.routes["/sitemap.xml"] = lambda hit: xml(
            "sitemapindex",
            "sitemap",
            [(self.site.url(part), max(map(self.dates.get, parts[part]))) for part in parts],
        )
        return parts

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


def test_a_page_that_is_renamed_is_stored_under_its_new_url(listed, data):
    web = listed(6)
    web.crawl()
    web.site.routes["/longer"], web.dates["/longer"] = (
        web.site.routes.pop("/0"),
        web.dates.pop("/0"),
    )
    assert web.refresh() == {"/0", "/longer"}
    assert data.stored(web.site) == {"/", "/unlisted", *web.dates}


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
    parts = web.split(12)
    web.crawl()
    web.write("/3", "second", NEW)
    web.write("/4", "second", NEW)
    parts["/part4.xml"].append(parts["/part3.xml"].pop())  # a page that moves has not changed
    assert web.refresh() == {"/part3.xml", "/part4.xml", "/3", "/4"}
    assert web.refresh() == set()


def test_a_feed_tells_of_news_but_not_of_what_it_forgets(listed, data):
    web = listed(3)
    del web.site.routes["/sitemap.xml"]
    web.site.routes["/"] = FEED_LINK.format("/feed") + page("Home", "Welcome", ["0"])
    web.site.routes["/0"] = FEED_LINK.format("/0/comments") + web.site.routes["/0"]
    web.site.routes["/0/comments"] = web.feed({"/0#first": OLD, "/0#second": NEW})
    web.site.routes["/feed"] = lambda hit: web.feed(web.dates)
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


@pytest.mark.parametrize("budget", ["max_pages", "max_pages_per_host"])
def test_what_a_budget_keeps_out_stays_out(listed, budget):
    web = listed(12)
    web.crawl(**{budget: 5})
    assert web.refresh(**{budget: 5}) == set()


@pytest.mark.parametrize("dates", [(NEW, OLD), ("2020/2/2", "1580637600")], ids=["back", "odd"])
def test_any_other_date_is_a_change(listed, dates):
    web = listed(4)
    web.crawl()
    for stamp in dates:
        web.write("/0", stamp, stamp)
        assert web.refresh() == {"/0"}


def test_an_index_that_gives_only_days_hides_no_second_change_today(listed):
    web, today = listed(12, date="2020-01-01"), date.today().isoformat()
    parts = web.split(12)
    web.write("/0", "first", today)
    web.crawl()
    web.write("/new", "first", today)
    parts["/part0.xml"].append("/new")
    assert web.refresh() == {"/part0.xml", "/new"}


def test_a_new_page_gets_the_date_that_its_sitemap_gives(listed, data):
    web = listed(3)
    web.crawl()
    web.write("/new", "first", "2021-05-06")
    web.refresh()
    assert data.document(web.site.url("/new")).metadata == {"modified": "2021-05-06"}


def test_a_feed_that_one_inner_page_names_is_read(listed):
    web, news = listed(0), {"/log#2": NEW, "/log#1": OLD, "/post": OLD}
    web.site.routes |= {"/": page("Home", links=["log"]), "/post": page("Post")}
    web.site.routes |= {"/log": FEED_LINK.format("/feed"), "/feed": lambda hit: web.feed(news)}
    web.crawl()
    news = {"/log#3": NEWER} | news  # several entries may be parts of one page
    assert (web.refresh(), web.said) == ({"/feed", "/log"}, "")


def test_a_feeds_first_dates_do_not_discredit_a_sitemap(listed):
    web = listed(6)
    web.site.routes["/"] = FEED_LINK.format("/feed") + page("Home")
    web.site.routes["/feed"] = web.feed(web.dates)
    web.crawl()
    for path in web.dates:
        web.write(path, "second", NEW)
    web.crawl()
    assert (web.refresh(), web.said) == ({"/feed"}, "")


def test_urls_that_redirect_stand_for_their_pages(listed, data):
    web = listed(30)
    for path in web.dates:
        web.site.routes |= {f"{path}/": web.site.routes[path], path: redirect(f"{path}/")}
    web.crawl()
    assert (web.refresh(), web.said) == (set(), "")
    del web.dates["/0"], web.site.routes["/0/"]
    assert (web.refresh(), web.report.removed) == ({"/0/"}, 1)
    web.dates = dict.fromkeys(web.dates, NEW)
    assert len(web.refresh()) == 2 * 20
    assert "worthless" in web.said


def test_a_sitemap_of_another_origin_is_reported(listed):
    web = listed(0)
    web.site.routes["/sitemap.xml"] = xml("urlset", "url", [("https://live.test/", OLD)])
    web.crawl()
    web.refresh()
    assert "list none of its stored pages" in web.said


def test_a_sitemap_that_vanishes_drops_no_page(listed):
    web = listed(8)
    web.site.routes["/map.gz"] = Reply(gzip.compress(web.sitemap(web.dates).body.encode()))
    web.site.routes |= {"/robots.txt": robots("Sitemap: /map.gz"), "/sitemap.xml": Reply("", 404)}
    web.crawl()
    assert (web.refresh(), web.said) == ({"/map.gz"}, "")
    web.site.routes["/robots.txt"] = robots("")
    assert web.refresh() == set()
    assert "has no sitemap or feed" in web.said


def test_a_login_that_has_ended_fails_the_refresh(listed):
    web = listed(8)
    logins = {web.site.origin: Login(token="a-token")}
    web.crawl(logins=logins)
    web.site.routes = {"*": redirect("/login", 302), "/login": "Log in", "/robots.txt": robots("")}
    for _ in range(2):
        assert web.refresh(logins=logins) == set()
        assert "the login failed" in web.report.seeds[0].error


def test_a_site_that_is_down_is_not_said_to_lack_a_sitemap(listed, data):
    web = listed(0)
    for path in "/a/", "/b/":
        web.write(path, "first", OLD)
    data.crawl(*map(web.site.url, web.dates))
    assert (web.refresh(), web.said) == (set(), "")
    web.site.routes = {"*": Reply(status=503)}
    web.refresh()
    assert "robots.txt unavailable" in web.said
    assert "sitemap" not in web.said


def test_a_seed_that_never_works_costs_the_others_nothing(listed):
    web = listed(6)
    web.site.routes["/map.xml"] = web.site.routes["/sitemap.xml"]
    web.site.routes["/robots.txt"] = robots("Sitemap: /map.xml")
    web.site.routes["/sitemap.xml"] = web.site.after("/map.xml", Reply("", 404))
    web.crawl()
    web.write("/0", "second", NEW)
    assert web.refresh(seeds=(web.site.url("/typo/"),)) == {"/typo/", "/map.xml", "/0"}


def test_a_refresh_that_is_stopped_keeps_what_it_has_done(listed):
    web = listed(40)
    web.crawl()
    for path in web.dates:
        web.write(path, "second", NEW)
    good, count = dict(web.site.routes), itertools.count()
    for path in web.dates:
        web.site.routes[path] = lambda hit: good[hit.path] if next(count) < 35 else Reply(delay=60)

    def interrupt(event):
        if isinstance(event, Step) and event.done == 35:
            raise KeyboardInterrupt

    web.refresh(progress=interrupt)
    web.site.routes = good
    assert (len(web.refresh()), web.said) == (5, "")
    assert all("second" in web.text(path) for path in web.dates)


def test_a_folder_with_no_stamps_gets_them_from_its_first_refresh(listed, data):
    """An earlier release leaves it so, and so does a first crawl that is killed."""
    web, recent = listed(10), {f"/{n}" for n in range(8)}
    web.dates |= dict.fromkeys(recent, date.today().isoformat())
    web.crawl()
    with PageStore(data.folder, write=True) as pages, pages.transaction(write=True) as txn:
        for path in web.dates:
            forget_stamps(CrawlDb(pages, txn), web.site.url(path))
    assert (web.refresh(), web.said) == (recent, "")
    del web.dates["/8"]
    web.write("/9", "second", NEW)
    assert web.refresh() == {"/8", "/9"}
