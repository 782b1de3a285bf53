"""Finds translations: pages whose URLs differ only in naming each one's own language."""

import re
from functools import cache

import numpy as np

from indexer.corpus.sites import Sites
from indexer.shard import Shard
from indexer.strings.spans import Spans
from indexer.strings.table import hashes
from orbcore.store.layout import Array


def translation_keys(
    shards: list[Shard], sites: Sites, names: list[str], languages: Array
) -> Array:
    """For each comparable page, a hash of its URL without its language's code."""
    keys = []
    for shard in shards:
        web = sites.comparable_in(shard)
        own = zip(shard.urls()[web].tolist(), languages[shard.span][web].tolist(), strict=True)
        keys.append(hashes(Spans.of([_code(names[code]).sub(b"", url) for url, code in own])))
    return np.concatenate(keys)


@cache
def _code(language: str) -> re.Pattern[bytes]:
    """As a folder, a subdomain, an ending or a parameter. It must be the page's own, as `/it/` and
    `/hr/` may also be departments."""
    code = re.escape(language.encode()) + rb"(?:[-_](?:[a-z]{2}|hans|hant|latn|419))?"
    places = rb"(?<=[^/])/%b(?=/)|(?<=//)(?:%b|www)\.|\.%b(?=\.\w+$|$)|[?&](?:lang|hl|locale)=%b\b"
    return re.compile(places % ((code,) * 4), re.IGNORECASE)
