"""The hashes by which builds are compared, and an index with its page store."""

from indexer.shard import Shard
from indexer.strings.spans import Spans
from indexer.strings.table import hashes
from orbcore.store.documents import HEADER, Declaration, Document
from orbcore.store.layout import Array
from orbcore.store.metadata import LAST_MODIFIED


def page_hashes(shard: Shard) -> Array:
    """They leave out `last_modified`, which a deployment changes on every page of a site."""
    packed = Spans(shard.data, shard.edges[0] - HEADER.size, shard.edges[-1])
    if LAST_MODIFIED.encode() in shard.declared(Declaration.METADATA).joined().data.tobytes():
        documents = map(Document.unpack, packed.tolist())
        packed = Spans.of([one.with_metadata({LAST_MODIFIED: ""}).pack() for one in documents])
    return hashes(packed)
