"""The hashes by which builds are compared, and an index with its page store."""

import re

import numpy as np

from indexer.shard import Shard
from indexer.strings.spans import NEWLINE, Spans
from indexer.strings.table import hashes
from orbcore.store.documents import HEADER, Declaration, Document
from orbcore.store.layout import Array, offsets
from orbcore.store.metadata import LAST_MODIFIED

_ENTRY = re.compile(rb'("%b":(?<=[{,]"%b":)"[^"]*")' % ((LAST_MODIFIED.encode(),) * 2))
_DECLARATIONS_LENGTH = 4 * Document._fields.index("declarations")  # its place in the header


def page_hashes(shard: Shard) -> Array:
    """They leave out `last_modified`, which a deployment changes on every page of a site: each is
    of the document as it would be packed without it."""
    starts, ends = shard.edges[0] - HEADER.size, shard.edges[-1]
    cut = _last_modified(shard)
    if not cut.lengths.any():
        return hashes(Spans(shard.data, starts, ends))
    edges = offsets(ends - starts - cut.lengths)
    data = np.empty(edges[-1], np.uint8)
    Spans(shard.data, starts, cut.starts).copy_to(data, edges)
    Spans(shard.data, cut.ends, ends).copy_to(data, edges[:-1] + cut.starts - starts)
    lengths = (shard.column("declarations").lengths - cut.lengths).astype("<u4").view(np.uint8)
    data[edges[:-1, None] + _DECLARATIONS_LENGTH + np.arange(4)] = lengths.reshape(-1, 4)
    return hashes(Spans.cut(data, edges))


def _last_modified(shard: Shard) -> Spans:
    """Each page's entry, with the punctuation that only it needs."""
    found = shard.declared(Declaration.METADATA).search(_ENTRY)
    pages = np.flatnonzero(found.lengths)
    starts, ends, lines = (
        found.starts[pages],
        found.ends[pages],
        shard.column("declarations")[pages],
    )
    is_first, is_last = shard.data[starts - 1] == ord("{"), shard.data[ends] == ord("}")
    starts, ends = starts - (is_last | ~is_first), ends + is_first
    for _ in range(Declaration.METADATA):  # empty lines at the end are left out
        starts -= (ends == lines.ends) & (shard.data[starts - 1] == NEWLINE)
    found.starts[pages], found.ends[pages] = starts, ends
    return found
