"""Stored pages as Markdown, judged by what a Markdown parser makes of it."""

from html import escape
from textwrap import dedent

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

import orbseek
from crawler.extract.response import read as read_download
from crawler.records import Download, Reading
from orbcore.store.crawldb import unpack_document
from searcher.reading import as_markdown, found_for, read, sections
from searcher.reading.nodes import texts_in
from tests import files
from tests.corpus import SITE, html, invoke, store, text

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
GUIDE = """<h1>Guide</h1><p>Opening.
<h2 id=a>First</h2><p>Alpha.<h3>The inner part</h3><p id=inside>Beta.
<dl><dt id=Pool>class Pool<dd><p>A pool.<dl><dt id=size>size<dt id=len>len<dd>Its size.</dl>
<dt id=Tap>Tap<dd>A tap.</dl><p id=after>Afterwards.
<table><tr><td>Menu<td><h2 id=é>Second</h2><p>Gamma.</table><h2>The inner part</h2><p>Delta."""


def body_of(document, fragment=""):
    markdown = as_markdown(read(document, document.id.decode() + fragment))
    return markdown.partition("Source: ")[2].partition("\n\n")[2].rstrip("\n")


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        ("<ol start=9><li>a<ul><li>b</ul><li>c</ol>", "9. a\n   - b\n10. c"),
        ("<ul><li>a</li><ol><li>b</ol><li></ul>", "- a\n  1. b"),
        ("<ul><li><p>a<pre>x\n\n  y   z</pre></ul>", "- a\n\n  ```\n  x\n\n    y   z\n  ```"),
        ("<pre><div>a</div><div> ```</div></pre>", "````\na\n ```\n````"),
        ("<p>Call <code>a_b(*c)</code>, 2<sup>8</sup> times", "Call `a_b(*c)`, 2^8 times"),
        ("<blockquote><p>a<br>b<p>c</blockquote>", "> a  \n> b\n>\n> c"),
        ("<dl><dt>f(*a)<dd>Does it.</dl>", "**`f(*a)`**\n\nDoes it."),
        (
            "<table><tr><th colspan=2>A<th>B<tr><td rowspan=2>a|b<td><td>c<tr><td>d<td><p>e<p>f",
            "| A |  | B |\n| --- | --- | --- |\n| a\\|b |  | c |\n|  | d | e<br>f |",
        ),
        ("<table><tr><td><pre>1\n2</pre><td><pre>a\nb</pre></table>", "```\na\nb\n```"),
        ("<table role=presentation><tr><td>a<td>b<tr><td>c<td>d", "a\n\nb\n\nc\n\nd"),
        ("<nav><ul><li>Home</ul></nav><p>a<img alt=b><ul hidden id=x><li>c</ul>", "a\n\n- c"),
        ("<ul><li>" * 300 + "deep", "- deep"),
    ],
)
def test_markup_becomes_markdown(markup, markdown):
    assert body_of(html("/", markup)) == markdown


@pytest.mark.parametrize(
    ("fragment", "first", "last"),
    [
        ("#a", "Alpha.", "Menu"),
        ("#the-inner-part", "Beta.", "Menu"),
        ("#the-inner-part-1", "Delta.", "Delta."),
        ("#inside", "Beta.", "Menu"),
        ("#Pool", "**class Pool**", "Its size."),
        ("#size", "**size**", "Its size."),
        ("#Tap", "**Tap**", "A tap."),
        ("#after", "Afterwards.", "Menu"),
        ("#%C3%A9", "Gamma.", "Gamma."),
        ("#:~:text=Beta", "Opening.", "Delta."),
    ],
)
def test_a_fragment_gives_its_section(fragment, first, last):
    blocks = body_of(html("/", GUIDE, "Guide"), fragment)
    assert (blocks.split("\n\n")[0], blocks.split("\n\n")[-1]) == (first, last)


def test_a_page_with_no_structure_still_reads():
    old = html("/", GUIDE + "<ul><li>x</ul><pre>a\n b</pre>").with_structure("")
    assert body_of(old, "#size") == "**size**\n\n**len**\n\nIts size."
    assert body_of(old).endswith("Delta.\n\nx\n\n```\na\n b\n```")
    assert body_of(text("id", "# a\nb\n \nc")) == "\\# a  \nb\n\nc"


