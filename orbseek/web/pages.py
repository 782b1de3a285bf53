"""The pages for people, and what browsers and crawlers ask for."""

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
from orbseek.web import api, metrics, schemas
from orbseek.web.access import Audience
from orbseek.web.endpoints import Endpoint, RequestContext
from orbseek.web.rendering import render
from orbseek.web.schemas import LAST_PAGE, PAGE_SIZE
from searcher.hits import url_of

# The page's own title is the h1.
_TAGS = {Role.BODY: "p", Role.CODE: "pre", Role.H1: "h2", Role.H2: "h2", Role.H3: "h3"}


def search(visit: RequestContext, asked: schemas.SearchPage) -> Response:
    index = visit.index
    if not asked.q.strip():
        live = index.snapshot()
        pages = int((~live.removed).sum())
        built = live.generation.manifest["built"]
        return render(
            visit, "home.html", asked=asked, pages=pages, built=built, facets=index.facets
        )
    skipped = (asked.page - 1) * PAGE_SIZE
    results = asked.hits(index, skipped, PAGE_SIZE + 1)
    metrics.count_search(results)
    return render(
        visit,
        "results.html",
        asked=asked,
        results=results,
        hits=results[:PAGE_SIZE],
        first=skipped + 1,
        more=len(results) > PAGE_SIZE and asked.page < LAST_PAGE,
        facets=index.facets,
    )


def text(visit: RequestContext, asked: schemas.HitPage) -> Response:
    document = visit.document(asked.id)
    return render(
        visit,
        "text.html",
        asked=asked,
        stretches=groupby(_blocks(document), key=lambda block: block[0]),
        **_heading(document),
    )


def why(visit: RequestContext, asked: schemas.HitPage) -> Response:
    heading = _heading(visit.document(asked.id))
    explained = visit.index.explain(asked.id, asked.filtered)
    return render(visit, "why.html", asked=asked, explained=explained, **heading)


def overview(visit: RequestContext, asked: schemas.Nothing) -> Response:
    status, config = api.status(visit, asked), visit.config
    top = rank(config.folder.path, config=config.path).pages if status.indexed else []
    outcomes = [
        (count, outcome, reason)
        for outcome, reasons in status.outcomes.items()
        for reason, count in reasons.items()
    ]
    return render(
        visit,
        "overview.html",
        report=status,
        top=top,
        outcomes=sorted(outcomes, reverse=True),
        totals={outcome: sum(reasons.values()) for outcome, reasons in status.outcomes.items()},
        most_listed=MAX_LISTED,
    )


def guide(visit: RequestContext, asked: schemas.Nothing) -> Response:
    offered = [one for one in api.ENDPOINTS if visit.may_see(one.audience)]
    return render(visit, "help.html", endpoints=offered)


def opensearch(visit: RequestContext, asked: schemas.Nothing) -> Response:
    kind = "application/opensearchdescription+xml"
    return render(visit, "opensearch.xml", type=kind, root=visit.request.base_url)


def opensearch_suggestions(
    visit: RequestContext, asked: schemas.Completion
) -> tuple[str, list[str]]:
    return asked.q, api.suggest(visit, asked).suggestions


def robots(visit: RequestContext, asked: schemas.Nothing) -> Response:
    return PlainTextResponse("User-agent: *\nAllow: /$\nDisallow: /\n")


def failure(visit: RequestContext, error: HTTPException) -> Response:
    heading = HTTPStatus(error.status_code).phrase
    detail = "" if error.detail == heading else error.detail
    return render(visit, "failure.html", error.status_code, heading=heading, detail=detail)


def _heading(document: Document) -> dict[str, Any]:
    return {"title": document.title.decode(), "url": url_of(document) or document.id.decode()}


def _blocks(document: Document) -> Iterator[tuple[bool, str, str]]:
    """For each block but the template's: whether it is navigation, its tag, and its text."""
    text = document.text.decode()
    if not document.roles:
        yield False, "p", printable_lines(text)
    for block, role in zip(text.split("\n"), document.roles, strict=False):
        if not role & TEMPLATE:
            tag = _TAGS.get(Role(role & ROLE_BITS), "h4")
            yield role & (MAIN | NAVIGATION) == NAVIGATION, tag, printable_lines(block).rstrip(" ¶")


ENDPOINTS = (
    Endpoint("/", search),
    Endpoint("/text", text),
    Endpoint("/why", why),
    Endpoint("/help", guide),
    Endpoint("/overview", overview, Audience.OPERATOR, slow=True),
    # Browsers fetch this without credentials, and it holds only the server's name.
    Endpoint("/opensearch.xml", opensearch, Audience.ANYONE),
    Endpoint("/opensearch/suggest", opensearch_suggestions),
    Endpoint("/robots.txt", robots, Audience.ANYONE),
)
