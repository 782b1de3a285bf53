"""The words of each page's URL, or of its id where that is a path."""

import re
from urllib.parse import unquote_to_bytes

import numpy as np

from indexer.shard import Shard
from indexer.strings.spans import Spans
from orbcore.store.layout import Array

MAX_PATH_BYTES = 300

_ORIGIN = re.compile(rb"[a-z]+://[^/]*")
_ENDINGS = set(b"htm html shtm shtml xhtm xhtml php asp aspx jsp md markdown rst txt pdf".split())
_FOLDER_PAGES = b"/index", b"/default", b"/README"
_ROUTE = re.compile(rb"/?#(?:!/?|/)")  # of a single-page app
_NAMES = re.compile(rb"(?:^|&)[^=&]*=")
_SPACED = bytes(32 if byte in b"/._-&+:" or byte < 32 else byte for byte in range(256))


def path_words(shard: Shard) -> tuple[Array, Spans, Spans]:
    """The pages that have a path, the words of each one's, and those of its last part."""
    urls = shard.urls()
    if ord("/") not in urls.joined().data:
        return np.zeros(0, int), urls[:0], urls[:0]
    found = {page: _words(url) for page, url in enumerate(urls.tolist()) if b"/" in url}
    whole, last = zip(*found.values(), strict=True)
    return np.fromiter(found, int), Spans.of(list(whole)), Spans.of(list(last))


def _words(url: bytes) -> tuple[bytes, bytes]:
    """A query's values stand for the last part, as in `view.php?title=Leave`."""
    url = url[:MAX_PATH_BYTES]
    if b"#" in url:
        url = _ROUTE.sub(b"/", url)
    origin = _ORIGIN.match(url)
    path, _, query = url[origin.end() if origin else 0 :].partition(b"#")[0].partition(b"?")
    path = path.removesuffix(b"/")
    while (parts := path.rpartition(b"."))[1] and parts[2] in _ENDINGS:
        path = parts[0]
    if path.endswith(_FOLDER_PAGES):
        path = path.rpartition(b"/")[0]
    values = query and _NAMES.sub(b" ", query)
    return _spaced(path + values), _spaced(values or path.rpartition(b"/")[2])


def _spaced(text: bytes) -> bytes:
    text = (unquote_to_bytes(text) if b"%" in text else text).translate(_SPACED)
    return text if text.isascii() else text.decode(errors="ignore").encode()
