"""Pages that repeat other pages: listings that quote them, and records that are nearly alike."""

from itertools import permutations

from tests.corpus import found, html, index_of
from tests.searcher.test_rescoring import filler

ENTRIES = {  # by site: how its listings show a post
    "cut": "<h2><a href={url}>{title}</a></h2><p>By <a href=/list0>Sam</a><p>{cut} …",
    "whole": "<h2><a href={url}>{title}</a></h2><p>{opening}<h3>More</h3><p>{rest}",
    "card": "<a href={url}><h3>{title}</h3><p>{cut}</p></a>",
    "plain": "<div><a href={url}>{title}</a></div><div>{cut}...</div>",
    "more": "<h2>{title}</h2><p>{cut} <a href={url}>Read more</a>",
}


def blog(site, posts):
    banner = "<h1><a href=/list0>Crumbs</a></h1>"
    menu = "<nav>" + "".join(f"<a href=/list{n}>Tag {n}</a> " for n in range(5)) + "</nav>"
    entries = []
    for n in range(posts):
        opening, rest = f"It began with {site}x{n}. {filler(f'{site}{n}', 40)}", filler(n, 200)
        title, url = f"Making {site}y{n}", f"http://{site}.test/post{n}"
        body = f"<h2>{title}</h2><p><a href=/list1>Tag 1</a><p>{opening}<h3>More</h3><p>{rest}"
        yield html(url, banner + menu + body, title)
        parts = {"url": url, "title": title, "opening": opening, "cut": opening[:150], "rest": rest}
        entries.append(ENTRIES[site].format(**parts))
    for n in range(5):
        own = f"<h2><a href=//away.test>Away</a></h2><p>Only here: {site}z{n} {filler(n, 9)}"
        shown = entries[n : n + (3 if posts < 9 else 4)] if n else entries
        yield html(f"http://{site}.test/list{n}", banner + menu + "".join(shown) + own, f"Tag {n}")


def test_a_post_ranks_above_the_listings_that_quote_it():
    sizes = dict.fromkeys(ENTRIES, 12) | {"whole": 5}  # so few that its excerpts look like template
    index = index_of([page for site, size in sizes.items() for page in blog(site, size)])
    for site, size in sizes.items():
        for n in range(size):
            for query in f"{site}x{n}", f"{site}y{n}", f"began with {site}x{n}":
                assert found(index, query)[0] == f"http://{site}.test/post{n}", query
        assert found(index, f"{site}z2") == [f"http://{site}.test/list2"]


def test_records_stay_apart_and_their_copies_do_not():
    def record(url, title, heading, volts):
        return html(url, f"{heading}<p>{volts} volt<p>{url[1]}drill {filler(url[1], 300)}", title)

    pages = [html(f"/other{n}", f"<h1>Shop</h1>{filler(n)}") for n in range(20)]
    for n in range(3):
        pages += [
            record(f"/a/{n}", f"Drill DX{n}00", "", n),
            record(f"/b?id={n}", "Shop", f"<h1>Shop</h1><h2>Drill DX{n}00</h2>", n),
            record(f"/c/{n}/specs", f"Drill DX{n}00", "", n),
            record(f"/d/{n}", f"Drill DX{n}00", f"<h1>Drill DX{n}00</h1>", n),
            record(f"/d/{n}?print", f"Print: Drill DX{n}00", f"<h1>Drill DX{n}00</h1>", n),
        ]
    index = index_of(pages)
    for kind, copies in {"a": 0, "b": 0, "c": 0, "d": 1}.items():
        assert [len(hit.copies) for hit in index.search(f"{kind}drill")] == [copies] * 3, kind


def test_a_table_sorted_several_ways_is_one_hit_and_no_template():
    rows = [f"<p><a href=/{name}.zip>{name}.zip</a>" for name in ("lathe", "saw", "awl", "file")]
    views = [
        html(f"/pub?sort={n}", "".join(order), "Index")
        for n, order in enumerate(permutations(rows))
    ]
    assert [len(hit.copies) for hit in index_of(views).search("lathe")] == [23]


def test_a_short_post_that_links_to_its_tags_is_no_listing():
    def post(n):
        return "".join(
            f"<p>zebra{n} {filler(9 * n + t, 9)} <a href=/tag{t}>t</a>" for t in range(3)
        )

    entries = "".join(f"<h2><a href=/{n}>Post {n}</a></h2>{post(n)}" for n in range(4))
    pages = [html(f"/{n}", f"<h1>Post {n}</h1>{post(n)}") for n in range(4)]
    pages += [html(f"/tag{t}", f"<h1>Tag {t}</h1>{entries}") for t in range(3)]
    index = index_of([*pages, *(html(f"/other{n}", filler(n)) for n in range(9))])
    assert [found(index, f"zebra{n}")[0] for n in range(4)] == ["/0", "/1", "/2", "/3"]
