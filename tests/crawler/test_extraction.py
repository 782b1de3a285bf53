import random
import struct
from html import escape
from urllib.parse import urldefrag, urljoin

import pytest
from bs4 import BeautifulSoup
from hypothesis import example, given, settings
from hypothesis import strategies as st

from crawler.extract.html import extract, parse
from crawler.urls import MAX_URL_LENGTH, resolve
from orbcore.store.documents import ASIDE, MAIN, NAVIGATION, NOFOLLOW, ROLE_BITS, Role

URL = "http://example.test/docs/page.html?q=1"


def read(html):
    return extract(URL, html.encode(), "text/html; charset=utf-8")


def blocks(document):
    return document.text.decode().split("\n")[:-1]


def links(document):
    targets = document.targets.decode().split("\n")
    return [
        (targets[target], document.text[start:end].decode(), flags)
        for target, start, end, flags in struct.iter_unpack("<4I", document.links)
    ]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<b>M</b>obile<wbr>s <i> and </i> more", ["Mobiles and more"]),
        ("a<div>b<p>c</p>d</div><div> </div>e<hr>f", list("abcdef")),
        ("<table><tr><td>a<td>b<tr><th>c</table><ul><li>d<li>e</ul>", list("abcde")),
        ("<br>a <br> <br>b<br>", ["a\rb"]),
        ("a<img src=x>b<button>c</button>d", ["a b c d"]),
        ("<pre>\nif x:\n\n    <b>y</b>  z\n</pre>", ["if x:\r    y z"]),
        ("<pre> a\n\t<i> </i>b<br>  c\n   </pre>d<pre>  </pre>e", [" a\r\t b\r  c", "d", "e"]),
        ("&lt;a&gt; &amp;amp; &nbsp; &eacute;&#x1F600;", ["<a> &amp; é😀"]),
        ("a\x01\x7f\x85b&shy;c\td", ["abc d"]),
        ("a<script>if (a<b) x='</p>'</script><style>p>b{}</style><!-- <p>x> -->b", ["ab"]),
        ("a<script><!-- w('<script></script>'); x() --></script>b", ["ab"]),
        ("a<template><p>x</p></template><b hidden>y</b><iframe><p>z</iframe>b", ["ab"]),
        ('a<i style="color: red; DISPLAY: none">x</i><img hidden>b', ["ab"]),
        ("<p hidden=until-found>a<p style='display:block'>b", ["a", "b"]),
        ("a<svg><title>x</title><input/><text>b</text></svg>c", ["a b c"]),
        ("<xmp><b>&amp;</xmp><textarea><i></textarea>", ["<b>&amp;", "<i>"]),
        ('<p title="a>b" =x y"z=1>a<b>b<p>c</b>d', ["ab", "cd"]),
        ("<div>" * 2000 + "deep", ["deep"]),
        ("", []),
    ],
)
def test_blocks_end_where_a_browser_breaks(html, expected):
    assert blocks(read(html)) == expected


def test_roles_and_landmarks():
    document = read(
        "<header>site</header><div role='x NAVIGATION'>menu</div><div class=nav>plain</div>"
        "<main><header><h1>title</h1></header><dl><dt><b>term</b><dd>sense</dl>"
        "<nav>toc</nav><pre>code</pre></main><section><footer><h6>end</h6></footer></section>"
        "<footer>legal</footer><ol class='x site-breadcrumbs'>path</ol><p class=has-breadcrumbs>all"
    )
    assert dict(zip(blocks(document), document.roles, strict=True)) == {
        "site": NAVIGATION,
        "menu": NAVIGATION,
        "plain": Role.BODY,
        "title": MAIN | Role.H1,
        "term": MAIN | Role.TERM,
        "sense": MAIN,
        "toc": MAIN | NAVIGATION,
        "code": MAIN | Role.CODE,
        "end": Role.H6,
        "legal": NAVIGATION,
        "path": NAVIGATION | ASIDE,
        "all": Role.BODY,
    }


