"""Reads what a page says of itself, without the cost of a tree.

`scan` gathers it, as it is serialised: the start tags of the root, of every base and meta element
and of the head's own links, and each title's start tag and text. Links elsewhere do not count, as
anyone's comment could hold one.
"""

import re

from crawler.extract.scanned import unescaped

_ATTRIBUTE = re.compile(rb' ([^ ]+?)="([^"]*)"')
_TITLE = re.compile(rb"<title\b[^>]*>([^<]*)")


def tags(name: str, holding: str = "") -> re.Pattern[bytes]:
    """For `elements`: the start tags of this name in which `holding` matches, in any case."""
    return re.compile(f"<{name}(?= [^>]*(?i:{holding}))([^>]*)>".encode())


def elements(head: bytes, wanted: re.Pattern[bytes]) -> list[dict[str, str]]:
    """The attributes of each."""
    return [
        {name.decode(): unescaped(value).decode() for name, value in _ATTRIBUTE.findall(tag)}
        for tag in wanted.findall(head)
    ]


def title(head: bytes) -> str:
    found = _TITLE.search(head)
    return unescaped(found[1]).decode() if found else ""
