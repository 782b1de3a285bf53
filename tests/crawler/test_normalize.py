"""The short cut for well-formed source gives the documents that lexbor does, and so do the loops
when they are interpreted."""

import random

import pytest

from crawler.extract import html, loops
from crawler.extract.nesting_rules import TAGS_BY_RULE
from crawler.extract.normalize import normalize

TAGS = sorted({*" ".join(TAGS_BY_RULE.values()).split(), "my-tag", "path", "label", "DIV", "Td"})
COMMON = ["a", "b", "dd", "div", "h2", "li", "p", "pre", "span", "svg", "table", "td", "tr", "ul"]
TEXTS = [
    *["a", "bc", "é", "中", "¶", "[edit]", ">", '"', "'", "&", "&amp;", "&amp", "&lt;x", "&copy="],
    *["&notit;", "&nope;", "&fjlig;", "&#65;", "&#x1F600;"],
    *["&#0;", "&#150;", "&#xD800;", "&#10;", "&#65", "&#;", "&nbsp;", "\xa0", "\xad", "\x85", "\0"],
    *[" ", "\n", "\r\n", "\r", "\t", "\f", "<", "</", "<?x>", "<![CDATA[x]]>", "<!doctype html>"],
    *["<!--x-->", "<!-->", "<!--->", "<!--<p>--->", "<!--x--!>", "<!--", "-->", "<!--<script>"],
]
NAMES = ["href", "HREF", "id", "hidden", "alt", "class", "name", "content", "src", "=", 'a"b', "/"]
STARTS = [
    "<!doctype html><html lang=de><head><title>a &amp; b</title></head>\n<body>",
    "<html><!-- a --><head><base href=/b/><noscript><link rel=next href=n></noscript></head><body>",
    '<html><head><script type=application/ld+json>{"@type": "Article", "author": "A &amp; B"}'
    "</script><style>p {}</style></head><body>",
]


def attribute(chance):
    value = "".join(chance.choices([*TEXTS[:30], "#", "x/", "share"], k=chance.randrange(3)))
    form = chance.choice(['="{}"', '="{}"', "='{}'", " = {}", "={}", ""])
    return f" {chance.choice(NAMES)}{form.format(value)}"


def markup(chance, depth):
    """Mostly well-formed, with end tags left out, strays and odd characters."""
    parts = []
    for _ in range(chance.randrange(4)):
        tag, roll = chance.choice(chance.choice([TAGS, COMMON, COMMON])), chance.random()
        if roll < 0.35 or not depth:
            parts.append(chance.choice(chance.choice([TEXTS, TEXTS[:6]])))
        elif roll < 0.4:
            parts.append(chance.choice([f"</{tag}>", f"<{tag}/>"]))
        else:
            before = chance.choice(["<tr><td>", "<tbody><tr><th>", ""]) if tag == "table" else ""
            attributes = "".join(attribute(chance) for _ in range(chance.choice([0, 0, 1, 2])))
            end = f"</{tag}>" if roll < 0.85 else ""
            parts.append(f"<{tag}{attributes}>{before}{markup(chance, depth - 1)}{end}")
    return "".join(parts)


def page(seed):
    chance = random.Random(seed)
    start = chance.choice(STARTS)
    if seed % 10 == 0:
        start = start.replace("</head>", markup(chance, 2) + "</head>")
    return start + markup(chance, 4) + chance.choice(["", "</body></html>\n", "</body>x"])


def both_ways(source, patch):
    results = []
    for way in normalize, lambda source: None:
        patch.setattr(html, "normalize", way)
        parsed = html.parse("http://a.test/x/y", source, "text/html; charset=utf-8", "")
        results.append((parsed.document, parsed.base, parsed.hrefs, parsed.head))
    return results


def test_it_agrees_with_lexbor(monkeypatch):
    pages = [page(seed).encode() for seed in range(3000)]
    accepted = [source for source in pages if normalize(source)]
    assert len(accepted) > len(pages) / 3
    for source in accepted:
        quick, full = both_ways(source, monkeypatch)
        assert quick == full, source


def test_interpreted_loops_agree_with_compiled_ones(monkeypatch):
    sources = [page(seed).encode() for seed in range(300)]
    compiled = [html.extract("http://a.test/x/y", source) for source in sources]
    monkeypatch.setattr(loops, "interpreting", True)
    assert [html.extract("http://a.test/x/y", source) for source in sources] == compiled


@pytest.mark.parametrize(
    "body",
    [
        *["<b><p>a</b>", "<p><b>a<p>b", "<table>a", "<a><a>", "<i id=a id=b>", "<i id='"],
        *["<div>" * 300, "<pre><textarea>\n</textarea>"],
    ],
    ids=range(8),
)
def test_it_gives_up_where_the_parser_would_repair(body):
    assert normalize(f"{STARTS[0]}<ul><li>a<li>b</ul>".encode())
    assert normalize(f"{STARTS[0]}{body}".encode()) is None