@pytest.mark.parametrize(
    ("html", "role"),
    [
        ("<div role=tabpanel hidden><p>x</div>", Role.BODY),
        ("<tab-panel role=tabpanel hidden>x</tab-panel>", Role.BODY),
        ("<div class='faq accordionBody' style='display:none'>x</div>", Role.BODY),
        ("<div hidden id=S:0><h2>x</h2></div>", Role.H2),
        ("<table hidden><tr id=S:1><td>x</table>", Role.BODY),
        ("<body style='display: none'>x", Role.BODY),
        ("<a-b><template shadowrootmode=open><pre>x</pre></template></a-b>", Role.CODE),
        ("<div hidden><p>x</div>", ASIDE),
        ("<div hidden id=a role=dialog>x</div>", None),
        ("<div hidden id=cookie-notice>x</div>", None),
        ("<template><div hidden id=a>x</div></template>", None),
        ("<span hidden id=a>x</span>", None),
    ],
)
def test_what_is_closed_is_text_if_it_is_meant_to_be_opened(html, role):
    document = read(html)
    assert (blocks(document), [*document.roles]) == (([], []) if role is None else (["x"], [role]))


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<h2>Use<a href=#use>¶</a></h2>", ["Use"]),
        ("<h2><a href=#use><span>#</span></a> Use <a href=#use>🔗</a></h2>", ["Use"]),
        ("<h2>Use<a href=#use>&#8203;</a></h2><a href=#use>§</a><p>it", ["Use", "it"]),
        ("<h2>Use<span><i>[</i><a href=?e>edit</a> | <a href=?s>source</a>]</span></h2>", ["Use"]),
        ("<div><h2>Use</h2><span>[<a href=?e>править</a>]</span></div><p>it", ["Use", "it"]),
        ("<dt>f()<a href=f.py><span>[source]</span></a><a href=#f>¶</a>", ["f()"]),
        ("<h2><a href=#c>C#</a> <a href=#d>配置</a> <a href=#e>&amp;&amp;</a>", ["C# 配置 &&"]),
        ("<h2>for <a href=s>[bool]</a> <code>[options]</code></h2>", ["for [bool] [options]"]),
        ("<h2>Use</h2><p>See <sup>[<a href=n>note</a>]</sup>", ["Use", "See [note]"]),
        ("<h2><button>Why?</button></h2>", ["Why?"]),
    ],
)
def test_controls_are_no_part_of_a_heading(html, expected):
    assert blocks(read(html)) == expected


def test_alt_text_and_descriptions_end_the_text_as_asides():
    document = read(
        "<meta name=description content='Of\n&quot;birds&quot;'><meta name=keywords content='a,b'>"
        "<nav><img alt=logo></nav><h1><img alt=Owl>Birds</h1><a href=h><img alt=' A&amp;\nB'></a>"
        "<a href=o><img alt=Owl>owls</a><img alt=''><img alt=unseen hidden>"
    )
    assert blocks(document) == ["Birds", "owls", "Owl", "A& B", "a, b", 'Of "birds"']
    assert [*document.roles[2:]] == [ASIDE, ASIDE, ASIDE, ASIDE | Role.DESCRIPTION]
    assert [anchor for _, anchor, _ in links(document)] == ["A& B", "owls"]
    assert document.visible_text == b"Birds\nowls\n"


def test_fragments_point_at_their_text():
    document = read(
        "<p>é <span id='a&amp;b'>one</span> <a name=n id=n></a></p><h2 id=h>two</h2>"
        "<input name=field><p id=h>again<p id=''><b hidden id=gone>"
    )
    names = document.fragments.decode().split("\n")[:-1]
    offsets = struct.unpack(f"<{len(names)}I", document.fragment_offsets)
    found = {name: document.text[at : at + 3] for name, at in zip(names, offsets, strict=True)}
    assert found == {"a&b": b"one", "n": b"two", "h": b"two"}


def test_links_resolve_as_in_a_browser():
    document = read(
        "x<a href=' a b.html#top'> one <b>two</b> </a> <a href='?x=1&amp;y'><p>block</p></a>"
        "<a href='#self'>s</a><a href=''>s</a><a href='page.html?q=1'>s</a><a>none</a>"
        "<a href='mailto:a@b'>m</a><a href='javascript:x()'>j</a><a href='http://['>bad</a>"
        "<a rel='noopener UGC' href='//u:p@ÖL.test:80/..\\é'>out</a><a href='a%20b.html'></a>"
        "<b hidden><a href=/menu>menu</a></b><template><a href=/never>n</a></template>"
        "<iframe src=/frame></iframe><map><area href=/area></map><img src=/image>"
    )
    assert links(document) == [
        ("http://example.test/docs/a%20b.html", "one two", 0),
        ("http://example.test/docs/page.html?x=1&y", "block", 0),
        ("http://xn--l-0ga.test/%C3%A9", "out", NOFOLLOW),
        ("http://example.test/docs/a%20b.html", "", 0),
        ("http://example.test/menu", "", 0),
        ("http://example.test/frame", "", 0),
        ("http://example.test/area", "", 0),
    ]
    assert document.targets.count(b"\n") == 6


def test_link_elements_lead_to_sequels_and_translations_and_pass_nothing():
    document = read(
        "<link href=2 rel=next><link rel='PREV' href=0><link rel=alternate hreflang=de href=/de/>"
        "<link rel=stylesheet href=a.css><link rel=alternate href=feed><link hreflang=fr href=x>a"
    )
    paths = "docs/2", "docs/0", "de/"
    assert links(document) == [(f"http://example.test/{path}", "", NOFOLLOW) for path in paths]


def test_only_a_rendered_page_links_to_routes():
    body = b"<a href=#/b></a><a href=#!/c></a><a href=#top></a><a href=x#/d></a><a href=y#z></a>"
    rendered = parse("http://a.test/#/a/1", body, "", "", rendered=True).document
    assert rendered.targets.replace(b"http://a.test/", b"") == b"#/b\n#!/c\nx#/d\ny\n"
    assert extract("http://a.test/", body).targets == b"http://a.test/x\nhttp://a.test/y\n"


_STEPS = [*"/a-?:é\\ ", "../", "./", "b.c", "..", "_/", "%2e", "http:", "//b.test", "long" * 5]


