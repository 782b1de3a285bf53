import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.extract.html import extract

URL = "http://example.test/blog/post.html"
DAY, LATER = "2025-03-04", "2025-06-07"


def metadata(html):
    return extract(URL, html.encode(), "text/html; charset=utf-8").metadata


def script(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


def post(**properties):
    return {"@type": "BlogPosting", "datePublished": DAY} | properties


def entry(href, day):
    return f"<article><h2><a href={href}>A</a></h2><time datetime={day}></time></article>"


@pytest.mark.parametrize(
    "html",
    [
        script(post()),
        script([{"@type": "WebSite", "datePublished": LATER}, post()]),
        script({"@graph": [{"@type": "WebPage", "datePublished": LATER}, post()]}),
        script({"@type": "QAPage", "mainEntity": post(comment=post(datePublished=LATER))}),
        script([post(name="b", datePublished=LATER), post(name="a", url="post.html")]),
        script(post()) + f"<meta name=date content={LATER}>",
        f"<script type='application/ld+json'>{{,</script><meta name=DC.Date content={DAY}>",
        f"<meta name=date content={LATER}><meta property=article:published_time content={DAY}>",
        "<meta name=citation_publication_date content=2025/03/04>",
        f"<meta name=site-post-date content={DAY}><meta name=expiry-date content={LATER}>",
        f"<meta name=date content=0001-01-01><meta itemprop=datePublished content={DAY}>",
        f"<abbr class=published title={DAY}T00:00:00+00:00>Tuesday</abbr>",
        "<p>By me, <time>4 March 2025</time>",
        f"<time datetime={DAY}></time><ol class=comments><li><time datetime={LATER}></time></ol>",
        f"<time datetime={DAY}></time><aside><time datetime={LATER}></time></aside>",
        entry("post.html", DAY) + entry("other.html", LATER),
    ],
)
def test_a_pages_own_date_is_found(html):
    assert metadata(html) == {"published": DAY}


@pytest.mark.parametrize(
    "html",
    [
        script([post(name="a"), post(name="b")]),
        script({"@type": "ItemList", "itemListElement": [post()]}),
        script(post(datePublished="soon")),
        "<script type='application/ld+json'>" + "[" * 100_000 + "</script>",
        entry("other.html", DAY),
        f"<time datetime={DAY}></time><time datetime={LATER}></time>",
        f"<p>{'We will meet. ' * 20} <time datetime={DAY}>Then</time>",
        f"<table><td><time datetime={DAY}></time></table>",
        f"<template><meta name=date content={DAY}></template>",
    ],
    ids=range(9),
)
def test_other_dates_are_left(html):
    assert metadata(html) == {}


@pytest.mark.parametrize(
    "html",
    [
        script(
            {
                "@graph": [
                    post(dateModified=LATER, author=[{"@id": "#a"}, "Bo"], keywords="x, y"),
                    {"@type": "Person", "@id": "#a", "name": "Ann &amp; Co", "description": "Me"},
                ]
            }
        ),
        f"<meta name=dcterms.issued content={DAY}><meta property=og:updated_time content={LATER}>"
        "<meta name=citation_author content='Ann & Co'><meta name=citation_author content=Bo>"
        "<meta property=article:tag content=x><meta property=article:tag content=y>"
        "<meta name=keywords content=z><meta name=author content=https://social.test/ann>",
        f"<time datetime={DAY}></time>, updated <time datetime={LATER}></time>"
        "<a rel=author href=a>By Ann & Co</a><b itemprop=author><i itemprop=name>Bo</i>, cook</b>"
        "<a rel='category tag' href=x>x</a><i class=p-category>y</i>"
        "<aside><a rel=tag href=z>z</a></aside>",
    ],
    ids=["JSON-LD", "meta", "body"],
)
def test_each_way_gives_the_same_metadata(html):
    said = {"published": DAY, "modified": LATER, "author": ["Ann & Co", "Bo"], "tags": ["x", "y"]}
    assert metadata(html) == said


_KEYS = st.sampled_from(["@type", "@graph", "@id", "name", "url", "author", "description"])
_VALUES = st.recursive(
    st.sampled_from([None, 1, "", "Article", "\ud800\n\0", "http://["]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner),
)


@settings(deadline=None, max_examples=100)
@given(st.lists(st.dictionaries(_KEYS, _VALUES), max_size=3))
def test_any_json_gives_a_sound_document(nodes):
    document = extract(URL, script([post(**node) for node in nodes]).encode())
    assert document.text.decode().count("\n") == len(document.roles)
    assert all(document.metadata.values())
