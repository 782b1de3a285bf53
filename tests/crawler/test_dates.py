from tests.web import Reply, Site, page

OWN = '<meta property="article:published_time" content="2019-01-02">'


def feed(**dates):
    items = (
        f"<item><link>/{n}</link><pubDate>{date}</pubDate></item>" for n, date in dates.items()
    )
    return Reply(f"<rss><channel>{''.join(items)}</channel></rss>", type="text/xml")


def sitemap(**dates):
    urls = (f"<url><loc>/{n}</loc><lastmod>{date}</lastmod></url>" for n, date in dates.items())
    return Reply(f"<urlset>{''.join(urls)}</urlset>", type="text/xml")


def test_dates_come_from_the_page_then_from_lists_then_from_headers(data):
    day = "Tue, 03 Mar 2020 10:00:00 +0100"
    late = feed(own=day, fed=day)
    late.delay = 0.2  # its pages are stored by then
    routes = {
        "/": '<link rel=alternate type="application/rss+xml" href=/feed>'
        + page("Home", links=["own", "fed", "old"]),
        "/feed": late,
        "/sitemap.xml": sitemap(mapped="2021-05-06"),
        "/own": OWN + page("Own"),
        "/fed": page("Fed"),
        "/mapped": page("Mapped"),
        "/old": Reply(page("Old"), headers={"Last-Modified": "Sun, 06 Nov 1994 08:49:37 GMT"}),
    }
    with Site(routes) as site:

        def dates():
            data.crawl(site.url())
            return {path: data.document(site.url(path)).metadata for path in data.stored(site)}

        expected = {
            "/": {},
            "/own": {"published": "2019-01-02"},
            "/fed": {"published": "2020-03-03T10:00:00+01:00"},
            "/mapped": {"modified": "2021-05-06"},
            "/old": {"last_modified": "1994-11-06T08:49:37+00:00"},
        }
        assert dates() == expected
        revision = data.revision()
        assert dates() == expected
        assert data.revision() == revision

        routes["/feed"], routes["/fed"] = feed(), page("Fed", "Edited, after the feed forgot it")
        routes["/sitemap.xml"] = sitemap(mapped="2022-07-08")
        assert dates() == expected | {"/mapped": {"modified": "2022-07-08"}}


def test_a_sitemap_that_dates_everything_today_is_not_believed(data):
    routes = {f"/p{n}": page(f"Page {n}") for n in range(12)}
    listed = sitemap(**{path[1:]: "2024-02-03T04:05:06Z" for path in routes})
    with Site(routes | {"/sitemap.xml": listed}) as site:
        data.crawl(site.url("/sitemap.xml"))
        assert [data.document(site.url(path)).metadata for path in routes] == [{}] * 12
