"""The file type that each page's metadata gives."""

import re

import numpy as np

from indexer.shard import Shard
from indexer.strings.spans import NEWLINE, Spans
from orbcore.store.documents import Declaration
from orbcore.store.metadata import FILETYPE

# Parsing a million pages' JSON would take seconds. Inside its strings, quotes are escaped.
_FIELD = re.compile(rb'"%b":"(?<=[{,]"%b":")\.?([\w+-]{1,20})"' % ((FILETYPE.encode(),) * 2))


def filetypes_of(shard: Shard) -> Spans:
    """In lower case; empty where none is given."""
    lines = shard.declared(Declaration.METADATA).joined(NEWLINE)
    text = lines.data.tobytes()
    found = np.array([one.span(1) for one in _FIELD.finditer(text)], np.int64).reshape(-1, 2)
    starts, ends = np.zeros((2, shard.pages), np.int64)
    pages = np.searchsorted(lines.starts, found[:, 0], "right") - 1
    starts[pages], ends[pages] = found.T
    return Spans(np.frombuffer(bytearray(text.lower()), np.uint8), starts, ends)
