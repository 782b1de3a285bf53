"""The live generation as it is served: checked for private pages, with its facets, and warmed."""

from threading import Event, Thread
from typing import NamedTuple

import numpy as np

from orbseek.api.index import Index
from orbseek.config import Config
from orbseek.web.access import Access, web_origin
from searcher.snapshot import Snapshot


class Facet(NamedTuple):
    value: str
    pages: int


class ServedSnapshot:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.facets = {"site": _facets(snapshot, "sites"), "lang": _facets(snapshot, "languages")}
        self.warm = Event()
        Thread(target=self._warm_up, daemon=True).start()  # it takes seconds on a large index

    def _warm_up(self) -> None:
        try:
            self.snapshot.warm_up()
        finally:
            self.warm.set()


class ServedIndex:
    """Follows the live generation. Only the event loop's thread calls it."""

    def __init__(self, config: Config, access: Access) -> None:
        self._index, self._access = Index(config), access
        self._served: ServedSnapshot | None = None
        self.needs_token = False  # for the last generation that was served
        self.current().warm.wait()

    def current(self) -> ServedSnapshot:
        """Raises DataError if the live generation may not be served. The one before is no
        fallback, as it may hold pages that have since become private."""
        snapshot = self._index.snapshot()
        if self._served is None or snapshot is not self._served.snapshot:
            self._access.check_exposure(snapshot.generation)
            self.needs_token = self._access.needs_token(snapshot.generation)
            self._served = ServedSnapshot(snapshot)
        return self._served


def _facets(snapshot: Snapshot, array: str) -> list[Facet]:
    """The values of a filter, largest first."""
    names = snapshot.generation.manifest[array]
    counts = np.bincount(snapshot.generation[array][~snapshot.removed], minlength=len(names))
    pages: dict[str, int] = {}
    for name, count in zip(names, counts.tolist(), strict=True):
        value = web_origin(name).partition("://")[2] if array == "sites" else name
        if value and count:
            pages[value] = pages.get(value, 0) + count
    return sorted(map(Facet._make, pages.items()), key=lambda facet: (-facet.pages, facet.value))
