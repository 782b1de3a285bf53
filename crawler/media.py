"""Which responses are read, and as what."""

import codecs
import re
from enum import StrEnum

MAX_SITEMAP_BYTES = 50 << 20  # as the sitemap protocol allows
XHTML = "application/xhtml+xml"
UNREAD_PAGES = "unread_pages"  # in a PDF's metadata: the numbers of those that are damaged


class Kind(StrEnum):
    """But for the last two, the values are the usual file extensions, which `filetype:` matches."""

    HTML = "html"
    PDF = "pdf"
    TEXT = "txt"
    MARKDOWN = "md"
    XML = "xml"  # perhaps a sitemap or feed
    DOCX = "docx"
    XLSX = "xlsx"
    XLS = "xls"
    PPTX = "pptx"
    ODT = "odt"
    ODS = "ods"
    ODP = "odp"
    CSV = "csv"
    TSV = "tsv"
    EPUB = "epub"
    SOURCE = "source text"  # scripts, code, configuration and logs
    UNKNOWN = "unknown"  # only its bytes can tell


_OFFICE = "application/vnd.openxmlformats-officedocument"
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument"
# Each kind's media types, the usual one first.
MEDIA_TYPES = {
    Kind.HTML: ("text/html", XHTML),
    Kind.PDF: ("application/pdf", "application/x-pdf"),
    Kind.TEXT: ("text/plain",),
    Kind.MARKDOWN: ("text/markdown", "text/x-markdown"),
    Kind.XML: ("application/xml", "text/xml", "application/rss+xml", "application/atom+xml"),
    Kind.DOCX: (f"{_OFFICE}.wordprocessingml.document",),
    Kind.XLSX: (f"{_OFFICE}.spreadsheetml.sheet",),
    Kind.XLS: ("application/vnd.ms-excel",),
    Kind.PPTX: (f"{_OFFICE}.presentationml.presentation", f"{_OFFICE}.presentationml.slideshow"),
    Kind.ODT: (f"{_OPEN_DOCUMENT}.text", f"{_OPEN_DOCUMENT}.text-template"),
    Kind.ODS: (f"{_OPEN_DOCUMENT}.spreadsheet", f"{_OPEN_DOCUMENT}.spreadsheet-template"),
    Kind.ODP: (f"{_OPEN_DOCUMENT}.presentation", f"{_OPEN_DOCUMENT}.presentation-template"),
    Kind.CSV: ("text/csv", "application/csv", "text/comma-separated-values"),
    Kind.TSV: ("text/tab-separated-values",),
    Kind.EPUB: ("application/epub+zip",),
    Kind.SOURCE: ("text/plain", "application/x-sh", "application/x-shellscript", "application/sql"),
}
# JavaScript, JSON, CSS and XML are not source text here. On a site they are assets, or the data
# behind pages that are read anyway.
_ENDINGS = {
    Kind.PDF: "pdf",
    Kind.TEXT: "txt text rst adoc",
    Kind.MARKDOWN: "md markdown",
    Kind.DOCX: "docx docm dotx",
    Kind.XLSX: "xlsx xlsm xltx xlsb",
    Kind.XLS: "xls",
    Kind.PPTX: "pptx pptm ppsx potx",
    Kind.ODT: "odt ott",
    Kind.ODS: "ods ots",
    Kind.ODP: "odp otp",
    Kind.CSV: "csv",
    Kind.TSV: "tsv tab",
    Kind.EPUB: "epub",
    Kind.SOURCE: "awk bash bat c cc cfg clj cmake cmd cnf conf cpp cs cxx dart el erl ex f90 go "
    "gradle groovy h hpp hs ini java jl kt ksh lisp log lua m mk ml pl pm properties proto ps1 "
    "psm1 py r rb rs sas scala service sh sql swift tcl tex tf toml ts vb vbs yaml yml zsh",
}
_BY_TYPE = {media: kind for kind in reversed(MEDIA_TYPES) for media in MEDIA_TYPES[kind]}
_BY_ENDING = {one: kind for kind, endings in _ENDINGS.items() for one in endings.split()}

# Types that say only that a response is to be saved. Word's old type is also sent for new files.
_VAGUE = frozenset(
    "application/octet-stream binary/octet-stream application/binary application/download "  # noqa: SIM905
    "application/x-download application/force-download application/unknown application/msword "
    "application/vnd.ms-powerpoint".split()
)
# Endings that say nothing of a response: none, or that of a program on the server.
_NO_ENDING = ("", "action", "ashx", "asp", "aspx", "cfm", "cgi", "do", "jsp", "php")

# Extensions that a page's URL seldom has. "js" is not one, as wikis have a page named "Node.js".
NEVER_PAGES = frozenset(
    "7z aac apk avi avif bmp bz2 css deb dmg doc eot exe flac gif gz ico iso jar jpeg "  # noqa: SIM905
    "jpg m4a mkv mov mp3 mp4 mpeg mpg msi ogg otf png ppt rar rpm svg tar "
    "tgz tif tiff ttf wasm wav webm webp whl wmv woff woff2 xz zip zst".split()
)

_BINARY = re.compile(b"[\0-\x06\x0e-\x19\x1c-\x1f]")


def is_text(body: bytes) -> bool:
    return body.startswith((codecs.BOM_LE, codecs.BOM_BE)) or not _BINARY.search(body, 0, 4096)


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def ending(url: str) -> str:
    """The extension of a URL's last part or of a file's name, if it has one."""
    _, dot, extension = url.partition("?")[0].rpartition("/")[2].rpartition(".")
    return extension.lower() if dot else ""


def kind_of(url: str, content_type: str) -> Kind | None:
    """Servers give files every type there is, so an ending counts for more, unless the type is
    that of a page about the file, of a PDF made from it, or of a picture."""
    media = media_type(content_type)
    by_type = _BY_TYPE.get(media)
    if by_type in (Kind.HTML, Kind.XML, Kind.PDF) or media.startswith(("image/", "video/")):
        return by_type
    if kind := _BY_ENDING.get(ending(url)) or by_type:
        return kind
    if ending(url) not in _NO_ENDING:
        return None
    return Kind.UNKNOWN if media in _VAGUE or media.startswith("text/x-") else None
