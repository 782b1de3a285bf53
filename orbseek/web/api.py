"""The JSON API."""

import re
from dataclasses import dataclass, replace
from typing import Literal, TypedDict, cast

from starlette.responses import Response

import orbseek
from orbseek.ops.status import Status
from orbseek.web import metrics, schemas
from orbseek.web.access import Audience
from orbseek.web.endpoints import Endpoint, RequestContext
from searcher.explain import Explanation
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


def search(visit: RequestContext, asked: schemas.Search) -> Results:
    """The best hits for a query, with snippets."""
    results = asked.hits(visit.index, asked.offset, asked.k)
    metrics.count_search(results)
    return cast(Results, results.as_json())


def suggest(visit: RequestContext, asked: schemas.Completion) -> Suggestions:
    """The query with its last word completed."""
    parts = _LAST_WORD.fullmatch(asked.q)
    if not (parts and parts[3]):
        return Suggestions(asked.q, [])
    words = visit.index.complete(parts[3], asked.k)
    return Suggestions(asked.q, [parts[1] + parts[2] + word for word in words])


def text(visit: RequestContext, asked: schemas.Text) -> PageText:
    """A page's title and text, without its site's template."""
    document = visit.document(asked.id)
    return PageText(document.id.decode(), url_of(document), readable(document))


def explain(visit: RequestContext, asked: schemas.Scoring) -> Explanation:
    """How a page's score for a query comes about."""
    visit.document(asked.id)  # or 404
    return replace(visit.index.explain(asked.id, asked.filtered), query=asked.q)


def status(visit: RequestContext, asked: schemas.Nothing) -> Status:
    """The seeds, the stored pages, the live index and the latest runs."""
    return orbseek.status(visit.config.folder.path, config=visit.config.path)


def health(visit: RequestContext, asked: schemas.Nothing) -> Health:
    """Whether the index can be searched."""
    visit.index.snapshot()
    return Health("ok")


def prometheus(visit: RequestContext, asked: schemas.Nothing) -> Response:
    """The metrics of all workers, for Prometheus."""
    return Response(metrics.report(visit.index), media_type=metrics.MEDIA_TYPE)


ENDPOINTS = (
    Endpoint("/api/search", search),
    Endpoint("/api/suggest", suggest),
    Endpoint("/api/text", text),
    Endpoint("/api/explain", explain),
    Endpoint("/api/status", status, Audience.OPERATOR, slow=True),
    Endpoint("/api/health", health, Audience.ANYONE),
    Endpoint("/metrics", prometheus, Audience.OPERATOR),
)
