"""Applications show each page in many ways. A crawl takes the pages, and soon leaves the views."""

import hashlib
from itertools import count
from random import Random
from urllib.parse import parse_qsl, urlsplit

import pytest

from crawler.policies.actions import acts_for_anyone
from crawler.records import VIEW
from crawler.settings import CrawlSettings
from crawler.trace import Trace
from orbcore.progress import Step
from tests.web import Reply, Site, redirect

NOINDEX = '<meta name="robots" content="noindex">'
WORDS = ["apple", "river", "stone", "window", "garden", "market", "winter", "candle", "bridge"]


def prose(seed):
    return " ".join(Random(str(seed)).choices(WORDS, k=14))


def html(title, text="", links=(), head="", rel=""):
    anchors = "".join(f'<li><a rel="{rel}" href="{to}">to {to}</a></li>' for to in links)
    return f"<title>{title}</title>{head}<p>{text}</p><ul>{anchors}</ul>"


def canonical(path):
    return f'<link rel="canonical" href="{path}">'


def sha(text):
    return hashlib.sha1(str(text).encode()).hexdigest()


def articles(view_of, view, rel="", size=60):
    """Articles that each link to one view of themselves."""

    def article(name):
        link = f'<a rel="{rel}" href="{view_of(name)}">more</a>'
        return html(name, prose(name)) + link

    names = [f"Topic_{a}_{b}" for a in WORDS for b in WORDS][:size]
    routes = {"/": html("Home", links=[f"/wiki/{name}" for name in names])}
    for name in names:
        routes[f"/wiki/{name}"] = article(name)
        routes[view_of(name)] = view(name, article(name))
    return routes


def number(name):
    return int(sha(name)[:5], 16)


VIEWS = {
    "noindex": (
        lambda n: f"/index.php?title={n}&action=history",
        lambda n, _: html(n, "", (), NOINDEX),
    ),
    "numbered": (
        lambda n: f"/wiki/{n}?replytocom={number(n)}",
        lambda n, a: canonical(f"/wiki/{n}") + a + "<p>Reply",
    ),
    "same": (lambda n: f"/wiki/{n}?layout=wide", lambda n, article: article),
    "canonical": (lambda n: f"/amp/wiki/{n}", lambda n, a: canonical(f"/wiki/{n}") + a + "<p>AMP"),
    "below": (lambda n: f"/wiki/{n}/print", lambda n, _: html(n, "", (), NOINDEX)),
    "tool": (lambda n: f"/wiki/Tool:Links/{n}", lambda n, _: html(n, "", (), NOINDEX)),
    "revision": (lambda n: f"/wiki/{n}?rev={number(n)}", lambda n, _: html(n, prose([n]))),
    "diff": (
        lambda n: f"/wiki/{n}?action=diff&to=3",
        lambda n, _: html(f"Changes to {n}", prose([n])),
    ),
    "old": (lambda n: f"/wiki/{n}/revisions/3", lambda n, _: html(f"{n}, as it was", prose([n]))),
    "commit": (lambda n: f"/wiki/{n}?at={sha(1)}", lambda n, _: html(n, prose([n]))),
    "redirect": (lambda n: f"/wiki/{n}?theme=dark", lambda n, _: redirect(f"/wiki/{n}", 302)),
    "error": (lambda n: f"/changes/wiki/{n}", lambda n, _: Reply("", 404)),
}


@pytest.mark.parametrize("kind", VIEWS)
def test_views_are_soon_left_alone_and_stay_so(data, kind):
    view_of, view = VIEWS[kind]
    routes = articles(view_of, view, rel="nofollow" if kind == "error" else "")
    pages = {"/", *(path for path in routes if path.count("/") == 2 and "?" not in path)}
    with Site(routes) as site:
        report = data.crawl(site.url())
        first = len(site.pages_asked) - len(pages)
        assert data.stored(site) == pages
        assert first <= 36
        assert any("Did not ask for" in notice for notice in report.notices)
        refused = next(iter(routes.keys() - site.pages_asked))
        trace = data.read(Trace.read, CrawlSettings(), site.url(refused))
        assert trace.reason == VIEW
        assert "kept giving" in trace.detail

        site.hits.clear()
        data.crawl()
        assert data.stored(site) == pages
        assert len(site.pages_asked) - len(pages) <= 2


