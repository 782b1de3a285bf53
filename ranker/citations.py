"""Hirsch's h-index and Egghe's g-index, from how often each of a site's pages is cited."""

import re
from collections.abc import Sequence

import numpy as np

from orbcore.store.layout import Array

_HOST_AND_FOLDER = re.compile(r"(?:[a-z]+://([^/?#]*)/?)?([^/?#]*/)?")


def h_index(citations: Sequence[int] | Array) -> int:
    """The largest h such that h pages have at least h citations each."""
    counts = np.sort(citations)[::-1]
    return int(np.sum(counts >= np.arange(1, len(counts) + 1)))


def g_index(citations: Sequence[int] | Array) -> int:
    """The largest g, up to the number of pages, such that the top g have g² citations in all."""
    totals = np.cumsum(np.sort(citations)[::-1])
    return int(np.sum(totals >= np.arange(1, len(totals) + 1) ** 2))


def sites_of(urls: Sequence[str]) -> list[str]:
    """Each page's host, or if all have one host, its top folder."""
    places = [match.groups("") for match in map(_HOST_AND_FOLDER.match, urls) if match]
    one_host = len({host for host, _ in places}) == 1
    return [
        (f"{host}/{folder}" if one_host else host) if host else folder or "/"
        for host, folder in places
    ]
