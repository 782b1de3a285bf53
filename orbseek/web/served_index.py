"""The live generations as they are served: checked for private pages, and warmed."""

from collections.abc import Sequence
from threading import Event, Thread

from orbseek.api.index import Index
from orbseek.config import Config
from orbseek.web.access import Access
from searcher.scoring.filters import ONLY_FILTERS
from searcher.search import Searcher


class Served:
    def __init__(self, searcher: Searcher) -> None:
        self.searcher = searcher
        self.generations = {one.name: one.generation for one in searcher.snapshots}
        self.filters = [*searcher.fields, *ONLY_FILTERS]
        self.warm = Event()
        Thread(target=self._warm_up, daemon=True).start()  # it takes seconds on a large index

    def _warm_up(self) -> None:
        try:
            for snapshot in self.searcher.snapshots:
                snapshot.snippets.compile()
                snapshot.warm_up()
        finally:
            self.warm.set()


class ServedIndex:
    """Follows the live generations. Only the event loop's thread calls it."""

    def __init__(self, configs: Sequence[Config], access: Access) -> None:
        self._index, self._access = Index(configs), access
        self._served: Served | None = None
        self.needs_token = False  # for the last generations that were served
        self.current().warm.wait()

    def current(self) -> Served:
        """Raises DataError if a live generation may not be served. The one before is no
        fallback, as it may hold pages that have since become private."""
        searcher = self._index.searcher()
        if self._served is None or searcher is not self._served.searcher:
            generations = [snapshot.generation for snapshot in searcher.snapshots]
            self._access.check_exposure(generations)
            self.needs_token = self._access.needs_token(generations)
            self._served = Served(searcher)
        return self._served