def test_tabs_with_the_time_on_them_stay_out_on_later_runs(data):
    clock = count()

    def tab(name, _):
        def answer(hit):
            rows = f"<p>History of {name}<p>Made at {next(clock)}"
            return html("Wiki", rows, [f"{hit.path}?more=1"] * ("?" not in hit.path))

        return answer

    routes = articles(lambda name: f"/log/{name}", tab, size=80)
    with Site(routes | {"*": lambda hit: html(hit.path, prose(hit.path))}) as site:
        sizes = []
        for _ in range(3):
            site.hits.clear()
            data.crawl(site.url())
            sizes.append(len(data.stored(site)))
        assert (
            len([path for path in site.pages_asked if path[:5] == "/log/" and "?" not in path]) < 20
        )
        assert sizes[2] < sizes[0] + 10


def test_a_listed_url_is_fetched_though_a_link_had_queued_it(data):
    view_of, view = VIEWS["noindex"]
    routes = articles(view_of, view)
    name = "Topic_candle_apple"
    routes[view_of(name)] = html("A page after all", prose(1))
    routes["/"] += f'<a href="/wiki/{name}">last</a>'
    feed = '<link rel=alternate type="application/rss+xml" href="/feed">'
    routes[f"/wiki/{name}"] = feed + html(name, prose(name), [view_of(name)])
    entry = view_of(name).replace("&", "&amp;")
    routes["/feed"] = Reply(f"<rss><item><link>{entry}</link></item></rss>", type="text/xml")
    with Site(routes) as site:
        data.crawl(site.url())
        assert view_of(name) in data.stored(site)


def test_the_operator_can_have_every_view_fetched(data):
    routes = articles(*VIEWS["noindex"], size=30)
    with Site(routes) as site:
        data.crawl(site.url(), skip_views=False)
        assert set(site.pages_asked) == routes.keys()


def test_a_shape_that_begins_to_give_pages_is_opened_again(data):
    view_of, view = VIEWS["noindex"]
    with Site(articles(view_of, view)) as site:
        data.crawl(site.url())
        site.routes = articles(view_of, lambda name, _: html(f"History of {name}", prose([name])))
        data.crawl()
        assert data.stored(site) == site.routes.keys()


def test_a_crawl_that_resumes_still_fetches_the_views_that_it_had_refused(data):
    def stop_at_the_first_history(event):
        if isinstance(event, Step) and event.done > 60:
            raise KeyboardInterrupt

    view_of, view = VIEWS["noindex"]
    with Site(articles(view_of, view)) as site:
        data.crawl(site.url())
        changed = articles(view_of, lambda name, _: html(f"History of {name}", prose([name])))
        site.routes = changed | {"/wiki/Topic_apple_apple": Reply(delay=60)}  # so it cannot end
        data.crawl(progress=stop_at_the_first_history)
        assert data.status().outcomes["ignored"][VIEW]
        site.routes = changed
        data.crawl()
        assert data.stored(site) == site.routes.keys()


IDS = {
    "number": lambda n: f"/?id={n}",
    "script": lambda n: f"/show.php?lang=en&item={n}&view=full",
    "key": lambda n: f"/?issue=PROJ-{n}",
    "hash": lambda n: f"/doc?id={sha(n)}",
    "name": lambda n: f"/?name={WORDS[n % 9]}-{WORDS[n // 9]}",
    "short hash": lambda n: f"/?v={sha(n)[:11]}",
}
DUDS = {
    "noindex": lambda: html("Draft", "", (), NOINDEX),
    "alike": lambda: html("Shop", "Sold out."),
    "gone": lambda: Reply("", 404),
    "home": lambda: redirect("/", 302),
}


