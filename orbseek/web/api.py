"""The JSON API."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal, TypedDict, cast

from starlette.responses import Response

import orbseek
from orbcore.errors import DataError
from orbseek.ops.status import Status
from orbseek.web import metrics, schemas
from orbseek.web.access import Audience
from orbseek.web.endpoints import Endpoint, RequestContext
from searcher.explain import Explanation
from searcher.explain import explain as explain_score
from searcher.hits import url_of
from searcher.readers.pages import readable

_LAST_WORD = re.compile(r"""(.*[\s("]|)([-+]?)([^\s(":]*)""", re.DOTALL)


class Hit(TypedDict):
    id: str
    url: str
    title: str
    snippet: str
    score: float
    cosine: float
    pagerank: float
    highlights: list[tuple[int, int]]
    trail: list[str]
    date: str | None
    meta: dict[str, Any]
    copies: list[str]


class Results(TypedDict):
    query: str
    hits: list[Hit]
    suggestion: str | None
    corrected: str | None
    notices: list[str]


@dataclass
class Suggestions:
    query: str
    suggestions: list[str]


@dataclass
class PageText:
    id: str
    url: str
    text: str


@dataclass
class Health:
    status: Literal["ok"]


@dataclass
class Failure:
    error: str


def search(context: RequestContext, params: schemas.Search) -> Results:
    """The best hits for a query, with snippets."""
    results = params.hits(context.snapshot, params.offset, params.k)
    response = cast(Results, results.as_json())
    context.metrics.count_search(results)
    return response


def suggest(context: RequestContext, params: schemas.Completion) -> Suggestions:
    """The query with its last word completed."""
    parts = _LAST_WORD.fullmatch(params.q)
    if not (parts and parts[3]):
        return Suggestions(params.q, [])
    words = context.snapshot.speller.complete(parts[3], params.k)
    return Suggestions(params.q, [parts[1] + parts[2] + word for word in words])


def text(context: RequestContext, params: schemas.Text) -> PageText:
    """A page's title and text, without its site's template."""
    document = context.document(params.id)
    return PageText(document.id.decode(), url_of(document), readable(document))


def explain(context: RequestContext, params: schemas.Explain) -> Explanation:
    """How a page's score for a query comes about."""
    context.document(params.id)  # or 404
    return replace(explain_score(context.snapshot, params.id, params.filtered), query=params.q)


def status(context: RequestContext, params: schemas.NoParams) -> Status:
    """The seeds, the stored pages, the live index and the latest runs."""
    return orbseek.status(context.config.folder.path, config=context.config.path)


def health(context: RequestContext, params: schemas.NoParams) -> Health:
    """Whether the index can be searched."""
    _ = context.snapshot  # or 503
    return Health("ok")


def prometheus(context: RequestContext, params: schemas.NoParams) -> Response:
    """The metrics of all workers, for Prometheus."""
    try:
        live = context.snapshot.generation
    except DataError:
        live = None
    return Response(context.metrics.report(live), media_type=metrics.MEDIA_TYPE)


ENDPOINTS = (
    Endpoint("/api/search", search, searches=True),
    Endpoint("/api/suggest", suggest, searches=True),
    Endpoint("/api/text", text, searches=True),
    Endpoint("/api/explain", explain, searches=True),
    Endpoint("/api/status", status, Audience.OPERATOR, reads_page_store=True),
    Endpoint("/api/health", health, Audience.ANYONE),
    Endpoint("/metrics", prometheus, Audience.OPERATOR),
)
