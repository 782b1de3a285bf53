"""What is asked of a search, through any interface."""

from dataclasses import dataclass
from typing import Literal, get_args

from orbcore.errors import SettingsError
from searcher.feedback import Feedback

MAX_QUERY_LENGTH = 20_000  # characters
MAX_FILTERS = 100

Sort = Literal["score", "date"]
SORTS: tuple[Sort, ...] = get_args(Sort)
type Filters = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class SearchRequest:
    query: str
    k: int = 10
    offset: int = 0
    sort: Sort = "score"
    filters: Filters = ()  # names and values, all of which must hold; `-name` turns one round
    facets: tuple[str, ...] = ()
    feedback: Feedback | None = None
    correct: bool = True  # run a likelier spelling if there are no hits
    partial: bool = False  # its last word may be unfinished, as when hits follow each key
    operators: bool = True  # or else all of the query is plain words

    def __post_init__(self) -> None:
        if self.k < 1:
            raise SettingsError(f"The number of hits must be at least 1, not {self.k}.")
        if self.offset < 0:
            raise SettingsError(f"The offset must be at least 0, not {self.offset}.")
        if self.sort not in SORTS:
            raise SettingsError(f"Hits cannot be sorted by {self.sort!r}. Use score or date.")
        if len(self.query) > MAX_QUERY_LENGTH:
            raise SettingsError(
                f"The query has {len(self.query):,} characters; shorten it to {MAX_QUERY_LENGTH:,}."
            )
        if len(self.filters) > MAX_FILTERS:
            raise SettingsError(f"A search can have {MAX_FILTERS} filters at most.")
