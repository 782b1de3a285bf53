"""The bulk readers of pages' metadata, against plain JSON."""

import json

from hypothesis import given
from hypothesis import strategies as st

from indexer.page_hashes import page_hashes
from indexer.shard import shard_of
from indexer.strings.flat_json import members_of
from indexer.strings.spans import Spans
from indexer.strings.table import hashes
from orbcore.store.documents import Declaration, Document
from orbcore.store.pages import squeeze

AWKWARD = st.lists(st.sampled_from([*'"\\{}[],:é\n a', '"last_modified":"'])).map("".join)
SCALARS = AWKWARD | st.integers() | st.booleans() | st.just(-1.5e-9)
METADATA = st.dictionaries(
    st.sampled_from(["author", "tags", "not_last_modified"]), SCALARS | st.lists(SCALARS)
)


def shard(documents):
    return shard_of([squeeze(document.pack()) for document in documents])


@given(st.lists(METADATA, min_size=1))
def test_members_are_those_that_json_finds(objects):
    documents = [Document(b"id").with_metadata(one) for one in objects]
    members = members_of(shard(documents).declared(Declaration.METADATA))
    names, values = ([*map(json.loads, one.tolist())] for one in (members.names, members.values))
    found = zip(members.owners, values, strict=True)
    assert [(members.objects[name], names[name], value) for name, value in found] == [
        (page, name, value)
        for page, document in enumerate(documents)
        for name, own in document.metadata.items()
        for value in (own if isinstance(own, list) else [own])
    ]


DECLARATIONS = st.sampled_from([b"", b"en", b"en\nnosnippet", b"\n\n\n!!"])


@given(st.lists(st.tuples(DECLARATIONS, METADATA, st.booleans()), min_size=1))
def test_a_pages_hash_is_as_if_it_had_no_last_modified(pages):
    bare = [Document(b"id", b"", b"", lines, b"\n").with_metadata(own) for lines, own, _ in pages]
    served = [
        document.with_metadata({"last_modified": "2025-01-02"}) if is_dated else document
        for document, (*_, is_dated) in zip(bare, pages, strict=True)
    ]
    expected = hashes(Spans.of([document.pack() for document in bare]))
    assert page_hashes(shard(served)).tolist() == expected.tolist()
