"""Which site each page is on, and which pages are only versions or copies of others."""

import re
from typing import Any, NamedTuple

import numpy as np

from indexer.corpus.filetypes import filetypes_of
from indexer.shard import Shard
from indexer.strings.spans import Spans
from indexer.strings.table import StringTable, hashes
from orbcore.jit import compiled
from orbcore.store.documents import WITHOUT_FLAGS
from orbcore.store.layout import Array
from orbcore.versions import version_key

_FIRST_HEADING = re.compile(b"[\x01-\x06]")
_ENDINGS = re.compile(rb"(?:\.(?:html?|md|pdf|rst|txt))+$")
COLON, SLASH = b":/"


class Sites(NamedTuple):
    names: list[str]  # origins; pages with no URL make one site, whose name is empty
    numbers: Array  # each page's site
    filetype_names: list[str]
    filetypes: Array  # each page's, as an index into those
    distinct: Array  # whether it is a web page, and the first of its versions
    namesakes: Array  # whether another web page has its title
    comparable: Array  # the pages that may be copies of others
    version_keys: Array  # for each of those, a hash of its URL without version numbers
    titles: Array  # one of its title
    file_names: Array  # and one of its site, its folder's name, and its own name without endings
    formats: Array  # a number that is equal for pages of one file type

    def comparable_in(self, shard: Shard) -> Array:
        start, end = np.searchsorted(self.comparable, [shard.span.start, shard.span.stop])
        return self.comparable[start:end] - shard.first


def sites_of(shards: list[Shard]) -> Sites:
    table, types, columns = StringTable(), StringTable(), []
    for shard in shards:
        urls, filetypes = shard.urls(), filetypes_of(shard)
        web = _comparable(shard, filetypes)
        origins = Spans(urls.data, urls.starts, urls.ends.copy())
        _cut_to_origin(origins.data, origins.starts, origins.ends)
        own_urls, own_titles = urls[web].tolist(), shard.column("title")[web].tolist()
        versionless = map(version_key, own_urls, own_titles, strict=True)
        stems = map(_file_name, own_urls, filetypes[web].tolist(), strict=True)
        columns.append(
            (
                table.add(origins),
                types.add(filetypes),
                shard.first + web,
                hashes(Spans.of(list(versionless))),
                hashes(_headlines(shard, web)),
                hashes(Spans.of(list(stems))),
                shard.column("roles").lengths[web] > 0,
            )
        )
    numbers, type_numbers, pages, version_keys, titles, file_names, is_html = map(
        np.concatenate, zip(*columns, strict=True)
    )

    distinct, namesakes = np.zeros((2, len(numbers)), bool)
    distinct[pages[is_html][np.unique(version_keys[is_html], return_index=True)[1]]] = True
    _, title_numbers, counts = np.unique(titles, return_inverse=True, return_counts=True)
    namesakes[pages] = (counts[title_numbers] > 1) & (titles != hashes(Spans.of([b""])))
    names, type_names = ([name.decode() for name in one.strings.tolist()] for one in (table, types))
    return Sites(
        names, numbers, type_names, type_numbers, distinct, namesakes,
        pages, version_keys, titles, file_names, type_numbers[pages] * 2 + is_html,
    )  # fmt: skip


def _comparable(shard: Shard, filetypes: Spans) -> Array:
    """The pages that may be copies of others: web pages, and files that a site links to."""
    urls = shard.urls()
    endings = shard.data[np.maximum(urls.ends[:, None] + np.arange(-4, 0), 0)].view("S4")[:, 0]
    is_file = (filetypes.lengths > 0) | np.isin(endings, (b".txt", b".pdf"))
    is_fetched = shard.data[urls.starts] == ord("h")
    return np.flatnonzero(is_file & is_fetched | (shard.column("roles").lengths > 0))


def _file_name(url: bytes, filetype: bytes) -> bytes:
    """The same for `/guide/setup.html` and `/sources/guide/setup.rst.txt`."""
    parts = _ENDINGS.sub(b"", url.removesuffix(b"." + filetype)).split(b"/")
    return b"/".join([*parts[2:3], *parts[-2:]])


def _headlines(shard: Shard, pages: Array) -> Spans:
    """Each page's title. Where a whole site has one title, its first heading tells pages apart."""
    texts = shard.column("text")[pages]
    headlines = shard.column("title")[pages].tolist()
    for page, roles in enumerate(shard.column("roles")[pages].tolist()):
        if heading := _FIRST_HEADING.search(roles.translate(WITHOUT_FLAGS)):
            text = texts.data[texts.starts[page] : texts.ends[page]].tobytes()
            headlines[page] += text.split(b"\n", heading.end())[heading.start()]
    return Spans.of(headlines)


@compiled
def _cut_to_origin(data: Any, starts: Any, ends: Any) -> None:
    for url in range(len(starts)):
        at = starts[url]
        while at < ends[url] and data[at] != COLON:
            at += 1
        if at + 2 >= ends[url] or data[at + 1] != SLASH or data[at + 2] != SLASH:
            ends[url] = starts[url]
            continue
        at += 3
        while at < ends[url] and data[at] != SLASH:
            at += 1
        ends[url] = at
