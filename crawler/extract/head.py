"""Reads what a page says of itself, without the cost of a tree.

`scan` gathers it, as it is serialised: the start tags of the root, of every base and meta element
and of the head's own links, and each title's start tag and text. Links elsewhere do not count, as
anyone's comment could hold one.
"""

import re

from crawler.extract.scanned import unescaped

_ATTRIBUTE = re.compile(rb' ([^ ]+?)="([^"]*)"')
_TITLE = re.compile(rb"<title\b[^>]*>([^<]*)")


def elements(head: bytes, name: bytes, *words: bytes) -> list[dict[str, str]]:
    """The attributes of those of this name that hold one of these words, in any case."""
    if not _holds(head, words):  # as on most pages
        return []
    return [
        {key.decode(): unescaped(value).decode() for key, value in _ATTRIBUTE.findall(tag)}
        for tag in re.findall(rb"<%b [^>]*>" % name, head)
        if _holds(tag, words)
    ]


def _holds(markup: bytes, words: tuple[bytes, ...]) -> bool:
    return any(map(markup.lower().__contains__, words))


def title(head: bytes) -> str:
    found = _TITLE.search(head)
    return unescaped(found[1]).decode() if found else ""
