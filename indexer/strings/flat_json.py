"""Reads many compact JSON objects at once, whose values are scalars or lists of scalars."""

from typing import NamedTuple

import numpy as np

from indexer.strings.spans import Spans
from orbcore.store.layout import Array

QUOTE, COLON = b'":'
_IS_PUNCTUATION = bytes(byte in b'"{}[],:' for byte in range(256))


class Members(NamedTuple):
    """Names and values are as JSON writes them, with their quotes and escapes."""

    names: Spans
    objects: Array  # by name: the object that has it
    values: Spans
    owners: Array  # by value: its name


def members_of(objects: Spans) -> Members:
    compact = objects.joined()
    data = compact.data
    unescaped = data.tobytes().replace(b"\\\\", b"__").replace(b'\\"', b"__")
    marks = np.flatnonzero(np.frombuffer(unescaped.translate(_IS_PUNCTUATION), bool))
    is_quote = data[marks] == QUOTE
    marks = marks[~(is_quote | np.logical_xor.accumulate(is_quote))]  # those outside strings
    tokens = Spans(data, marks[:-1] + 1, marks[1:])
    tokens = tokens[np.flatnonzero(tokens.lengths)]
    is_name = data[tokens.ends] == COLON
    names = tokens[is_name]
    owners = np.cumsum(is_name)[~is_name] - 1
    return Members(names, compact.ends.searchsorted(names.starts), tokens[~is_name], owners)
