"""A generation's pages, as the documents that `mapping` describes."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from hashlib import blake2b
from typing import Any, NamedTuple
from zlib import crc32

import msgspec
import numpy as np

from indexer.analysis.terms import analysed_as
from orbcore.dates import parse_date
from orbcore.store.documents import Document
from orbcore.store.generations import Generation
from orbcore.store.layout import Field
from orbcore.store.metadata import DATES, DESCRIPTION, LAST_MODIFIED, Metadata, date_of
from orbcore.store.removals import Removals
from orbcore.versions import recency, without_version
from orbseek.opensearch.sections import asides_of, sections_of
from orbseek.opensearch.state import State
from searcher.readers.columns import Columns
from searcher.readers.names import MAX_ANCHORS, Name, Names
from searcher.readers.pages import Pages
from searcher.scoring.filters import BUILT_IN_FIELDS, Filters
from searcher.snippets.outlines import url_of

MAX_KEY_BYTES = 512  # OpenSearch's limit for an _id
MAX_FILTERS, MAX_FILTER_LENGTH = 1000, 256
LEAST_RANK = 1e-6  # a rank feature must be positive
_NOT_FILTERS = {*DATES, DESCRIPTION, *BUILT_IN_FIELDS}

_encode = msgspec.json.encode


class Outgoing(NamedTuple):
    key: str
    state: State
    fields: dict[str, Any]

    def as_json(self) -> bytes:
        return _encode(self.fields | {"state": _encode(self.state).decode()})


class Documents:
    def __init__(self, generation: Generation, removals: Removals) -> None:
        self._generation, self._pages = generation, Pages(generation, removals)
        self._names = Names(generation)
        self._live = np.flatnonzero(~self._pages.removed).tolist()
        self.keys = [key_of(self._pages.id(page)) for page in self._live]
        self._built_in, self._outdated = _built_in_filters(generation), _outdated(self._pages)

    def __iter__(self) -> Iterator[Outgoing]:
        return map(self._outgoing, self._live, self.keys, strict=True)

    def language(self, earlier: str | None) -> str:
        """The language that most pages are analysed in. A change means a new index, so the
        `earlier` choice stays while it has half as many pages as the commonest."""
        sizes = Counter[str]()
        for language, size in self._pages.language_sizes.items():
            sizes[analysed_as(language)] += size
        commonest = max(sizes, key=sizes.__getitem__, default="en")
        return earlier if earlier and 2 * sizes[earlier] >= sizes[commonest] else commonest

    def _outgoing(self, page: int, key: str) -> Outgoing:
        generation, document = self._generation, self._pages.document(page)
        facts, text = self._facts(page, document), self._text(page, document)
        slugs, anchors = (self._names.of(page, field) for field in (Field.URL, Field.ANCHORS))
        # Scaled so that the mean is 1 in every data folder, whatever its size.
        rank = max(round(self._pages.pagerank(page) * len(self._pages), 4), LEAST_RANK)
        inlinks = round(generation["inlinks"].item(page), 1)

        # The text is encoded once, both for its digest and to be sent.
        encoded = {name: msgspec.Raw(_encode(value)) for name, value in text.items()}
        exact = _encode([facts, [slug.terms for slug in slugs]])
        stored = _encode([generation["page_hashes"].item(page), generation.manifest["recipe"]])
        state = State(
            content=_digest(exact, *encoded.values()),
            source=_digest(exact, stored),
            size=sum(map(len, encoded.values())),
            rank=rank,
            inlinks=inlinks,
            # Sorted, so that of two anchor texts with the same terms, the commoner stays.
            anchors=dict(sorted((crc32(one.terms.encode()), _weight(one)) for one in anchors)),
            cut=min(map(_weight, anchors)) if len(anchors) >= MAX_ANCHORS else 0,
        )
        signals = {
            "slug": [slug.text for slug in slugs],
            "anchors": [one.text for one in anchors for _ in range(_weight(one))],
            "pagerank": rank,
            "inlinks": inlinks,
            "prose": round(generation["prose"].item(page) / 255, 2),
        }
        return Outgoing(key, state, facts | encoded | signals)

    def _facts(self, page: int, document: Document) -> dict[str, Any]:
        """The fields in which any change has the page sent again."""
        pages, metadata, rules = self._pages, document.metadata, document.display_rules
        date = parse_date(date_of(metadata)) if pages.is_dated(page) else None
        metadata.pop(LAST_MODIFIED, None)  # a deployment changes it on every page
        if rules.nosnippet:
            metadata.pop(DESCRIPTION, None)
        built_in = [values[own[page]] for values, own in self._built_in if own[page]]
        facts = {
            "id": pages.id(page),
            "url": url_of(document),
            "title": document.title.decode(),
            "lang": pages.language(page),
            "date": date,
            "expires": rules.unavailable_after,
            "meta": metadata,
            "filters": [*built_in, *_filters(metadata)][:MAX_FILTERS],
            "group": key_of(pages.id((pages.group(page) or [page])[0])),
            "outdated": page in self._outdated,
        }
        return {name: value for name, value in facts.items() if value}

    def _text(self, page: int, document: Document) -> dict[str, Any]:
        """Where a site forbids showing it, the text is indexed but cannot be read back."""
        sections = sections_of(document, self._pages.sections(page))
        asides = {"asides": asides_of(document)}
        if document.display_rules.hides_text:
            return asides | {"unshown": [f"{one.heading}\n{one.text}" for one in sections]}
        return asides | {"sections": sections}


def key_of(id: str) -> str:
    """A page's _id."""
    encoded = id.encode()
    return id if len(encoded) <= MAX_KEY_BYTES else blake2b(encoded, digest_size=16).hexdigest()


def _weight(anchor: Name) -> int:
    """How often an anchor text is repeated in its field: once more each time its links double."""
    return anchor.uses.bit_length()


def _outdated(pages: Pages) -> set[int]:
    """The pages that have a newer version in their group."""
    versions = defaultdict(list)
    for page, group in pages.groups.items():
        url = pages.id(page).encode()
        versions[group[0], without_version(url)].append((recency(url), page))
    return {page for own in versions.values() for _, page in sorted(own)[:-1]}


def _built_in_filters(generation: Generation) -> list[tuple[list[str], memoryview]]:
    """For each field, its `name:value` texts after an empty one, and which each page has."""
    filters, found = Filters(generation, Columns(generation)), []
    for name in BUILT_IN_FIELDS:
        column = filters.column(name)
        numbers = range(len(column.edges) - 1)
        own = np.zeros(generation.documents, np.uint32)
        own[column.pages] = np.repeat(numbers, np.diff(column.edges)) + 1
        texts = (f"{name}:{column.value(number)}"[:MAX_FILTER_LENGTH] for number in numbers)
        found.append((["", *texts], own.data))
    return found


def _filters(metadata: Metadata) -> Iterator[str]:
    for name, given in metadata.items():
        for value in given if isinstance(given, list) else [given]:
            text = f"{name}:{value if isinstance(value, str) else json.dumps(value)}"
            if name not in _NOT_FILTERS and len(text) <= MAX_FILTER_LENGTH:
                yield text


def _digest(*parts: Any) -> str:
    return blake2b(b"".join(parts), digest_size=8).hexdigest()
