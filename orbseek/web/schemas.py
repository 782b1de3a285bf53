"""What a request may ask, with its limits. The OpenAPI description is made from these."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from orbcore.errors import SettingsError
from orbseek.api.index import Index
from searcher.hits import Results

MAX_QUERY_LENGTH, MAX_ID_LENGTH = 1000, 10_000  # characters
MAX_HITS, MAX_OFFSET, PAGE_SIZE = 100, 1000, 10
MAX_SUGGESTIONS = 20
LAST_PAGE = MAX_OFFSET // PAGE_SIZE
_FILTER = r"^[A-Za-z0-9.:/%~_\[\]-]*$"  # nothing that could end the operator that it goes into


def _number(meaning: str, least: int, most: int) -> Meta:
    return Meta(ge=least, le=most, description=f"{meaning}, from {least} to {most}")


def _text(meaning: str, longest: int) -> Meta:
    return Meta(max_length=longest, description=f"{meaning}, in at most {longest:,} characters")


Words = Annotated[str, _text("the query", MAX_QUERY_LENGTH)]
Id = Annotated[str, _text("the id of a hit", MAX_ID_LENGTH)]
Site = Annotated[
    str, Meta(max_length=300, pattern=_FILTER, description="a host, like example.org/docs")
]
Language = Annotated[str, Meta(max_length=20, pattern=_FILTER, description="a language, like de")]


class Nothing(Struct):
    pass


class Query(Struct, kw_only=True):
    q: Words
    site: Site = ""
    lang: Language = ""

    @property
    def filtered(self) -> str:
        """The bracket is left open, so nothing that was typed can join with a filter."""
        chosen = {"site": self.site, "lang": self.lang}
        filters = "".join(f"{name}:{value} " for name, value in chosen.items() if value)
        return f"{filters}( {self.q}" if filters else self.q

    def hits(self, index: Index, skipped: int, count: int) -> Results:
        """They speak of the query as it was typed."""
        results = index.search(self.filtered, skipped + count)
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
    q: Words = ""
    page: Annotated[int, _number("the page of hits", 1, LAST_PAGE)] = 1


class Scoring(Query, kw_only=True):
    id: Id


class HitPage(SearchPage, kw_only=True):
    id: Id


class Text(Struct):
    id: Id


class Completion(Struct):
    q: Words
    k: Annotated[int, _number("the number of suggestions", 1, MAX_SUGGESTIONS)] = 8


T = TypeVar("T", bound=Struct)


def read(parameters: Mapping[str, str], kind: type[T]) -> T:
    try:
        return msgspec.convert(dict(parameters), kind, strict=False)
    except msgspec.ValidationError as error:
        name = re.findall(r"`(?:\$\.)?(\w+)`", str(error))[-1]
        meaning = schema(kind)["properties"][name]["description"]
        raise SettingsError(f"The parameter {name} must be {meaning}.") from error


def schema(kind: type[Struct]) -> dict[str, Any]:
    return dict(msgspec.json.schema(kind)["$defs"][kind.__name__])
