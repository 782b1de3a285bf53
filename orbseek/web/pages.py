"""The HTML pages, OpenSearch and robots.txt."""

from collections.abc import Iterator
from http import HTTPStatus
from itertools import groupby
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse, Response

from crawler.status import MAX_LISTED
from orbcore.store.documents import MAIN, NAVIGATION, ROLE_BITS, TEMPLATE, Document, Role
from orbcore.text import printable_lines
from orbseek.api.rank import rank
from orbseek.web import api, schemas
from orbseek.web.access import Audience
from orbseek.web.endpoints import Endpoint, RequestContext
from orbseek.web.rendering import render
from orbseek.web.schemas import LAST_PAGE, PAGE_SIZE
from searcher import deadline
from searcher.explain import explain
from searcher.hits import url_of
from searcher.readers.pages import shown

# The page's own title is the h1.
_TAGS = {Role.BODY: "p", Role.CODE: "pre", Role.H1: "h2", Role.H2: "h2", Role.H3: "h3"}


def search(context: RequestContext, params: schemas.SearchPage) -> Response:
    snapshot, facets = context.snapshot, context.served.facets
    if not params.q.strip():
        pages = int(len(snapshot.removed) - snapshot.removed.sum())
        built = snapshot.generation.manifest["built"]
        return render(context, "home.html", params=params, pages=pages, built=built, facets=facets)
    skipped = (params.page - 1) * PAGE_SIZE
    results = params.hits(snapshot, skipped, PAGE_SIZE + 1)
    response = render(
        context,
        "results.html",
        params=params,
        results=results,
        hits=results[:PAGE_SIZE],
        first=skipped + 1,
        more=len(results) > PAGE_SIZE and params.page < LAST_PAGE,
        facets=facets,
    )
    context.metrics.count_search(results)
    return response


def text(context: RequestContext, params: schemas.HitPage) -> Response:
    document = context.document(params.id)
    return render(
        context,
        "text.html",
        params=params,
        groups=groupby(_blocks(shown(document)), key=lambda block: block[0]),
        **_heading(document),
    )


def why(context: RequestContext, params: schemas.HitPage) -> Response:
    heading = _heading(context.document(params.id))
    explained = explain(context.snapshot, params.id, params.filtered)
    return render(context, "why.html", params=params, explained=explained, **heading)


def overview(context: RequestContext, params: schemas.NoParams) -> Response:
    status, config = api.status(context, params), context.config
    top = rank(config.folder.path, config=config.path).pages if status.indexed else []
    outcomes = [
        (count, outcome, reason)
        for outcome, reasons in status.outcomes.items()
        for reason, count in reasons.items()
    ]
    return render(
        context,
        "overview.html",
        report=status,
        top=top,
        outcomes=sorted(outcomes, reverse=True),
        totals={outcome: sum(reasons.values()) for outcome, reasons in status.outcomes.items()},
        max_listed=MAX_LISTED,
    )


def help_page(context: RequestContext, params: schemas.NoParams) -> Response:
    offered = [one for one in api.ENDPOINTS if context.may_see(one.audience)]
    return render(context, "help.html", endpoints=offered)


def opensearch(context: RequestContext, params: schemas.NoParams) -> Response:
    kind = "application/opensearchdescription+xml"
    return render(context, "opensearch.xml", type=kind, root=context.request.base_url)


def opensearch_suggestions(
    context: RequestContext, params: schemas.Completion
) -> tuple[str, list[str]]:
    return params.q, api.suggest(context, params).suggestions


def robots(context: RequestContext, params: schemas.NoParams) -> Response:
    return PlainTextResponse("User-agent: *\nAllow: /$\nDisallow: /\n")


def failure(context: RequestContext, error: HTTPException) -> Response:
    heading = HTTPStatus(error.status_code).phrase
    detail = "" if error.detail == heading else error.detail
    return render(context, "failure.html", error.status_code, heading=heading, detail=detail)


def _heading(document: Document) -> dict[str, Any]:
    return {"title": document.title.decode(), "url": url_of(document) or document.id.decode()}


def _blocks(document: Document) -> Iterator[tuple[bool, str, str]]:
    """For each block but the template's: whether it is navigation, its tag, and its text."""
    text = document.text.decode()
    if not document.roles:
        yield False, "p", printable_lines(text)
    for block, role in zip(text.split("\n"), document.roles, strict=False):
        deadline.check()
        if not role & TEMPLATE:
            tag = _TAGS.get(Role(role & ROLE_BITS), "h4")
            yield role & (MAIN | NAVIGATION) == NAVIGATION, tag, printable_lines(block).rstrip(" ¶")


ENDPOINTS = (
    Endpoint("/", search, searches=True),
    Endpoint("/text", text, searches=True),
    Endpoint("/why", why, searches=True),
    Endpoint("/help", help_page),
    Endpoint("/overview", overview, Audience.OPERATOR, reads_page_store=True),
    # Browsers fetch this without credentials, and it holds only the server's name.
    Endpoint("/opensearch.xml", opensearch, Audience.ANYONE),
    Endpoint("/opensearch/suggest", opensearch_suggestions, searches=True),
    Endpoint("/robots.txt", robots, Audience.ANYONE),
)
