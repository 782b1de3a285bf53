"""The file type that each page's metadata gives."""

import re

import numpy as np

from indexer.shard import Shard
from indexer.strings.spans import Spans
from orbcore.store.documents import Declaration
from orbcore.store.metadata import FILETYPE

# Parsing a million pages' JSON would take seconds. Inside its strings, quotes are escaped.
_FIELD = re.compile(rb'"%b":"(?<=[{,]"%b":")\.?([\w+-]{1,20})"' % ((FILETYPE.encode(),) * 2))


def filetypes_of(shard: Shard) -> Spans:
    """In lower case; empty where none is given."""
    found = shard.declared(Declaration.METADATA).search(_FIELD).joined()
    lower = bytearray(found.data.data).lower()
    return Spans(np.frombuffer(lower, np.uint8), found.starts, found.ends)
