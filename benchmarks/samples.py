"""A generated file of each kind, at its usual size or a multiple of that."""

from collections.abc import Callable

import numpy as np

from benchmarks.scale import ranks, word
from tests import files

SECTIONS, PARAGRAPHS, WORDS = 100, 4, 50  # 20,000 words
PDF_PAGES, PDF_LINES, SLIDES, ROWS, COLUMNS = 50, 40, 30, 5000, 10

_chance = np.random.default_rng(0)


def words(count: int) -> str:
    return " ".join(map(word, ranks(_chance, count).tolist()))


def _prose(times: int, heading: str, paragraph: str) -> str:
    return "".join(
        heading.format(f"Part {number} {words(2)}")
        + "".join(paragraph.format(f"{words(WORDS)}.") for _ in range(PARAGRAPHS))
        for number in range(SECTIONS * times)
    )


def _rows(times: int) -> list[list[str]]:
    return [words(COLUMNS).split() for _ in range(ROWS * times)]


def _pdf(times: int) -> bytes:
    pages = (
        [(16, f"Part {number}"), *(words(10) for _ in range(PDF_LINES))]
        for number in range(PDF_PAGES * times)
    )
    return files.pdf(*pages)


def _pptx(times: int) -> bytes:
    numbers = range(SLIDES * times)
    order = "".join(f'<p:sldId id="{n}" r:id="s{n}"/>' for n in numbers)
    targets = (
        f'<Relationship Id="s{n}" Type="{files.REL}/slide" Target="{n}.xml"/>' for n in numbers
    )
    parts = {
        "ppt/presentation.xml": files.xml(f"<p:sldIdLst>{order}</p:sldIdLst>"),
        "ppt/_rels/presentation.xml.rels": f"<Relationships>{''.join(targets)}</Relationships>",
    }
    for number in numbers:
        slide = files.shape(f"Part {number}", "title") + files.shape(words(WORDS))
        parts[f"ppt/{number}.xml"] = files.xml(slide)
    return files.package("ppt/presentation.xml", parts)


def _odp(times: int) -> bytes:
    frame = "<draw:frame><text:p>{}</text:p></draw:frame>"
    slides = (f"<draw:page>{frame.format(words(WORDS))}</draw:page>" for _ in range(SLIDES * times))
    return files.opendocument("presentation", "".join(slides))


def _ods(times: int) -> bytes:
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = (
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>"
        for row in _rows(times)
    )
    table = f'<table:table xmlns:table="urn:table" table:name="A">{"".join(rows)}</table:table>'
    return files.opendocument("spreadsheet", f"<office:spreadsheet>{table}</office:spreadsheet>")


_HTML = "<h2>{}</h2>", "<p>{}</p>"
_DOCX = files.para("{}", "berschrift1"), files.para("{}")
_ODT = '<text:h text:outline-level="1">{}</text:h>', "<text:p>{}</text:p>"
KINDS: dict[str, Callable[[int], bytes]] = {
    "html": lambda times: f"<html><head></head><body>{_prose(times, *_HTML)}".encode(),
    "pdf": _pdf,
    "docx": lambda times: files.docx(_prose(times, *_DOCX)),
    "odt": lambda times: files.opendocument("text", _prose(times, *_ODT)),
    "pptx": _pptx,
    "odp": _odp,
    "xlsx": lambda times: files.xlsx(Stock=_rows(times)),
    "ods": _ods,
    "csv": lambda times: "\n".join(map(",".join, _rows(times))).encode(),
    "epub": lambda times: files.epub(_prose(times, *_HTML), ""),
    "md": lambda times: _prose(times, "## {}\n\n", "{}\n\n").encode(),
    "txt": lambda times: _prose(times, "{}\n\n", "{}\n\n").encode(),
    "py": lambda times: _prose(times, "def {}():\n", "    # {}\n").encode(),
}
