"""The JSON API."""

from dataclasses import dataclass
from typing import Any, Literal, TypedDict, cast

from starlette.responses import Response

import orbseek
from orbseek.ops.status import Status
from orbseek.web import metrics, schemas, searches
from orbseek.web.access import Audience
from orbseek.web.endpoints import Endpoint, RequestContext
from searcher.explain import Explanation, explain_in
from searcher.matches import FacetValue
from searcher.readers.pages import readable
from searcher.search import last_word_apart
from searcher.snippets.outlines import url_of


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
    index: str


class Results(TypedDict):
    query: str
    total: int
    hits: list[Hit]
    facets: dict[str, list[FacetValue]]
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
    status: Literal["ok", "partial"]


@dataclass
class Failure:
    error: str


def search(context: RequestContext, params: schemas.Search) -> Results:
    """The best hits for a query, with snippets, their total and their facets."""
    results = searches.answer(context, params.request())
    response = cast(Results, results.as_json())
    if params.log or not params.partial:
        searches.record(context, results)
    return response


def suggest(context: RequestContext, params: schemas.Completion) -> Suggestions:
    """The query with its last word completed."""
    earlier, start = last_word_apart(params.q)
    words = context.searcher.complete(params.q, params.k, params.filters) if start else []
    return Suggestions(params.q, [earlier + word for word in words])


def text(context: RequestContext, params: schemas.Text) -> PageText:
    """A page's title and text, without its site's template."""
    snapshot, page = context.locate(params.id, params.index)
    document = snapshot.pages.document(page)
    return PageText(document.id.decode(), url_of(document), readable(document))


def explain(context: RequestContext, params: schemas.Explain) -> Explanation:
    """How a page's score for a query comes about."""
    snapshot, _ = context.locate(params.id, params.index)
    return explain_in(context.searcher, params.id, params.request(), snapshot.name)


def status(context: RequestContext, params: schemas.OneIndex) -> Status:
    """The seeds, the stored pages, the live index and the latest runs."""
    config = context.config(params.index)
    report = orbseek.status(config.folder.path, config=config.path)
    if context.outage and context.outage not in report.problems:
        report.problems.append(f"Searches are refused. {context.outage}")
    return report


def health(context: RequestContext, params: schemas.NoParams) -> Health:
    """Whether the index can be searched."""
    generations = context.served.generations.values()  # or 503
    return Health("partial" if any(one.is_interim for one in generations) else "ok")


def prometheus(context: RequestContext, params: schemas.NoParams) -> Response:
    """The metrics of all workers, for Prometheus."""
    live = {} if context.outage else context.served.generations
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
