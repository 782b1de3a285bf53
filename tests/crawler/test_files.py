"""Files that are not HTML: what is read of each, and that crawl, import and add agree."""

from pathlib import Path

import pytest

import orbseek
from crawler.extract.files import archives, content
from crawler.extract.files.bidi import Glyph, logical_order
from crawler.extract.response import read
from crawler.media import Kind, kind_of
from crawler.records import Download, FetchFailure, Reading
from orbcore.store.crawldb import unpack_document
from orbcore.store.documents import ROLE_BITS
from tests import corpus, files
from tests.crawler.test_importers import stored, write
from tests.files import para, shape
from tests.web import Reply, page

VAGUE = "application/octet-stream"
BOX = f"<w:txbxContent>{para('Boxed')}</w:txbxContent>"
WORD = files.docx(
    para("Leave policy", "Titel")
    + para("Sabbaticals", "Mine")
    + f"<w:p><w:r><w:t>Three mon</w:t><mc:Choice>{BOX}</mc:Choice><mc:Fallback>{BOX}</mc:Fallback>"
    "</w:r><w:del><w:r><w:t>no</w:t></w:r></w:del><w:r><w:rPr><w:vanish/></w:rPr><w:t>hid</w:t></w:r>"
    '<w:hyperlink r:id="hyperlink"><w:r><w:t>ths &lt;b></w:t></w:r></w:hyperlink></w:p>'
    f"<w:tbl><w:tr><w:tc>{para('Cell')}</w:tc></w:tr></w:tbl>",
    "Microsoft Word - Document1",
)
# By name: the body, the title, and the blocks, with a # for each level of a heading.
SAMPLES = {
    "a.docx": (
        WORD,
        "Leave policy",
        "#Leave policy/##Sabbaticals/Three months <b>/Boxed/Cell/A footnote",
    ),
    "Data rules.docx": (
        files.docx(para("Introduction", "Mine") + para("Scope", "Mine")),
        "Data rules.docx",
        "##Introduction/##Scope/A footnote",
    ),
    "a.pptx": (
        files.pptx(
            shape("All hands", "ctrTitle"),
            shape("Lisbon") + shape("Plans", "title") + shape("2", "sldNum"),
            shape("Smile"),
        ),
        "All hands",
        "#All hands/##Plans/Lisbon/Smile",
    ),
    "a.xlsx": (
        files.xlsx(Sheet1=[["Toner", 0.1 + 0.2, 12.0]], Costs=[["a &lt; b"]]),
        "a.xlsx",
        "Toner | 0.3 | 12/##Costs/a < b",
    ),
    "a.odt": (
        files.opendocument(
            "text",
            '<text:h text:outline-level="1">Fares</text:h><text:p>By<text:s/>train<text:note>'
            "<text:note-citation>1</text:note-citation>"
            "<text:p>Or bus</text:p></text:note>s</text:p>",
        ),
        "Fares",
        "##Fares/By trains/Or bus",
    ),
    "a.odp": (
        files.opendocument(
            "presentation",
            "<draw:page><draw:frame><text:p>Below</text:p></draw:frame>"
            '<draw:frame p:class="title"><text:p>Deck</text:p></draw:frame></draw:page>',
        ),
        "Deck",
        "#Deck/Below",
    ),
    "a.epub": (
        files.epub('<h2>One</h2><a href="z.xhtml">on</a>', "<p>Two"),
        "A novel",
        "##One/on/Two",
    ),
    "a.pdf": (
        files.pdf(
            [(20, "Boilers"), "They need care."],
            None,
            [(14, "Descaling"), "Do it yearly."],
            info="/Title(untitled)",
        ),
        "Boilers",
        "#Boilers/They need care./##Descaling/Do it yearly.",
    ),
    "a.csv": ('Name;Note\r\nZoë;"a; b"\r\n'.encode("cp1252"), "a.csv", "Name | Note/Zoë | a; b"),
    "a.md": (b"---\ntitle: 'Guide'\ntags:\n  - a\n  - b\n---\nText", "Guide", "Text"),
    "a.sh": (b"#!/bin/sh\n<html>", "a.sh", "#!/bin/sh/<html>"),
}


def document_of(name, body, **headers):
    result = read(
        Download(f"http://h.test/{name}", {"Content-Type": VAGUE, **headers}, body), Reading()
    )
    return result if isinstance(result, FetchFailure) else unpack_document(result.document)


def outline(document):
    blocks = document.visible_text.decode().splitlines()
    levels = document.roles or bytes(len(blocks))
    return "/".join(
        "#" * (role & ROLE_BITS) + block for block, role in zip(blocks, levels, strict=False)
    )


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_has_its_title_and_structure(name):
    body, title, blocks = SAMPLES[name]
    document = document_of(name, body)
    assert (document.title.decode(), outline(document)) == (title, blocks)
    assert document.metadata["filetype"] == name.rpartition(".")[2]


def test_files_have_links_pages_and_properties():
    word, slides, pdf, notes = (
        document_of(name, SAMPLES[name][0]) for name in ("a.docx", "a.pptx", "a.pdf", "a.md")
    )
    assert word.targets == b"http://h.test/linked\n"
    assert word.metadata | {"media_type": ""} == {
        "author": ["Ann Lee", "Bo Chen"],
        "tags": ["hr", "pay"],
        "published": "2024-03-05T09:00:00+00:00",
        "modified": "2025-01-02",
        "filetype": "docx",
        "media_type": "",
    }
    assert slides.fragments == b"page=1\npage=2\n"
    assert (pdf.fragments, pdf.metadata["unread_pages"]) == (b"page=1\npage=3\n", [2])
    assert notes.metadata["tags"] == ["a", "b"]
    assert not document_of("a.epub", SAMPLES["a.epub"][0]).targets


