"""Session ids with names that could also mean a story or a conference's session, such as `sid`.

One is dropped only where a page shows that it does not matter: nearly all its links within the
site carry the same value, wherever they lead.
"""

import re
from collections import Counter

from crawler.urls import origin
from orbcore.store.documents import Document
from orbcore.store.links import retargeted, targets_of

MIN_SHARE = 0.8

_LONG_VALUE = re.compile(rb"=[\w-]{16}")  # a quick test, as it starts with a literal
_SUSPECT = re.compile(rb"(?<=[?&])(?:s|sid|sessid|session_?id)=[\w-]{16,}(?=&|$)", re.I | re.M)


def without_session(document: Document) -> Document:
    if not _LONG_VALUE.search(document.targets) or not (
        found := _SUSPECT.findall(document.targets)
    ):
        return document
    ((session, count),) = Counter(found).most_common(1)
    targets, site = targets_of(document), f"{origin(document.id.decode())}/".encode()
    paths = {target.partition(b"?")[0] for target in targets if session in target}
    inner = sum(target.startswith(site) for target in targets)
    if len(paths) < 2 or count < MIN_SHARE * inner or _names_the_page(document.id, session, paths):
        return document
    return retargeted(document, [_without(target, session) for target in targets])


def _names_the_page(url: bytes, parameter: bytes, paths: set[bytes]) -> bool:
    """A story may link only to its own print view and comments. A session goes home too."""
    return parameter in url and not any(re.search(rb"/(?:index\.\w+)?$", path) for path in paths)


def _without(url: bytes, parameter: bytes) -> bytes:
    place, _, query = url.partition(b"?")
    pairs = query.split(b"&")
    if parameter not in pairs:
        return url
    return b"?".join(filter(None, [place, b"&".join(one for one in pairs if one != parameter)]))