PIECES = [*"\\`*_~<>&[]()#-+=|:!1. a\n", "```", "<b>", "&lt;", "](x)", "1.", "[a]: b", "<br>"]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip)
PLACES = {
    "<p>{}": "p",
    "<p>a<br>{}": "br p",
    "<p>a <code>{}</code>": "code p",
    "<p>a<h2 id=a>a {} a</h2>": "h2 p",
    "<ul><li>{}": "li ul",
    "<pre>{}</pre>": "code pre",
    "<table><tr><th>a<th>a<tr><td>a<td>{}": "table tbody td th thead tr",
}


@settings(max_examples=60)
@given(TEXTS)
@example("- - -")
@example("[a]: b")
def test_crawled_text_stays_text(written):
    for place, tags in PLACES.items():
        document = html("/", place.format(escape(written)))
        shown = LexborHTMLParser(MARKDOWN.render(body_of(document))).body
        assert " ".join(sorted({one.tag for one in shown.css("body *")})) == tags
        assert shown.text().split() == document.text.decode().split()


def listed(words, level, style=1):
    numbering = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{style}"/></w:numPr>'
    return f"<w:p><w:pPr>{numbering}</w:pPr><w:r><w:t>{words}</w:t></w:r></w:p>"


def test_files_have_their_lists_and_tables():
    def body(name, data, fragment=""):
        page = read_download(Download(f"{SITE}/{name}", {}, data), Reading())
        return body_of(unpack_document(page.document), fragment)

    numbering = (
        '<w:abstractNum w:abstractNumId="7"><w:lvl w:ilvl="0"><w:numFmt w:val="decimal"/></w:lvl>'
        '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="7"/></w:num>'
    )
    steps = listed("a", 0) + listed("b", 1) + files.para("Then") + listed("c", 0)
    parts = {
        "word/document.xml": files.xml(steps),
        "word/numbering.xml": files.xml(numbering),
        "word/_rels/document.xml.rels": files.related(numbering="numbering.xml"),
    }
    assert body("a.docx", files.package("word/document.xml", parts)) == (
        "1. a\n   - b\n\nThen\n\n2. c"
    )
    slides = files.pptx(files.shape("One", "title"), files.shape("point", "obj"), "")
    assert body("a.pptx", slides, "#page=2") == "- point"
    items = "<text:list><text:list-item><text:p>a</text:p></text:list-item></text:list>"
    assert body("a.odt", files.opendocument("text", items)) == "- a"
    assert body("a.csv", b"Name,Days,Note\nAnn,,x | y\nBo,3,z\n") == (
        "| Name | Days | Note |\n| --- | --- | --- |\n| Ann |  | x \\| y |\n| Bo | 3 | z |"
    )
    source = dedent("""\
        1. a `b`

           ```
           c

           d
           ```

        | A | B |
        | --- | --- |
        | 1 | 2 |""")
    assert body("a.md", source.encode()) == source
    assert body("a.txt", b"a\n  *b*") == "```\na\n  *b*\n```"


def test_the_command_reads_what_may_be_shown():
    frame = "<div><p>Our footer is on every page of this site.</div>"
    pages = [html(f"/{n}", f"<h1>Page {n}</h1><p>Words {n}.{frame}") for n in range(6)]
    secret = html("/secret", "<h2 id=a>Plans</h2><p>Hidden words.")
    secret = secret.with_display_rules(secret.display_rules._replace(noarchive=True))
    evil = text("evil", "a\x1b[2J\u202eb", "\x1b]0;x")
    data = store([*pages, html("/guide", GUIDE + frame, "Guide"), secret, evil], "orbseek-data")
    orbseek.build()
    orbseek.remove([f"{SITE}/5"])
    index = orbseek.open(data)

    assert invoke("read", f"{SITE}/1").stdout == f"# Page 1\n\nSource: <{SITE}/1>\n\nWords 1.\n"
    unknown = invoke("read", f"{SITE}/guide#b")
    assert (unknown.returncode, unknown.stdout) == (2, "")
    assert "\n  #a  First\n" in unknown.stderr
    assert "not to show" in index.read(f"{SITE}/secret#a")
    assert sections(index.document(f"{SITE}/secret")) == []
    assert index.read("evil").replace("\n", "").isprintable()
    with pytest.raises(orbseek.OrbseekError, match="not in the index"):
        index.read(f"{SITE}/5")

    hit = index.search("delta")[0]
    assert index.read(hit.section_id).endswith("\n\nDelta.\n")
    found = found_for(index.searcher(), hit.id, "delta")
    for part in hit.part(), read(index.document(hit.id), "", found):
        marked = [
            span.text for one in texts_in(part.nodes) for span, is_match in one.marked() if is_match
        ]
        assert marked == ["Delta"]
