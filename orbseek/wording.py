"""How things are put, both in the terminal and on the web page."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from searcher.hits import Hit


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {plural or noun + 's'}"


def is_web(url: str) -> bool:
    """Imported documents may have any URL, and one of another scheme could run as script."""
    return url.startswith(("http://", "https://"))


def marked(hit: Hit) -> Iterator[tuple[str, str]]:
    """The snippet, as pairs of plain text and the match after it."""
    at = 0
    for start, end in hit.highlights:
        yield hit.snippet[at:start], hit.snippet[start:end]
        at = end
    yield hit.snippet[at:], ""
