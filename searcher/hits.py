"""What a search returns."""

from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import msgspec

from orbcore.store.metadata import Metadata
from orbcore.text import printable
from searcher.matches import FacetValue, Matches, facet
from searcher.query.plan import Plan
from searcher.query.tree import Filter, spell
from searcher.request import Filters, SearchRequest
from searcher.snippets.outlines import Outline
from searcher.source import Source

if TYPE_CHECKING:
    from searcher.reading import Part
    from searcher.search import Searcher

MAX_COPIES = 100
MAX_NOTICES = 3
PARTIAL_NOTICE = "The index is partial, as its first crawl has not finished."


class Hit(msgspec.Struct, eq=False, gc=False):  # a tenth of the cost of an ordinary object
    """A page that was found. Its id and score are there at once; its text is read on first use."""

    _source: Source
    page: int
    scored_page: int  # they differ where a newer version or a translation is shown
    id: str
    score: float

    def __repr__(self) -> str:
        return f"Hit(id={self.id!r}, score={self.score:.4f})"

    @property
    def index(self) -> str:
        """The name of the data folder that it came from."""
        return self._source.index

    @property
    def scored_id(self) -> str:
        """The page that earned the score: this one, or an older version of it."""
        return self._source.pages.id(self.scored_page)

    @property
    def pagerank(self) -> float:
        return self._source.pages.pagerank(self.scored_page)

    @property
    def cosine(self) -> float:
        return self._source.cosine(self.scored_page)

    @property
    def title(self) -> str:
        return self._outline.title

    @property
    def url(self) -> str:
        """The address of the best section. It is empty for an imported document that has none."""
        return self._source.snippet(self.page).url

    @property
    def snippet(self) -> str:
        return self._source.snippet(self.page).text

    @property
    def highlights(self) -> list[tuple[int, int]]:
        """Where the query's words start and end in the snippet."""
        return self._source.snippet(self.page).highlights

    @property
    def trail(self) -> list[str]:
        """The headings above the snippet, outermost first."""
        return self._source.snippet(self.page).trail

    @property
    def meta(self) -> Metadata:
        """What is known of it besides its text."""
        return self._outline.metadata

    @property
    def date(self) -> str | None:
        """In ISO 8601: when it was published, or else last changed."""
        return self._outline.date

    @property
    def copies(self) -> list[str]:
        """The ids of its near-duplicates, other versions and translations."""
        pages = self._source.pages
        if not (group := pages.group(self.page)):
            return []
        others = (page for page in group if page != self.page)
        return list(map(pages.id, islice(others, MAX_COPIES)))

    @property
    def section_id(self) -> str:
        """What `Index.read` takes for its best section, even if the page has no link to that."""
        from searcher.reading.parts import id_of_passage

        source = self._source
        return id_of_passage(source.pages.document(self.page), source.snippet(self.page))

    def part(self, whole: bool = False, reach: int | None = None) -> Part:
        """Its best section or its `whole` page, to be shown with the query's words marked.
        `reach` keeps it to about so many bytes before and after the passage."""
        from searcher.reading import read_found

        source = self._source
        return read_found(source.pages.document(self.page), source.snippet(self.page), whole, reach)

    def as_json(self) -> dict[str, Any]:
        snippet = self._source.snippet(self.page)
        outline = snippet.outline
        return {
            "id": self.id,
            "url": snippet.url,
            "title": outline.title,
            "snippet": snippet.text,
            "score": self.score,
            "cosine": self.cosine,
            "pagerank": self.pagerank,
            "highlights": snippet.highlights,
            "trail": snippet.trail,
            "date": outline.date,
            "meta": outline.metadata,
            "copies": self.copies,
            "index": self.index,
        }

    @property
    def _outline(self) -> Outline:
        return self._source.snippets.outline(self.page)


class Results(list[Hit]):
    """The hits, best first, and what the searcher should be told about them."""

    query: str
    searcher: Searcher
    request: SearchRequest
    plans: list[Plan]  # one for each index
    has_hits: bool  # at any offset
    corrected: str | None = None  # the query that ran instead of one with no hits
    unknown_values: Filters = ()  # typed like filters, but searched for as text
    loosened = False  # its quotes found nothing, so they were ignored

    @property
    def plan(self) -> Plan:
        return self.plans[0]

    @cached_property
    def total(self) -> int:
        """How many hits there are at all offsets."""
        return sum(matches.total() for matches in self._matches)

    @cached_property
    def facets(self) -> dict[str, list[FacetValue]]:
        """For each field that was asked for, its commonest values among all those hits."""
        filters = [snapshot.matcher.filters for snapshot in self.searcher.snapshots]
        return {
            name: facet([*zip(self._matches, (one.column(name) for one in filters), strict=True)])
            for name in self.request.facets
        }

    @cached_property
    def suggestion(self) -> str | None:
        """A likelier spelling of the query."""
        return self.corrected or self.searcher.suggest(self.query)

    @property
    def notices(self) -> list[str]:
        """How the query was read, where that may surprise, and whether pages are yet to come."""
        is_partial = any(one.generation.is_interim for one in self.searcher.snapshots)
        return [*self._query_notices, PARTIAL_NOTICE] if is_partial else self._query_notices

    @property
    def _query_notices(self) -> list[str]:
        if self.loosened:
            return ["No page has the quoted text, so all the words were searched for."]
        notices = [
            printable(f"No page's {name} is {value}, so {name}:{value} was searched for as text.")
            for name, value in self.unknown_values[:MAX_NOTICES]
        ]
        if excluded := ", ".join(map(spell, self.plan.excluded)):
            notices.append(f"Excluding pages with: {excluded}")
        if self._asks_for_dates and not any(
            one.columns.has_dates for one in self.searcher.snapshots
        ):
            notices.append("No page of this index has a date. An old index needs a new build.")
        return notices

    def as_json(self) -> dict[str, Any]:
        return {
            "query": self.query,
            "total": self.total,
            "hits": [hit.as_json() for hit in self],
            "facets": self.facets,
            "suggestion": self.suggestion,
            "corrected": self.corrected,
            "notices": self.notices,
        }

    @property
    def _asks_for_dates(self) -> bool:
        names = {item.name for item in self.plan.items if type(item) is Filter}
        return self.request.sort == "date" or not names.isdisjoint(("after", "before"))

    @cached_property
    def _matches(self) -> list[Matches]:
        return self.searcher.matches(self.plans)
