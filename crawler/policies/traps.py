"""Endless URL spaces. A large space is no trap: the mark of one is a path of links along which
the URLs keep changing and the pages say nothing new."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import unquote

from crawler.policies.scope import Refusal
from orbcore.store.documents import Document

TRAP = "trap"
MAX_REPEATS = 5  # of one name in a URL

_NUMBER = re.compile(r"-?\d+")
_WORD = re.compile(r"[^\W\d]\w*")
_DATED = re.compile(
    r"(?<![a-z])(?:cal(?:endar)?|year|month|week|day|date)(?![a-z])|(?:19|20)\d\d[-/]\d\d?(?!\d)",
    re.IGNORECASE,
)


class Pattern(NamedTuple):
    """A kind of trap: a way in which one URL leads to the next for ever."""

    name: str
    continues: Callable[[str, str], bool]  # whether a URL's link goes on in the same way
    new_words: int  # that a page may have and still say nothing new, such as a month's name
    patience: int  # such pages in a row, after which its links are refused


def _folder(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[0] + "/"


def _deeper(url: str, link: str) -> bool:
    return _folder(link) != _folder(url) and link.startswith(_folder(url))


def _longer_query(url: str, link: str) -> bool:
    return link.partition("?")[0] == url.partition("?")[0] and link.count("=") > url.count("=")


def _renumbered(url: str, link: str) -> bool:
    return _NUMBER.sub("0", url) == _NUMBER.sub("0", link)


DEEPER = Pattern("ever deeper folders", _deeper, 0, 2)
LONGER = Pattern("an ever longer query", _longer_query, 0, 2)
CALENDAR = Pattern("an endless calendar", _renumbered, 3, 12)
COUNTER = Pattern("endless numbers", _renumbered, 0, 50)


def pattern_of(referrer: str, url: str, targets: bytes) -> Pattern | None:
    """How a page follows from its referrer, if in a way that might never end."""
    if _renumbered(referrer, url):
        return CALENDAR if _DATED.search(url) else COUNTER
    if _longer_query(referrer, url):
        return LONGER
    step = url[len(_folder(referrer)) :]
    if _deeper(referrer, url) and f"{_folder(url)}{step}\n".encode() in targets:
        return DEEPER
    return None


def says_nothing_new(pattern: Pattern, page: Document, referrer: Document) -> bool:
    words, known = (
        set(_WORD.findall(f"{d.title.decode()} {d.text.decode()}")) for d in (page, referrer)
    )
    if pattern.continues is not _renumbered:  # it may echo its own URL
        known.update(_WORD.findall(unquote(page.id.decode())))
    return len(words - known) <= pattern.new_words


def repetition(url: str) -> Refusal | None:
    """The same folders, or the same parameter, over and over."""
    if url.count("/") + url.count("&") <= MAX_REPEATS + 2:
        return None
    path, _, query = url.partition("?")
    folders = [name for name in path.split("/")[3:] if len(name) > 1 and not name.isdigit()]
    counts = Counter([*folders, *filter(None, query.split("&"))]).most_common(1)
    if counts and counts[0][1] > MAX_REPEATS:
        return Refusal(TRAP, f"a repeating {counts[0][0]!r}")
    return None