def test_the_short_cuts_for_links_agree_with_the_url_parser():
    chance = random.Random(0)
    for url in "http://a.test/", "https://a.test:81/x//y/z.html?q=/1", URL:
        hrefs = ["".join(chance.choices(_STEPS, k=chance.randint(1, 6))) for _ in range(5000)]
        hrefs += ["a" * (MAX_URL_LENGTH - less) for less in range(30)]
        source = "".join(f'<a href="{href}">{number}</a>' for number, href in enumerate(hrefs))
        document = extract(url, source.encode(), "text/html; charset=utf-8")
        resolved = [(resolve(url, href), str(number), 0) for number, href in enumerate(hrefs)]
        wanted = [link for link in resolved if link[0] not in ("", url)]
        assert links(document) == wanted
        assert document.targets.decode().splitlines() == [*dict.fromkeys(to for to, *_ in wanted)]


def test_links_past_the_limit_are_left_out(monkeypatch):
    monkeypatch.setattr("crawler.extract.targets.MAX_TARGETS", 2)
    document = read("".join(f"<a href=/{name}>{name}</a>" for name in "abca"))
    assert document.targets == b"http://example.test/a\nhttp://example.test/b\n"
    assert [anchor for _, anchor, _ in links(document)] == ["a", "b", "a"]


def test_indentation_is_no_part_of_an_anchor():
    document = read("<pre>  <a href=a>é</a><a href=b>\n    é\n  </a></pre>")
    assert [anchor for _, anchor, _ in links(document)] == ["é", "é"]


def test_the_first_base_with_an_href_counts():
    document = read("<base target=x><base href=/v2/i><base href=/v3/><a href=a></a><a href=#></a>")
    assert document.targets == b"http://example.test/v2/a\nhttp://example.test/v2/i\n"


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<title> A\n&amp;\x01 B </title><h1>C</h1>", "A & B"),
        ("<title> </title><p>x<h2>First<br>heading</h2><h1>Second</h1>", "First heading"),
        ("<svg><title>Icon</title></svg>text", ""),
    ],
)
def test_title(html, title):
    assert read(html).title.decode() == title


def test_language_and_encoding():
    body = "<html lang=ru-RU><meta charset=windows-1251><p>Привет".encode("cp1251")
    document = extract(URL, body, "text/html", "de")
    assert (document.language, blocks(document)) == (b"ru-RU", ["Привет"])
    document = extract(URL, "<meta charset=utf-8>é".encode("latin-1"), "text/html;charset=l1", "fr")
    assert (document.language, blocks(document)) == (b"fr", ["é"])


def wrapped(children):
    inner = st.lists(children, max_size=4).map("".join)
    tags = st.sampled_from(["b", "span", "my-tag", "div", "section", "blockquote", "template"])
    return st.builds("<{0} title='a>\"b'>{1}</{0}>".format, tags, inner)


words = st.text('ab é中<>&"\n', max_size=6).map(escape)
anchors = st.builds("<a href='{}'>{}</a>".format, st.sampled_from(["x", "../y#z", "/?a"]), words)


@settings(deadline=None, max_examples=150)
@given(st.recursive(words | anchors | st.just("<br>"), wrapped, max_leaves=20))
def test_text_and_links_agree_with_beautiful_soup(html):
    soup = BeautifulSoup(f"<body>{html}</body>", "html.parser")
    for element in soup("template"):
        element.extract()
    for element in soup(["div", "section", "blockquote", "br"]):
        element.insert_before(" ")
        element.insert_after(" ")
    document = read(html)
    assert document.text.decode().split() == soup.get_text().split()
    assert [(target, anchor.split()) for target, anchor, _ in links(document)] == [
        (urldefrag(urljoin(URL, a["href"])).url, a.get_text().split()) for a in soup("a")
    ]


_PIECES = (
    "< > </ <!-- --> <? = \" ' & é \0 \n \t x <a <p <svg> <math> <table> <td> <pre> <br> </a> </p> "
    "<style> </style> <xmp> <plaintext> </plaintext> <select> <frameset> id= href= hidden "
    "<img alt= <meta name= content= class= <h1> [ ] # <time> datetime="
)


@settings(deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*_PIECES.split(" "), " "]), max_size=40).map("".join))
@example("<plaintext></plaintext>&éééé" + "<>" * 100)
@example("<svg><xmp><b id=x>&amp;é</b></xmp></svg>")
def test_any_markup_gives_a_sound_document(html):
    document = read(html)
    assert len(blocks(document)) == len(document.roles)
    for block, role in zip(blocks(document), document.roles, strict=True):
        unindented = block.lstrip(" \t") if role & ROLE_BITS == Role.CODE else block
        assert unindented and unindented == unindented.strip(" \r")
    offsets = [offset for (offset,) in struct.iter_unpack("<I", document.fragment_offsets)]
    assert len(offsets) == document.fragments.count(b"\n")
    assert [*offsets, len(document.text)] == sorted([*offsets, len(document.text)])
    for target, start, end, _ in struct.iter_unpack("<4I", document.links):
        assert target < document.targets.count(b"\n")
        assert start <= end <= len(document.text)
