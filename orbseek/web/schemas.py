"""The parameters of requests, with their limits. The OpenAPI description is made from these."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from orbcore.errors import SettingsError
from searcher.hits import Results
from searcher.snapshot import Snapshot

MAX_QUERY_LENGTH, MAX_ID_LENGTH = 1000, 10_000  # characters
MAX_HITS, MAX_OFFSET, PAGE_SIZE = 100, 1000, 10
MAX_SUGGESTIONS = 20
LAST_PAGE = MAX_OFFSET // PAGE_SIZE
_FILTER = r"^[A-Za-z0-9.:/%~_\[\]-]*$"  # no character that could end the filter in a query


def _number(meaning: str, minimum: int, maximum: int) -> Meta:
    return Meta(ge=minimum, le=maximum, description=f"{meaning}, from {minimum} to {maximum}")


def _text(meaning: str, max_length: int) -> Meta:
    return Meta(
        max_length=max_length, description=f"{meaning}, in at most {max_length:,} characters"
    )


QueryText = Annotated[str, _text("the query", MAX_QUERY_LENGTH)]
Id = Annotated[str, _text("the id of a hit", MAX_ID_LENGTH)]
Site = Annotated[
    str, Meta(max_length=300, pattern=_FILTER, description="a host, like example.org/docs")
]
Language = Annotated[str, Meta(max_length=20, pattern=_FILTER, description="a language, like de")]


class NoParams(Struct):
    pass


class Query(Struct, kw_only=True):
    q: QueryText
    site: Site = ""
    lang: Language = ""

    @property
    def filtered(self) -> str:
        """The query with its filters. The bracket stays open, so no typed OR can reach them."""
        chosen = {"site": self.site, "lang": self.lang}
        filters = "".join(f"{name}:{value} " for name, value in chosen.items() if value)
        return f"{filters}( {self.q}" if filters else self.q

    def hits(self, snapshot: Snapshot, skipped: int, count: int) -> Results:
        """The results quote the query as it was typed, without the filters."""
        results = snapshot.search(self.filtered, skipped + count)
        del results[:skipped]
        if self.filtered != self.q:
            results.suggestion = results.suggestion and results.suggestion.partition("( ")[2]
            results.corrected = results.corrected and results.suggestion
            results.query = self.q
        return results


class Search(Query, kw_only=True):
    k: Annotated[int, _number("the number of hits", 1, MAX_HITS)] = PAGE_SIZE
    offset: Annotated[int, _number("the number of hits to skip", 0, MAX_OFFSET - MAX_HITS)] = 0


class SearchPage(Query, kw_only=True):
    q: QueryText = ""
    page: Annotated[int, _number("the page of hits", 1, LAST_PAGE)] = 1


class Explain(Query, kw_only=True):
    id: Id


class HitPage(SearchPage, kw_only=True):
    id: Id


class Text(Struct):
    id: Id


class Completion(Struct):
    q: QueryText
    k: Annotated[int, _number("the number of suggestions", 1, MAX_SUGGESTIONS)] = 8


def read[T: Struct](parameters: Mapping[str, str], kind: type[T]) -> T:
    try:
        return msgspec.convert(dict(parameters), kind, strict=False)
    except msgspec.ValidationError as error:
        name = re.findall(r"`(?:\$\.)?(\w+)`", str(error))[-1]
        meaning = schema(kind)["properties"][name]["description"]
        raise SettingsError(f"The parameter {name} must be {meaning}.") from error


def schema(kind: type[Struct]) -> dict[str, Any]:
    return dict(msgspec.json.schema(kind)["$defs"][kind.__name__])