def test_crawl_import_and_add_read_the_same(data, serve):
    bodies = {name: body for name, (body, _, _) in SAMPLES.items()} | {"scan.pdf": files.pdf([])}
    replies = {
        f"/{name.replace(' ', '%20')}": Reply(body, type=VAGUE) for name, body in bodies.items()
    }
    assets = {f"/a.{one}": Reply("{}", type=VAGUE) for one in ("js", "json", "js.map", "bin")}
    site = serve({"/": page("Home", links=[*replies, *assets]), **replies, **assets})
    data.crawl(site.url())
    assert data.stored(site) == {"/", *replies}

    paths = [write(f"share/{name}", body) for name, body in bodies.items()]
    report = orbseek.import_documents("share", "imported", base_url=site.url())
    assert [notice.split(": ")[0] for notice in report.notices] == ["share/a.pdf", "share/scan.pdf"]
    contents = [paths[0].read_bytes(), *map(Path, paths[1:])]
    items = (
        {"url": site.url(path), "content": one} for path, one in zip(replies, contents, strict=True)
    )
    assert not orbseek.add(items, "added").bad
    crawled = {site.url(path): data.document(site.url(path)) for path in replies}
    for other in stored("imported"), stored("added"):
        assert {id: (one.title, outline(one)) for id, one in other.items()} == {
            id: (one.title, outline(one)) for id, one in crawled.items()
        }


@pytest.mark.parametrize(
    ("path", "declared", "kind"),
    [
        ("a.csv", "application/vnd.ms-excel", Kind.CSV),
        ("a.DOCX", "application/zip", Kind.DOCX),
        ("a.py", "text/html", Kind.HTML),
        ("a.ps1", "application/x-powershell", Kind.SOURCE),
        ("a.ts", "video/mp2t", None),
        ("get.php?file=a.zip", VAGUE, Kind.UNKNOWN),
        ("api", "application/json", None),
        ("a.js", "text/javascript", None),
    ],
)
def test_an_ending_counts_for_more_than_an_odd_type(path, declared, kind):
    assert kind_of(f"http://h.test/v1.2/{path}", declared) is kind


def test_a_download_is_known_by_its_bytes_and_named_by_its_header():
    named = {"Content-Disposition": "attachment; filename*=UTF-8''Gr%C3%BC%C3%9Fe.xlsx"}
    document = document_of("get?id=7", SAMPLES["a.xlsx"][0], **named)
    assert (document.title.decode(), document.url) == ("Grüße.xlsx", b"")
    assert document.metadata["filetype"] == "xlsx"


BOMB = '<!DOCTYPE r [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><r>&b;</r>'


@pytest.mark.parametrize(
    ("name", "body", "reason"),
    [
        ("a.docx", WORD[:-200], "damaged"),
        ("a.xlsx", files.zipped({"a": ""}), "damaged"),
        ("a.pdf", b"%PDF-1.4 nonsense", "damaged"),
        ("a.docx", files.docx("<w:p>"), "not well-formed"),
        ("a.docx", files.package("word/a.xml", {"word/a.xml": BOMB}), "entities"),
        ("a.docx", files.docx(para("a" * 60_000)), "unpacks to more"),
        ("a.xlsx", files.xlsx(Big=[["a" * 60_000]]), "unpacks to more"),
        ("a.csv", b"a,b\n" * 3000, "text is longer"),
        ("a.xlsx", archives.OLE + "EncryptedPackage\0".encode("utf-16-le"), "encrypted"),
        ("a.docx", archives.OLE, "old binary format"),
        ("a.odt", files.opendocument("text", "", "<encryption-data/>"), "encrypted"),
    ],
    ids=range(11),
)
def test_a_file_that_cannot_be_read_gets_a_reason(monkeypatch, name, body, reason):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 50_000)
    monkeypatch.setattr(content, "MAX_TEXT_LENGTH", 10_000)
    assert reason in document_of(name, body).detail


def test_what_versions_of_a_file_share_is_no_template():
    shared = para("Breakfast is included") + para("Leave", "Titel")
    versions = [document_of(f"{n}.docx", files.docx(para(f"Draft {n}") + shared)) for n in range(6)]
    orbseek.build(corpus.store(versions, "data"))
    with orbseek.open("data") as index:
        assert index.search("breakfast")


def test_a_broken_word_is_spelt_as_elsewhere_or_both_ways():
    lines = [
        "a well-known database, a well-",
        "known data-",
        "base, an opera-",
        "tion, a flood-",
        "proof",
    ]
    document = document_of("a.pdf", files.pdf(lines))
    assert document.text.decode().splitlines() == [
        "a well-known database, a well-known database, an operation, a floodproof",
        "flood-proof",
    ]


@pytest.mark.parametrize(
    ("parts", "wanted"),  # the parts as they are drawn from the left, each in reading order
    [
        (["שלום עולם"], "שלום עולם"),
        ([" וגם", "Open Office 9.5", "כולל "], "כולל Open Office 9.5 וגם"),
        ([" دولار", "12.50", "بسعر "], "بسعر 12.50 دولار"),
        (["The words ", "שלום עולם", " mean hello"], "The words שלום עולם mean hello"),
    ],
)
def test_right_to_left_text_is_put_in_reading_order(parts, wanted):
    drawn = "".join(part if part.isascii() else part[::-1] for part in parts)
    glyphs = [Glyph(letter, 5 * at, 5 * at + 5) for at, letter in enumerate(drawn)]
    assert logical_order(glyphs[1::2] + glyphs[::2], 10) == wanted
