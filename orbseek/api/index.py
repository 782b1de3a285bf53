"""An open index, or several as one. It follows their live generations."""

from collections.abc import Iterable, Mapping, Sequence
from time import monotonic, time
from typing import TYPE_CHECKING, Self

from orbcore.errors import SettingsError
from orbcore.store.documents import Document
from orbcore.store.generations import Generation, live_stamp
from orbcore.store.removals import Removals
from orbseek.config import Config, File, Location, Several, load_all, several
from orbseek.config.indexes import short_names
from searcher.feedback import Feedback
from searcher.hits import Results
from searcher.readers.pages import readable
from searcher.request import Filters, SearchRequest, Sort
from searcher.search import Searcher
from searcher.snapshot import Snapshot, pool_of

if TYPE_CHECKING:
    from searcher.explain import Explanation

type GivenFilters = Mapping[str, object] | Iterable[tuple[str, object]]

# Seconds for which the live generation is not checked again. No build is published this quickly,
# and the check would add a tenth to a quick query's time.
FRESH_FOR = 0.0005


class Index:
    """Each call answers from the generations that are live when it starts."""

    def __init__(self, config: Config | Sequence[Config], compiled: bool = True) -> None:
        self._configs = [config] if isinstance(config, Config) else list(config)
        self._compiled, self._fresh_until = compiled, 0.0
        # The stamps of LIVE and their searcher: one value, so that threads cannot mismatch them.
        self._current: tuple[object, Searcher] | None = None
        self.searcher()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __len__(self) -> int:
        return sum(int((~snapshot.removed).sum()) for snapshot in self.searcher().snapshots)

    @property
    def fields(self) -> list[str]:
        """The names that hits can be filtered by and counted by."""
        return list(self.searcher().fields)

    def answer(self, request: SearchRequest) -> Results:
        return self.searcher().answer(request)

    def search(
        self,
        query: str = "",
        k: int = 10,
        *,
        offset: int = 0,
        sort: Sort = "score",
        filters: GivenFilters = (),
        facets: Several = (),
        good: Several = (),
        bad: Several = (),
        feedback: bool = False,
    ) -> Results:
        """The best k hits after the first `offset`. The query is moved towards the `good` pages
        and away from the `bad`; with `feedback`, towards its own best hits."""
        marks = None
        if good or bad or feedback:
            marks = Feedback(several(good), several(bad), (), feedback)
        pairs = _pairs(filters) if filters else ()
        return self.answer(SearchRequest(query, k, offset, sort, pairs, several(facets), marks))

    def search_many(self, queries: Iterable[str], k: int = 10) -> list[Results]:
        """Each query's hits, all from the same build."""
        return self.searcher().answer_many([queries] if isinstance(queries, str) else queries, k)

    def like(self, id: str, k: int = 10) -> Results:
        """The pages that are most like this one."""
        return self.answer(SearchRequest("", k, feedback=Feedback(like=(id,))))

    def explain(
        self, id: str, query: str, *, filters: GivenFilters = (), feedback: Feedback | None = None
    ) -> Explanation:
        """How a page's score for a query comes about."""
        from searcher.explain import explain_in

        request = SearchRequest(query, filters=_pairs(filters), feedback=feedback)
        return explain_in(self.searcher(), id, request)

    def document(self, id: str, index: str | None = None) -> Document:
        """A page as it is stored, with its template flagged. `index` is a hit's, for ids that
        several indexes use."""
        snapshot, page = self.searcher().locate(id, index)
        return snapshot.pages.document(page)

    def text(self, id: str) -> str:
        """A page's title and text, without its site's template."""
        return readable(self.document(id))

    def read(self, id: str) -> str:
        """A page as Markdown, or with a #fragment that section and its subsections."""
        from searcher.reading import as_markdown, read

        return as_markdown(read(self.document(id), id))

    def complete(self, text: str, k: int = 10, *, filters: GivenFilters = ()) -> list[str]:
        """Words that the last one of the text may be the start of, commonest first among the
        pages that have its earlier words and pass the filters."""
        return self.searcher().complete(text, k, _pairs(filters))

    def searcher(self) -> Searcher:
        """The live generations. It is the same object until one of them changes."""
        current = self._current
        if current and monotonic() < self._fresh_until:
            return current[1]
        stamps = [live_stamp(config.folder) for config in self._configs]
        self._fresh_until = monotonic() + FRESH_FOR
        if (
            current is None
            or stamps != current[0]
            or any(time() >= snapshot.pages.next_expiry for snapshot in current[1].snapshots)
        ):
            current = self._current = stamps, self._open()
        return current[1]

    def snapshot(self) -> Snapshot:
        """For what works on one index only."""
        snapshot, *others = self.searcher().snapshots
        if others:
            raise SettingsError("This works on one index at a time. Name only one.")
        return snapshot

    def _open(self) -> Searcher:
        names = short_names([config.folder.path for config in self._configs])
        generations = [Generation.live(config.folder) for config in self._configs]
        pool, snapshots = pool_of(generations, self._compiled), []
        for config, generation, name in zip(self._configs, generations, names, strict=True):
            removals = Removals.read(config.folder)
            snapshots.append(
                Snapshot(generation, config.search, self._compiled, removals, name, pool)
            )
        return Searcher(snapshots)

    def reopened(self, compiled: bool) -> Index:
        """The same folders, with or without the compiled scorer."""
        return self if compiled == self._compiled else Index(self._configs, compiled)

    def close(self) -> None:
        """Let go of the generation. Hits that were already returned keep working."""
        self._current = None


def open(
    data: Location | Sequence[File] = None, *, index: Several = (), config: Location = None
) -> Index:
    """Open data folders, or named indexes, for searching as one."""
    return Index(load_all(data, index, config))


def _pairs(filters: GivenFilters) -> Filters:
    pairs = list(filters.items() if isinstance(filters, Mapping) else filters)
    for name, value in pairs:
        if isinstance(value, list | tuple | set):
            raise SettingsError(
                f"The filter {name!r} takes one value. To require several, give a pair for each. "
                f"To allow any of them, write {name}:(a OR b) in the query."
            )
    return tuple((name, str(value)) for name, value in pairs)
