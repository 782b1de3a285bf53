"""An open index, which follows the live generation."""

from time import monotonic, time
from typing import Self

from orbcore.store.generations import Generation, live_stamp
from orbcore.store.removals import Removals
from orbseek.config import Config, Location, Several, load, several
from searcher.explain import Explanation, explain
from searcher.feedback import Feedback
from searcher.hits import Results
from searcher.readers.pages import readable
from searcher.snapshot import Snapshot

# Seconds. No publish is this quick, and asking the disk would be a tenth of a query's time.
FRESH_FOR = 0.0005


class Index:
    """Each call answers from one generation: the one that is live when it starts."""

    def __init__(self, config: Config, compiled: bool = True) -> None:
        self._config, self._compiled = config, compiled
        self._fresh_until = 0.0
        # The stamp of LIVE and its snapshot: one value, so that threads cannot mismatch them.
        self._current: tuple[object, Snapshot] | None = None
        self.snapshot()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self.snapshot().generation.documents

    def search(
        self,
        query: str,
        k: int = 10,
        *,
        good: Several = (),
        bad: Several = (),
        feedback: bool = False,
    ) -> Results:
        """The best k hits. The query is moved towards the `good` pages and away from the `bad`;
        with `feedback`, towards its own best hits."""
        marks = None
        if good or bad or feedback:
            marks = Feedback(several(good), several(bad), (), feedback)
        return self.snapshot().search(query, k, marks)

    def like(self, id: str, k: int = 10) -> Results:
        """The pages that are most like this one."""
        return self.snapshot().search("", k, Feedback(like=(id,)))

    def explain(self, id: str, query: str) -> Explanation:
        """How a page's score for a query comes about."""
        return explain(self.snapshot(), id, query)

    def text(self, id: str) -> str:
        """A page's title and text, without its site's template."""
        snapshot = self.snapshot()
        return readable(snapshot.pages.document(snapshot.page(id)))

    def complete(self, prefix: str, k: int = 10) -> list[str]:
        """The commonest words of the index that start so."""
        return self.snapshot().speller.complete(prefix, k)

    def snapshot(self) -> Snapshot:
        current = self._current
        if current and monotonic() < self._fresh_until:
            return current[1]
        stamp, self._fresh_until = live_stamp(self._config.folder), monotonic() + FRESH_FOR
        if current is None or stamp != current[0] or time() >= current[1].pages.next_expiry:
            generation = Generation.live(self._config.folder)
            removals = Removals.read(self._config.folder)
            opened = Snapshot(generation, self._config.search, self._compiled, removals)
            current = self._current = stamp, opened
        return current[1]

    def close(self) -> None:
        """Let go of the generation. Hits that were already returned keep working."""
        self._current = None


def open(data: Location = None, *, config: Location = None) -> Index:
    """Open the index of a data folder for searching."""
    return Index(load(data, config))
