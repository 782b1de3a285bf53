"""The parameters of requests, with their limits. The OpenAPI description is made from these."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from orbcore.errors import SettingsError
from searcher.request import MAX_QUERY_LENGTH, Filters, SearchRequest, Sort

MAX_ID_LENGTH, MAX_FILTER_LENGTH = 10_000, 1000  # characters
MAX_HITS, MAX_OFFSET, PAGE_SIZE = 100, 1000, 10
MAX_SUGGESTIONS, MAX_FACETS = 20, 20
LAST_PAGE = MAX_OFFSET // PAGE_SIZE
# The token is `access`'s to read. Mail and social sites add the others to links that are shared.
_IGNORED = re.compile(r"token|utm_\w+|\w{1,3}clid|mc_[ce]id")


def _number(meaning: str, minimum: int, maximum: int) -> Meta:
    return Meta(ge=minimum, le=maximum, description=f"{meaning}, from {minimum} to {maximum}")


def _text(meaning: str, max_length: int) -> Meta:
    return Meta(
        max_length=max_length, description=f"{meaning}, in at most {max_length:,} characters"
    )


def _flag(meaning: str) -> Meta:
    return Meta(description=f"true or false: whether {meaning}")


QueryText = Annotated[str, _text("the query", MAX_QUERY_LENGTH)]
Id = Annotated[str, _text("the id of a hit", MAX_ID_LENGTH)]
IndexName = Annotated[str, _text("the name of one of the served indexes", MAX_ID_LENGTH)]


class NoParams(Struct):
    pass


class AnyParams(Struct):
    """For a script, whose address a site may add a version to."""


class Query(Struct, kw_only=True):
    q: QueryText
    filters: Filters = ()  # each is a parameter of its own, with its field's name

    def request(self) -> SearchRequest:
        return SearchRequest(self.q, filters=self.filters)


class Sorted(Query, kw_only=True):
    sort: Annotated[Sort, Meta(description="score, or date for the newest first")] = "score"
    partial: Annotated[bool, _flag("the last word may be unfinished")] = False

    def request(self) -> SearchRequest:
        return replace(super().request(), sort=self.sort, partial=self.partial)


class Search(Sorted, kw_only=True):
    k: Annotated[int, _number("the number of hits", 1, MAX_HITS)] = PAGE_SIZE
    offset: Annotated[int, _number("the number of hits to skip", 0, MAX_OFFSET - MAX_HITS)] = 0
    facet: Annotated[
        tuple[str, ...],
        Meta(max_length=MAX_FACETS, description=f"up to {MAX_FACETS} fields to count the hits by"),
    ] = ()
    log: Annotated[bool, _flag("a partial search goes in the query log")] = False

    def request(self) -> SearchRequest:
        return replace(super().request(), k=self.k, offset=self.offset, facets=self.facet)


class SearchPage(Sorted, kw_only=True):
    q: QueryText = ""
    page: Annotated[int, _number("the page of hits", 1, LAST_PAGE)] = 1

    @property
    def is_empty(self) -> bool:
        return not (self.q.strip() or self.filters)

    def request(self) -> SearchRequest:
        return replace(super().request(), k=PAGE_SIZE, offset=(self.page - 1) * PAGE_SIZE)


class HitPage(SearchPage, kw_only=True):
    id: Id
    hit_index: IndexName = ""  # as `index` is one of the filters that its search may have
    stretch: Annotated[int, Meta(ge=0, description="the number of a stretch of a long page")] = 0


class Explain(Query, kw_only=True):
    id: Id
    index: IndexName = ""


class Text(Struct):
    id: Id
    index: IndexName = ""


class OneIndex(Struct):
    index: IndexName = ""


class Completion(Query, kw_only=True):
    k: Annotated[int, _number("the number of suggestions", 1, MAX_SUGGESTIONS)] = 8


def read[T: Struct](items: Iterable[tuple[str, str]], kind: type[T], fields: Sequence[str]) -> T:
    """`fields` are the names that a `Query` may be filtered by."""
    own, given, filters = parameters(kind), dict[str, Any](), []
    for name, value in items:
        if kind is AnyParams or _IGNORED.fullmatch(name):
            continue
        if name in own:
            is_list = own[name].get("type") == "array"
            given[name] = [*given.get(name, ()), value] if is_list else value
        elif name.removeprefix("-") in fields:
            if len(value) > MAX_FILTER_LENGTH:
                raise SettingsError(
                    f"The filter {name} must have at most {MAX_FILTER_LENGTH:,} characters."
                )
            filters.append((name, value))
        else:
            names = ", ".join(dict.fromkeys([*own, *fields])) or "none"
            raise SettingsError(f"There is no parameter {name[:100]!r}. This path takes: {names}.")
    if issubclass(kind, SearchPage):  # a menu's button sends its value after the one it replaces
        filters = list(dict(filters).items())
    given["filters"] = [(name, value) for name, value in filters if value]
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        name = re.findall(r"`(?:\$\.)?(\w+)`", str(error))[-1]
        raise SettingsError(f"The parameter {name} must be {own[name]['description']}.") from error


@cache
def parameters(kind: type[Struct]) -> dict[str, Any]:
    """The JSON schema of each, apart from the filters."""
    properties = msgspec.json.schema(kind)["$defs"][kind.__name__]["properties"]
    return {name: schema for name, schema in properties.items() if name != "filters"}