@pytest.mark.parametrize(
    ("id", "dud"),
    [
        *zip(IDS, [*DUDS, "noindex", "noindex"], strict=True),
        ("number", "alike"),
        ("hash", "noindex"),
    ],
)
def test_records_are_never_lost(data, id, dud):
    """They follow a run of useless ones, share a title, name the home page as canonical, and
    differ only in a number."""
    url_of, real = IDS[id], [30, 31, 47]
    routes = {"/": html("Shop", "Welcome", map(url_of, range(2, 50)))}
    routes |= {url_of(n): DUDS[dud]() for n in range(2, 50)}
    routes |= {url_of(n): html("Shop", f"Order {n}", (), canonical("/")) for n in real}
    with Site(routes) as site:
        data.crawl(site.url())
        assert data.stored(site) >= set(map(url_of, real))


def test_translations_and_versions_are_not_taken_for_views(data):
    def edition(folder):
        def view(name, article):
            is_own = name.endswith("winter_market")
            return html(name, "Anders") if is_own else canonical(f"/wiki/{name}") + article

        return lambda name: f"/{folder}/wiki/{name}", view

    for folder in "de", "2.0":
        with Site(articles(*edition(folder))) as site:
            data.crawl(site.url())
            assert f"/{folder}/wiki/Topic_winter_market" in data.stored(site)


def test_noindex_lists_that_lead_to_pages_are_followed_on_every_run(data):
    def view(name, _):
        is_way_in = number(name) % 3 == 0
        return html("List", "", [f"/post/{name}"] * is_way_in, NOINDEX)

    routes = articles(lambda name: f"/wiki/{name}?show=related", view)
    posts = {f"/post/{path[6:]}" for path in routes if path[6:] and "?" not in path}
    posts = {path for path in posts if number(path[6:]) % 3 == 0}
    with Site(routes | {path: html(path, prose(path)) for path in posts}) as site:
        for _ in range(2):
            data.crawl(site.url(), expire_after=1)
            assert data.stored(site) >= posts


def test_a_new_parameter_is_tried_though_others_on_its_path_gave_only_views(data):
    def script(hit):
        query = dict(parse_qsl(urlsplit(hit.path).query))
        if "open" in query:
            return html("Index", "", ["/?id=hidden"], NOINDEX)
        if "diff" in query:
            onward = [f"{hit.path}&style={word}" for word in WORDS if "style" not in query]
            return html("Diff", "", [*onward, "/?open=all"] if onward else [], NOINDEX)
        diffs = [] if query else [f"/?diff={word}" for word in WORDS[:4]]
        return html(hit.path, prose(hit.path), diffs)

    with Site({"*": script, "/robots.txt": Reply("", 404), "/sitemap.xml": Reply("", 404)}) as site:
        data.crawl(site.url())
        assert "/?id=hidden" in data.stored(site)
        assert len(site.pages_asked) < 4 * 9


@pytest.mark.parametrize("says_canonical", [True, False])
@pytest.mark.parametrize("titled", [True, False])
def test_filters_that_combine_come_to_an_end(data, says_canonical, titled):
    facets = {name: ["one", "two", "six"] for name in ("colour", "cloth", "size", "maker", "age")}

    def shop(hit):
        if hit.path.startswith("/product/"):
            return html(hit.path, prose(hit.path))
        chosen = dict(parse_qsl(urlsplit(hit.path).query))
        others = [chosen | {name: value} for name in facets for value in facets[name]]
        filters = ["/?" + "&".join(map("=".join, sorted(one.items()))) for one in others]
        found = Random(hit.path).sample(range(30), 8) if chosen else range(30)
        entries = "".join(
            f'<h2><a href="/product/{n}">Scarf {n}</a></h2><p>{prose(n)}</p><p>£{n}.50</p>'
            for n in found
        )
        menu = "".join(f'<a href="{to}">filter</a>' for to in filters)
        title = f"Scarves {' '.join(chosen.values()) * titled}"
        head = canonical("/") * says_canonical
        return f"<title>{title}</title>{head}{menu}<p>{len(found)} found</p>{entries}"

    with Site({"*": shop, "/robots.txt": Reply("", 404), "/sitemap.xml": Reply("", 404)}) as site:
        data.crawl(site.url())
        assert len([path for path in data.stored(site) if "/product/" in path]) == 30
        assert len(site.pages_asked) < 200  # of 1,024 combinations


