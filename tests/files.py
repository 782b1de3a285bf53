"""Small files of each kind, written by hand as their specifications describe them."""

import io
import zipfile

OPC = "http://schemas.openxmlformats.org"
REL = f"{OPC}/officeDocument/2006/relationships"
NAMES = " ".join(
    f'xmlns:{prefix}="{REL if prefix == "r" else f"urn:{prefix}"}"'
    for prefix in ("w", "r", "a", "p", "mc", "dc", "office", "text", "draw", "meta", "xlink")
)
CORE = (
    "<dc:title>{}</dc:title><dc:creator>Ann Lee; Bo Chen</dc:creator>"
    "<w:keywords>hr, pay</w:keywords>"
    "<dc:created>2024-03-05T09:00:00Z</dc:created><dc:modified>2025-01-02T00:00:00Z</dc:modified>"
)


def zipped(parts):
    body = io.BytesIO()
    with zipfile.ZipFile(body, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return body.getvalue()


def xml(inside):
    return f"<root {NAMES}>{inside}</root>"


def related(**targets):
    """Each id is its kind, and any digit."""
    each = (
        f'<Relationship Id="{id}" Type="{REL}/{id.rstrip("12").replace("_", "-")}" Target="{to}"/>'
        for id, to in targets.items()
    )
    return (
        f'<Relationships xmlns="{OPC}/package/2006/relationships">{"".join(each)}</Relationships>'
    )


def package(main, parts, title=""):
    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "_rels/.rels": related(officeDocument=main, core_properties="docProps/core.xml"),
            "docProps/core.xml": xml(CORE.format(title)),
            **parts,
        }
    )


def para(text, style=""):
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>'


def docx(body, title=""):
    styles = (
        '<w:style w:styleId="Titel"><w:name w:val="Title"/></w:style>'
        '<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>'
        '<w:style w:styleId="Mine"><w:basedOn w:val="berschrift1"/></w:style>'
    )
    parts = {
        "word/document.xml": xml(body),
        "word/styles.xml": xml(styles),
        "word/footnotes.xml": xml(para("A footnote")),
        "word/_rels/document.xml.rels": related(
            styles="styles.xml", footnotes="/word/footnotes.xml", hyperlink="linked"
        ),
    }
    return package("word/document.xml", parts, title)


def shape(text, kind=""):
    return (
        f'<p:sp><p:nvSpPr><p:nvPr><p:ph type="{kind}"/></p:nvPr></p:nvSpPr>'
        f"<p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>"
    )


def pptx(first, second, notes):
    order = (
        '<p:sldIdLst><p:sldId id="1" r:id="slide2"/><p:sldId id="2" r:id="slide1"/></p:sldIdLst>'
    )
    parts = {
        "ppt/presentation.xml": xml(order),
        "ppt/_rels/presentation.xml.rels": related(slide1="s/a.xml", slide2="s/b.xml"),
        "ppt/s/b.xml": xml(first),
        "ppt/s/a.xml": xml(second),
        "ppt/s/_rels/a.xml.rels": related(notesSlide="../notes.xml"),
        "ppt/notes.xml": xml(notes),
    }
    return package("ppt/presentation.xml", parts, "PowerPoint Presentation")


def xlsx(**sheets):
    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    def sheet(rows):
        cells = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
        return f"<worksheet><sheetData>{cells}</sheetData></worksheet>"

    ids = dict(zip(sheets, ("worksheet1", "worksheet2"), strict=False))
    listed = "".join(f'<sheet name="{name}" sheetId="1" r:id="{id}"/>' for name, id in ids.items())
    parts = {
        "xl/workbook.xml": f"<workbook {NAMES}><sheets>{listed}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": related(
            **{id: f"worksheets/{id}.xml" for id in ids.values()}
        ),
        **{f"xl/worksheets/{ids[name]}.xml": sheet(rows) for name, rows in sheets.items()},
    }
    return package("xl/workbook.xml", parts)


def opendocument(kind, body, manifest=""):
    parts = {
        "mimetype": f"application/vnd.oasis.opendocument.{kind}",
        "content.xml": xml(f"<office:body>{body}</office:body>"),
        "meta.xml": xml(
            "<office:meta><meta:initial-creator>Zoë</meta:initial-creator></office:meta>"
        ),
        "META-INF/manifest.xml": xml(manifest),
    }
    return zipped(parts)


def epub(first, second):
    items = '<item id="a" href="a%20b.xhtml"/><item id="z" href="z.xhtml"/>'
    package = (
        f"<metadata><dc:title>A novel</dc:title></metadata><manifest>{items}</manifest>"
        '<spine><itemref idref="z"/><itemref idref="a"/></spine>'
    )
    parts = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": xml('<rootfile full-path="book/all.opf"/>'),
        "book/all.opf": xml(package),
        "book/z.xhtml": f"<html><head><title/></head><body>{first}</body></html>",
        "book/a b.xhtml": f"<html><body>{second}</body></html>",
    }
    return zipped(parts)


def pdf(*pages, info=""):
    """Each page is a list of lines, and a line may be a size and a text. None is a damaged page."""
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    objects.append(f"<<{info}>>")
    for lines in pages:
        sized = (line if isinstance(line, tuple) else (10, line) for line in lines or ())
        shown = " ".join(f"/F {size} Tf 0 {-1.2 * size} Td ({text}) Tj" for size, text in sized)
        stream = f"BT 20 700 Td {shown} ET"
        page = (
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {len(objects) + 2} 0 R"
            f"/Resources<</Font<</F {font}>>>>>>"
        )
        objects.append("null" if lines is None else page)
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
    body = "".join(f"{number} 0 obj {one} endobj\n" for number, one in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R/Info 3 0 R>>\n%%EOF".encode()
