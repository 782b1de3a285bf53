"""The index as visitors see it."""

import shlex
from threading import Thread
from typing import NamedTuple

import numpy as np
from ada_url import URL, check_url

from crawler.urls import is_private
from orbcore.errors import DataError
from orbcore.store.generations import Generation
from orbseek.api.index import Index
from orbseek.config import Config
from orbseek.web.access import Access
from searcher.snapshot import Snapshot
from searcher.spelling import Speller


class Facet(NamedTuple):
    value: str
    pages: int


class SharedIndex(Index):
    """Every answer comes through `snapshot`, so none can come from a generation that is refused.

    The one before is not served instead: what it holds may be what has since been locked away."""

    def __init__(self, config: Config, access: Access) -> None:
        self._access = access
        self._admitted: Snapshot | None = None
        self.facets: dict[str, list[Facet]] = {}  # by filter, largest first
        super().__init__(config)

    def snapshot(self) -> Snapshot:
        snapshot = super().snapshot()
        if snapshot is not self._admitted:
            check_exposure(snapshot.generation, self._access)
            self.facets = {
                "site": _facets(snapshot, "sites"),
                "lang": _facets(snapshot, "languages"),
            }
            if self._admitted:  # a large index takes half a second to list its words
                Thread(target=_exercise, args=[snapshot.speller], daemon=True).start()
            self._admitted = snapshot
        return snapshot

    def warm(self) -> None:
        """Load the compiled scorer, and build the tables that the first searches would wait for."""
        for query in "search", "search site:example.org":
            self.search(query).as_json()
        _exercise(self.snapshot().speller)


def check_exposure(generation: Generation, access: Access) -> None:
    if not access.public:
        return
    manifest = generation.manifest
    imported = {
        origin: "private address"
        for origin in map(_origin, manifest["sites"])
        if origin and is_private(origin)
    }
    restricted = imported | manifest["restricted"]
    if hidden := sorted(restricted.keys() - access.exposed):
        reasons = ", ".join(f"{origin} ({restricted[origin]})" for origin in hidden)
        flags = " ".join(f"--expose {shlex.quote(origin)}" for origin in hidden)
        raise DataError(
            f"The index has pages that are not public, from {reasons}. "
            f"Serve it with a token instead of --public, or let anyone read them with: {flags}"
        )


def _origin(site: str) -> str:
    """Imported documents spell their sites as they please."""
    origin = URL(site).origin if check_url(site) else ""
    return origin if origin.startswith("http") else ""


def _exercise(speller: Speller) -> None:
    speller.correct("missspelt", ["missspelt"])
    speller.complete("miss", 1)


def _facets(snapshot: Snapshot, array: str) -> list[Facet]:
    names = snapshot.generation.manifest[array]
    counts = np.bincount(snapshot.generation[array][~snapshot.removed], minlength=len(names))
    pages: dict[str, int] = {}
    for name, count in zip(names, counts.tolist(), strict=True):
        value = _origin(name).partition("://")[2] if array == "sites" else name
        if value and count:
            pages[value] = pages.get(value, 0) + count
    return sorted(map(Facet._make, pages.items()), key=lambda facet: (-facet.pages, facet.value))