@pytest.mark.parametrize("joint", ["/", "+"])
@pytest.mark.parametrize("head", ["", canonical("/shop/")])
def test_filters_in_paths_come_to_an_end(data, joint, head):
    def shop(hit):
        if not hit.path.startswith("/shop/") or "scarf" in hit.path:
            return html(hit.path, prose(hit.path))
        chosen = [word for word in hit.path[6:].split(joint) if word]
        more = [f"/shop/{joint.join([*chosen, word])}" for word in WORDS[:6] if word not in chosen]
        found = Random(hit.path).sample(range(30), 8) if chosen else range(30)
        entries = "".join(f'<p><a href="/shop/scarf{n}">Scarf {n}</a>' for n in found)
        return html("Scarves", "", more, head) + entries

    with Site({"*": shop, "/robots.txt": Reply("", 404), "/sitemap.xml": Reply("", 404)}) as site:
        data.crawl(site.url("/shop/"))
        assert len([path for path in data.stored(site) if "scarf" in path]) == 30
        assert len(site.pages_asked) < 200  # of 1,957


def test_searches_that_suggest_further_searches_come_to_an_end(data):
    def answer(hit):
        if not hit.path.startswith("/search"):
            return html(
                hit.path, prose(hit.path), ["/search?q=tea", *(f"/a{n}" for n in range(20))]
            )
        found = Random(hit.path).sample(range(20), 5)
        entries = "".join(f'<p><a href="/a{n}">A{n}</a><p>{prose(f"/a{n}")}' for n in found)
        return html(f"Results: {hit.path}", "", [f"{hit.path}+{word}" for word in WORDS]) + entries

    with Site({"*": answer, "/robots.txt": Reply("", 404), "/sitemap.xml": Reply("", 404)}) as site:
        data.crawl(site.url(), max_pages=500)
        assert len(site.pages_asked) < 200


def test_a_git_browser_gives_its_current_files_and_few_old_ones(data):
    commits, names = [sha(n) for n in range(15)], [f"{a}{b}" for a in WORDS for b in "xyz"]

    def script(hit):
        query = dict(parse_qsl(urlsplit(hit.path).query, separator=";"))
        at = query.get("at", "HEAD")
        if name := query.get("file"):
            return html(f"File {name}", prose([name, at]))
        files = [f"/git?file={name};blob={sha([name, at])};at={at}" for name in names]
        return html("Tree", "", [*(f"/git?at={commit}" for commit in commits), *files])

    with Site({"*": script, "/robots.txt": Reply("", 404), "/sitemap.xml": Reply("", 404)}) as site:
        data.crawl(site.url("/git"), scope="host")
        assert len([path for path in data.stored(site) if "HEAD" in path]) == len(names)
        assert len(site.pages_asked) < 4 * len(names)  # of 16 times as many


