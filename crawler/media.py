"""Which responses are read, and as what."""

from enum import StrEnum

MAX_SITEMAP_BYTES = 50 << 20  # as the sitemap protocol allows
XHTML = "application/xhtml+xml"


class Kind(StrEnum):
    """The values are the usual file extensions, which `filetype:` matches."""

    HTML = "html"
    PDF = "pdf"
    TEXT = "txt"
    MARKDOWN = "md"
    XML = "xml"  # perhaps a sitemap or feed


_BY_TYPE = {
    "text/html": Kind.HTML,
    XHTML: Kind.HTML,
    "application/pdf": Kind.PDF,
    "application/x-pdf": Kind.PDF,
    "text/markdown": Kind.MARKDOWN,
    "text/x-markdown": Kind.MARKDOWN,
    "text/xml": Kind.XML,
    "application/xml": Kind.XML,
    "application/rss+xml": Kind.XML,
    "application/atom+xml": Kind.XML,
}
_BY_ENDING = {"pdf": Kind.PDF, "txt": Kind.TEXT, "md": Kind.MARKDOWN, "markdown": Kind.MARKDOWN}
_VAGUE = ("", "text/plain", "application/octet-stream", "binary/octet-stream")

# Extensions that a page's URL seldom has. "js" is not one, as wikis have a page named "Node.js".
NEVER_PAGES = frozenset(
    "7z aac apk avi avif bmp bz2 css deb dmg doc docx eot epub exe flac gif gz ico iso jar jpeg "  # noqa: SIM905
    "jpg m4a mkv mov mp3 mp4 mpeg mpg msi odp ods odt ogg otf png ppt pptx rar rpm svg tar "
    "tgz tif tiff ttf wasm wav webm webp whl wmv woff woff2 xls xlsx xz zip zst".split()
)


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def ending(url: str) -> str:
    return url.partition("?")[0].rpartition(".")[2].lower()


def kind_of(url: str, content_type: str) -> Kind | None:
    media = media_type(content_type)
    if media not in _VAGUE:
        return _BY_TYPE.get(media)
    return _BY_ENDING.get(ending(url), Kind.TEXT if media == "text/plain" else None)
