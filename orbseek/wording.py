"""How things are put, both in the terminal and on the web page."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from searcher.hits import Hit, Results

MAX_TRAIL = 100  # a heading may be a function's whole signature
COMPILING = "Compiling the indexer. Only the first run waits for this."
COMPILED = "The indexer is compiled."


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {plural or noun + 's'}"


def is_web(url: str) -> bool:
    """Imported documents may have any URL, and one of another scheme could run as script."""
    return url.startswith(("http://", "https://"))


def section_of(hit: Hit) -> str:
    """The headings above its snippet, apart from those that its title has."""
    trail = " › ".join(heading for heading in hit.trail if heading not in hit.title)
    return trail if len(trail) <= MAX_TRAIL else trail[:MAX_TRAIL] + "…"


def notices_of(results: Results) -> list[str]:
    """All that a searcher should be told besides the hits."""
    if results.corrected:
        remarks = [f"No hits for {results.query}. Showing hits for: {results.corrected}"]
    elif not results.has_hits:
        remarks = [f"No hits for: {results.query}" if results.query else "No hits."]
    else:
        remarks = [f"Did you mean: {results.suggestion}"] if results.suggestion else []
    return [*results.notices, *remarks]


def marked(hit: Hit) -> Iterator[tuple[str, str]]:
    """The snippet, as pairs of plain text and the match after it."""
    at = 0
    for start, end in hit.highlights:
        yield hit.snippet[at:start], hit.snippet[start:end]
        at = end
    yield hit.snippet[at:], ""