def test_a_token_in_every_link_costs_few_requests_and_no_page(data):
    tokens, paths = count(), [f"/p{n}" for n in range(40)]

    def answer(hit):
        token, path = sha(next(tokens))[:12], urlsplit(hit.path).path
        at = paths.index(path) if path in paths else 0
        menu = "".join(f'<a href="{to}?_r={token}">go</a>' for to in paths[max(at - 3, 0) : at + 3])
        return html(path, prose(path)) + f"{menu}<footer>Made in 0.{next(tokens)} s</footer>"

    with Site({"*": answer, "/robots.txt": Reply("", 404), "/sitemap.xml": Reply("", 404)}) as site:
        for _ in range(3):
            site.hits.clear()
            data.crawl(site.url())
            assert sorted(urlsplit(one).path for one in data.stored(site)) == sorted(["/", *paths])
            assert len(site.pages_asked) < 170  # there are 41 pages, and no end of URLs


def test_a_canonical_link_is_believed_unless_it_is_plainly_wrong(data):
    body = "".join(f"<p>{prose(n)}</p>" for n in range(20))
    to_post = canonical("/post")
    routes = {
        "/post": f"<title>Post</title><h1>Post</h1>{body}",
        "/printed": f"<title>Print: Post</title>{to_post}<h1>Post</h1>{body}<p>Page 1 of 1",
        "/offer": f"<title>Post</title>{to_post}<h1>Post</h1>{body}<p>From the newsletter",
        "/post?page=2": f"<title>Post</title>{to_post}<h1>Post</h1>{body}<p>{prose('more')}",
        "/other": f"<title>Other</title>{to_post}<h1>Other</h1>{body}",
        "/de": f"<html lang=de><title>Post</title>{to_post}<h1>Post</h1>{body}<p>Hallo",
        "/lost": f"<title>Lost</title>{canonical('/nowhere')}",
    }
    with Site({"/": html("Home", links=routes), **routes}) as site:
        data.crawl(site.url())
        assert routes.keys() - data.stored(site) == {"/printed", "/offer"}


@pytest.mark.parametrize(
    ("path", "nofollow", "acts"),
    [
        ("/?add-to-cart=7", False, True),
        ("/cart/add/7", False, True),
        ("/shop?add_to_wishlist=7", False, True),
        ("/index.php?title=Tea&action=edit", False, True),
        ("/posts/7/upvote", False, True),
        ("/posts/7/like", True, True),
        ("/?delete=7", True, True),
        ("/man.cgi?cmd=kill", False, False),
        ("/questions/7/delete-file", False, False),
        ("/docs/cart/add", False, False),
        ("/git/merge", True, False),
        ("/index.php?action=view&id=7", False, False),
    ],
)
def test_links_that_act_for_a_visitor(path, nofollow, acts):
    assert acts_for_anyone(f"https://example.org{path}", nofollow) == acts


def test_a_nofollow_command_is_not_followed_but_other_nofollow_links_are(data):
    links = (
        '<a rel=nofollow href="/?p=7&x">Add to basket</a><a rel=nofollow href="/terms">Terms</a>'
    )
    with Site({"/": html("Home") + links, "/terms": html("Terms")}) as site:
        data.crawl(site.url())
        assert site.pages_asked == ["/", "/terms"]


@pytest.mark.parametrize("tag", ["nofollow", "noindex"])
def test_robots_tags_that_empty_a_crawl_are_reported_and_can_be_overridden(data, tag):
    head = f'<meta name="robots" content="{tag}">'
    routes = {"/": html("Home", "", ["/a"], head), "/a": html("A", "", (), head)}
    with Site(routes | {"/start": html("Start", "", ["/"], head * (tag == "nofollow"))}) as site:
        site.routes |= {f"/{n}": html(n, "", (), head) for n in range(25)}
        site.routes["/a"] = html("A", "", [f"/{n}" for n in range(25)], head)
        host = site.origin.removeprefix("http://")
        report = data.crawl(site.url("/start"), scope="host")
        assert any(f'ignore_{tag} = ["{host}"]' in notice for notice in report.notices)
        data.crawl(**{f"ignore_{tag}": ("example.org",)})
        assert data.stored(site) == {"/start"}
        data.crawl(**{f"ignore_{tag}": (host,)})
        assert data.stored(site) == site.routes.keys()
